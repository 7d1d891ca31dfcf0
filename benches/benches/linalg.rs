//! Cholesky factors and what is made from them, on each backend. Each time includes the factorisation.
//!
//! ```sh
//! RAYON_NUM_THREADS=1 cargo bench -p ogive-benches --no-default-features --bench linalg -- cpu/f64
//! ```

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use ogive_benches::{confirm, gpus};
use ogive_core::{Array, Backend, DType, Element, Memory, linalg::Cholesky, with_element};
use ogive_cpu::Cpu;

/// The number of matrices, and their size.
const BATCHES: [[usize; 2]; 4] = [[20_000, 4], [1000, 32], [100, 100], [1, 1000]];

/// Copies of Lehmer's matrix, which is positive definite at any size.
fn lehmer(dtype: DType, [count, size]: [usize; 2]) -> Array {
    let values = (0..count * size * size).map(|index| {
        let (i, j) = (index / size % size + 1, index % size + 1);
        i.min(j) as f64 / i.max(j) as f64
    });
    let shape = [count, size, size];
    with_element!(dtype, T => Array::from_vec(values.map(<T as Element>::from_f64).collect(), &shape).unwrap())
}

fn on<M: Memory>(criterion: &mut Criterion, backend: &dyn Backend<Memory = M>) {
    for dtype in [DType::F32, DType::F64].into_iter().filter(|&dtype| backend.supports(dtype)) {
        let mut group = criterion.benchmark_group(format!("{}/{dtype}", backend.name()));
        for batch in BATCHES {
            let a = backend.upload(&lehmer(dtype, batch).view()).unwrap();
            let b = a.view().with(|layout| layout.narrowed(2, 0..1));
            let factored = || Cholesky::new(backend, &a.view()).unwrap();
            let calls: [(_, &dyn Fn() -> _); 4] = [
                ("lower", &|| factored().lower()),
                ("solve", &|| factored().solve(&b)),
                ("inverse", &|| factored().inverse()),
                ("log_det", &|| factored().log_det()),
            ];
            for (name, call) in calls {
                group.sample_size(10).bench_function(
                    BenchmarkId::new(name, format!("{batch:?}")),
                    |bencher| {
                        confirm(backend, [call().unwrap()]);
                        bencher.iter(|| (call().unwrap(), backend.synchronize().unwrap()));
                    },
                );
            }
        }
    }
}

fn backends(criterion: &mut Criterion) {
    on(criterion, &Cpu::new());
    gpus().for_each(|gpu| on(criterion, &gpu));
}

criterion_group!(benches, backends);
criterion_main!(benches);
