//! A normal log-likelihood with its gradients three ways: the bare kernel, Ogive through Burn, and Burn's own ops.
//!
//! ```sh
//! cargo bench -p ogive-benches --bench burn --features flex-defaults
//! ```

use criterion::{Criterion, criterion_group, criterion_main};
use ogive::burn::tensor::{Device, Tensor, TensorData};
use ogive::dist::Normal;
use ogive_benches::{arguments, confirm, options, results, seconds};
use ogive_core::{Backend, DType, Memory, Op, density};

const LEN: usize = 4_000_000;
const PAIRS: usize = 101;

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
    let run = || op.run(backend, &args, None, &options).unwrap();
    confirm(backend, results(run()));
    let bare = || drop((run(), backend.synchronize().unwrap()));
    group.bench_function("bare kernel", |bencher| bencher.iter(bare));

    let tensor =
        |index: usize| Tensor::<1>::from_data(TensorData::from(arrays[index].values::<f32>()), &device);
    let tensors = [tensor(0), tensor(1).require_grad(), tensor(2).require_grad()];
    for likelihood in [fused, composed] {
        // Only a read reports a kernel that did not run.
        let gradients = likelihood(tensors.clone()).backward();
        tensors[1..].iter().for_each(|tensor| drop(tensor.grad(&gradients).unwrap().into_data()));
    }
    let through =
        |likelihood: Likelihood| drop((likelihood(tensors.clone()).backward(), device.sync().unwrap()));
    group.bench_function("through Burn", |bencher| bencher.iter(|| through(fused)));
    group.bench_function("composed from Burn's ops", |bencher| bencher.iter(|| through(composed)));

    // A machine's speed drifts by more than Burn costs, so the ratio comes from calls in turn.
    let mut ratios = Vec::from_iter((0..PAIRS).map(|_| seconds(|| through(fused)) / seconds(bare)));
    ratios.sort_by(f64::total_cmp);
    println!(
        "{}: through Burn takes {:.2} times the bare kernel's time\n",
        backend.name(),
        ratios[PAIRS / 2]
    );
}

fn devices(criterion: &mut Criterion) {
    if cfg!(feature = "flex-defaults") {
        on(criterion, &ogive_cpu::Cpu::new(), Device::flex().autodiff());
    } else {
        eprintln!("skipped: without the feature `flex-defaults`, Flex's own ops have no SIMD and one thread");
    }
    match ogive_wgpu::open(None) {
        Ok(gpu) => on(criterion, &gpu, Device::wgpu(Default::default()).autodiff()),
        Err(error) => eprintln!("skipped: {error}"),
    }
}

criterion_group!(benches, devices);
criterion_main!(benches);
