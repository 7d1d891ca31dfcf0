//! The calls that `scripts/count-instructions.sh` counts. Each stands between two system calls that mark it in the trace.

use ogive_core::density::{Gamma, Normal, StudentT};
use ogive_core::{Element, Op, View, op::Options};
use ogive_cpu::Cpu;
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// The script subtracts the count for this many terms from that for twice as many.
const TERMS: usize = 4096;

fn run<F: Element>(op: &Op, ranges: &[[f64; 2]]) {
    let mut rng = StdRng::seed_from_u64(0);
    let mut column = |&[low, high]: &[f64; 2]| -> Vec<F> {
        (0..2 * TERMS).map(|_| F::from_f64(rng.random_range(low..high))).collect()
    };
    let columns: Vec<_> = ranges.iter().map(&mut column).collect();
    let (cpu, options) = (Cpu::serial(), Options::default().sum(&[]).wanted((1..ranges.len()).collect()));
    // The first call compiles.
    for len in [TERMS, TERMS, 2 * TERMS] {
        let args: Vec<_> = columns.iter().map(|column| Some(View::from(&column[..len]))).collect();
        std::hint::black_box(std::process::id());
        op.run(&cpu, &args, None, &options).expect("the arguments are valid");
        std::hint::black_box(std::process::id());
    }
    println!("{} {}", op.name(), F::DTYPE);
}

fn main() {
    let (location, scale, shape) = ([-3.0, 3.0], [0.5, 2.0], [0.3, 20.0]);
    let cases = [
        (Op::density::<Normal, _>(), vec![location, location, scale]),
        (Op::density::<StudentT, _>(), vec![location, shape, location, scale]),
        (Op::density::<Gamma, _>(), vec![[0.1, 6.0], shape, scale]),
    ];
    for (op, ranges) in cases {
        run::<f32>(op, &ranges);
        run::<f64>(op, &ranges);
    }
}
