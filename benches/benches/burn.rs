//! A normal log-likelihood with its gradients three ways: the bare kernel, Ogive through Burn, and Burn's own ops.
//!
//! ```sh
//! cargo bench -p ogive-benches --bench burn
//! ```

use criterion::{Criterion, criterion_group, criterion_main};
use ogive::burn::tensor::{Device, Tensor, TensorData};
use ogive::dist::Normal;
use ogive_benches::{arguments, options};
use ogive_core::{Backend, DType, Memory, Op, density};

const LEN: usize = 4_000_000;

type Likelihood = fn([Tensor<1>; 3]) -> Tensor<1>;

fn fused([y, mu, sigma]: [Tensor<1>; 3]) -> Tensor<1> {
    Normal::new(mu, sigma).log_likelihood(y)
}

fn composed([y, mu, sigma]: [Tensor<1>; 3]) -> Tensor<1> {
    let z = (y - mu) / sigma.clone();
    (z.clone() * z * -0.5 - sigma.log() - std::f64::consts::TAU.ln() / 2.0).sum()
}

fn on<M: Memory>(criterion: &mut Criterion, backend: &dyn Backend<Memory = M>, device: Device) {
    let op = Op::density::<density::Normal, _>();
    let arrays = arguments(op, DType::F32, LEN, 0);
    let mut group = criterion.benchmark_group(format!("{}/normal", backend.name()));
    group.sample_size(20);

    let resident = Vec::from_iter(arrays.iter().map(|x| backend.upload(&x.view()).unwrap()));
    let (args, options) = (Vec::from_iter(resident.iter().map(|x| Some(x.view()))), options(op));
    group.bench_function("bare kernel", |bencher| {
        bencher.iter(|| (op.run(backend, &args, None, &options).unwrap(), backend.synchronize().unwrap()));
    });

    let tensor =
        |index: usize| Tensor::<1>::from_data(TensorData::from(arrays[index].values::<f32>()), &device);
    let tensors = [tensor(0), tensor(1).require_grad(), tensor(2).require_grad()];
    for (name, likelihood) in [("through Burn", fused as Likelihood), ("composed from Burn's ops", composed)]
    {
        group.bench_function(name, |bencher| {
            bencher.iter(|| (likelihood(tensors.clone()).backward(), device.sync().unwrap()));
        });
    }
}

fn devices(criterion: &mut Criterion) {
    on(criterion, &ogive_cpu::Cpu::new(), Device::flex().autodiff());
    match ogive_wgpu::open(None) {
        Ok(gpu) => on(criterion, &gpu, Device::wgpu(Default::default()).autodiff()),
        Err(error) => eprintln!("skipped: {error}"),
    }
}

criterion_group!(benches, devices);
criterion_main!(benches);
