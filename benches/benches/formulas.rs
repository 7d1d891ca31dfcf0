//! Every function, density, cdf and GLM on every backend, and the prepared GLM.
//!
//! ```sh
//! cargo bench -p ogive-benches --no-default-features --bench formulas -- 'cpu/f64/beta'
//! ```

use std::{cell::LazyCell, sync::Once};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ogive_benches::{arguments, confirm, gpus, options, results};
use ogive_core::density::NegBinomial2Log;
use ogive_core::{Backend, DType, Memory, Op, catalogue};
use ogive_cpu::Cpu;

const LEN: usize = 1 << 20;

fn on<M: Memory>(criterion: &mut Criterion, backend: &dyn Backend<Memory = M>) {
    for dtype in [DType::F32, DType::F64].into_iter().filter(|&dtype| backend.supports(dtype)) {
        let mut group = criterion.benchmark_group(format!("{}/{dtype}", backend.name()));
        group.sample_size(10).throughput(Throughput::Elements(LEN as u64));
        for &op in catalogue::ops() {
            let upload = || {
                Vec::from_iter(
                    arguments(op, dtype, LEN, 10).iter().map(|x| backend.upload(&x.view()).unwrap()),
                )
            };
            let (arrays, confirmed) = (LazyCell::new(upload), Once::new());
            group.bench_function(op.name(), |bencher| {
                let (args, options) = (Vec::from_iter(arrays.iter().map(|x| Some(x.view()))), options(op));
                let run = || op.run(backend, &args, None, &options).unwrap();
                confirmed.call_once(|| confirm(backend, results(run())));
                bencher.iter(|| (run(), backend.synchronize().unwrap()));
            });
        }
    }
}

fn backends(criterion: &mut Criterion) {
    on(criterion, &Cpu::new());
    gpus().for_each(|gpu| on(criterion, &gpu));
}

fn prepared(criterion: &mut Criterion) {
    let op = Op::glm::<NegBinomial2Log, _>();
    for (rows, columns) in [(1000, 10), (1_000_000, 10), (200_000, 200)] {
        let arrays = LazyCell::new(|| arguments(op, DType::F64, rows, columns));
        criterion.bench_function(&format!("prepared/{}/{rows} x {columns}", op.name()), |bencher| {
            let data = [("y", arrays[0].view()), ("x", arrays[1].view())];
            let mut model = Cpu::new().prepare_glm(op, &data, &Default::default()).unwrap();
            let parameters: Vec<_> = arrays[2..].iter().flat_map(|x| x.view().to_f64()).collect();
            let mut gradient = parameters.clone();
            bencher.iter(|| model.value_and_grad(&parameters, &mut gradient).unwrap());
        });
    }
}

criterion_group!(benches, backends, prepared);
criterion_main!(benches);
