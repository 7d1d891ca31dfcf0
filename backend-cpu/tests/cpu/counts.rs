//! The CPU finds a large count wherever it lies, and a prepared GLM keeps it exact.

use ogive_core::density::BinomialLogit;
use ogive_core::op::Options;
use ogive_core::{Layout, Op, View};
use ogive_cpu::Cpu;

const TRIALS: i32 = 100_000_001;
const ETA: f32 = 17.0;
/// Of three failures in those trials, by mpmath.
const LOG_MASS: f32 = -1.669_655;
const SLOPE: f32 = 1.139_938;

#[test]
fn one_large_count_is_found_in_any_layout() {
    const LEN: usize = 300_000;
    let (mut y, mut n) = (vec![0; LEN], vec![0; LEN]);
    (y[LEN - 2], n[LEN - 2]) = (TRIALS - 3, TRIALS);
    let layouts = [
        (Layout::contiguous(&[LEN]), 1.0),
        (Layout::new(&[100], &[-2], LEN - 2), 1.0),
        (Layout::new(&[3, 2, 5], &[7, 0, 1], LEN - 19), 2.0),
        (Layout::new(&[4], &[0], LEN - 2), 4.0),
    ];
    for (layout, copies) in layouts {
        let [y, n] = [&y, &n].map(|counts| View::from(&counts[..]).with(|_| layout.clone()));
        let args = [y, n, View::scalar(&ETA)].map(Some);
        let outputs =
            Op::density::<BinomialLogit, _>().run(&Cpu::new(), &args, None, &Options::default().sum(&[]));
        let total = outputs.unwrap().value.unwrap().values::<f32>()[0];
        assert!((total / copies - LOG_MASS).abs() < 1e-5, "{total} in {layout:?}");
    }
}

#[test]
fn a_prepared_glm_subtracts_counts_exactly() {
    let (y, n) = ([TRIALS - 3; 2], TRIALS);
    let (real_y, real_n) = (y.map(f64::from), f64::from(n));
    for (y, n) in [(y[..].into(), View::scalar(&n)), (real_y[..].into(), View::scalar(&real_n))] {
        let data = [("y", y), ("n", n), ("x", View::from_slice(&[1_f32; 2], &[2, 1]).unwrap())];
        let op = Op::glm::<BinomialLogit, _>();
        let mut model = Cpu::serial().prepare_glm(op, &data, &Options::default()).unwrap();
        let mut gradient = [0.0; 2];
        let value = model.value_and_grad(&[1.0, ETA - 1.0], &mut gradient).unwrap();
        assert!((value / 2.0 - LOG_MASS).abs() < 1e-5, "{value}");
        assert!(gradient.iter().all(|slope| (slope / 2.0 - SLOPE).abs() < 1e-5), "{gradient:?}");
    }
}
