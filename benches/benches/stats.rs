//! Reductions, sorts and quantiles on each backend, and how they scale on awkward inputs.
//!
//! ```sh
//! cargo bench -p ogive-benches --bench stats -- cpu/
//! cargo bench -p ogive-benches --bench stats -- scaling --quick
//! ```

use std::{cell::LazyCell, sync::Once};

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use ogive_benches::{confirm, gpus};
use ogive_core::stats::{Kind, Statistic};
use ogive_core::{Array, Backend, DType, Element, Memory, View, with_element};
use ogive_cpu::Cpu;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// A shape and the axis to work over: one long row, rows and columns of a matrix, and very short rows.
const SHAPES: [(&[usize], isize); 4] =
    [(&[4_000_000], 0), (&[4000, 1000], 1), (&[4000, 1000], 0), (&[1_000_000, 4], 1)];

fn statistic(kind: Kind) -> Statistic {
    let statistic = Statistic::new(kind);
    match kind {
        Kind::TopK => statistic.k(3).with_indices(true),
        Kind::Quantile => statistic.qs(&[0.05, 0.5, 0.95]),
        Kind::Percentile => statistic.qs(&(1..100).map(f64::from).collect::<Vec<_>>()),
        _ => statistic,
    }
}

fn normal(dtype: DType, shape: &[usize]) -> Array {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let values = (0..shape.iter().product()).map(|_: usize| random.sample(StandardNormal));
    with_element!(dtype, T => Array::from_vec(values.map(<T as Element>::from_f64).collect(), shape).unwrap())
}

fn on<M: Memory>(criterion: &mut Criterion, backend: &dyn Backend<Memory = M>) {
    let index_type = if backend.supports(DType::I64) { DType::I64 } else { DType::I32 };
    for dtype in [DType::F32, DType::F64].into_iter().filter(|&dtype| backend.supports(dtype)) {
        let mut group = criterion.benchmark_group(format!("{}/{dtype}", backend.name()));
        for (shape, axis) in SHAPES {
            let x = LazyCell::new(|| backend.upload(&normal(dtype, shape).view()).unwrap());
            group.sample_size(10).throughput(Throughput::Elements(shape.iter().product::<usize>() as u64));
            for &kind in Kind::ALL {
                let statistic = statistic(kind).axes(&[axis]).index_type(index_type);
                let confirmed = Once::new();
                group.bench_function(
                    BenchmarkId::new(kind.name(), format!("{shape:?} axis {axis}")),
                    |bencher| {
                        let x = x.view();
                        let run = || statistic.run(backend, &x).unwrap();
                        confirmed.call_once(|| confirm(backend, [run().value]));
                        bencher.iter(|| (run(), backend.synchronize().unwrap()));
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

/// An element from its index and 24 random bits.
type Pattern = fn(usize, u32) -> f32;

const PATTERNS: [(&str, Pattern); 6] = [
    ("random", |i, bits| (bits as f32 - 8e6) * (1 + i % 1021) as f32),
    ("sorted", |i, _| f32::from_bits((1 << 29) + i as u32)),
    ("reversed", |i, _| f32::from_bits((1 << 30) - i as u32)),
    ("constant", |_, _| 1.0),
    ("few-valued", |_, bits| (bits % 5) as f32),
    ("nan-laden", |_, bits| if bits % 3 == 0 { f32::NAN } else { bits as f32 }),
];

fn scaling(criterion: &mut Criterion) {
    const LONGEST: usize = 100_000_000;
    let (cpu, mut group) = (Cpu::serial(), criterion.benchmark_group("scaling"));
    for (name, pattern) in PATTERNS {
        let all = LazyCell::new(|| {
            let (mut values, mut state, mut i) = (vec![0.0; LONGEST], 1_u64, 0);
            for value in &mut values {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                (*value, i) = (pattern(i, (state >> 40) as u32), i + 1);
            }
            values
        });
        for statistic in [statistic(Kind::Sort), statistic(Kind::Quantile).skip_nan(true)] {
            for len in [LONGEST / 100, LONGEST / 10, LONGEST] {
                group
                    .sample_size(10)
                    .sampling_mode(SamplingMode::Flat)
                    .throughput(Throughput::Elements(len as u64));
                group.bench_function(format!("{}/{name}/{len}", statistic.kind().name()), |bencher| {
                    let x = View::from(&all[..len]);
                    bencher.iter(|| statistic.run(&cpu, &x).unwrap());
                });
            }
        }
    }
}

criterion_group!(benches, backends, scaling);
criterion_main!(benches);
