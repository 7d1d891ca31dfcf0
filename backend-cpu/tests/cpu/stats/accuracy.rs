use ogive_core::stats::{Kind, Statistic};
use ogive_core::{DType, View};
use ogive_cpu::Cpu;

use super::{array, numbers};

#[test]
fn logsumexp_keeps_a_term_far_below_the_largest() {
    let value =
        Statistic::new(Kind::LogSumExp).run(&Cpu::new(), &View::from(&[-50.0, 0.0][..])).unwrap().value;
    assert!((numbers(&value)[0] / (-50_f64).exp() - 1.0).abs() < 4.0 * f64::EPSILON);
}

#[test]
fn a_long_running_sum_stays_within_one_rounding() {
    let x = array(DType::F64, &[1 << 20], &|_, _| 0.1);
    let sums = numbers(&Statistic::new(Kind::CumSum).run(&Cpu::new(), &x.view()).unwrap().value);
    assert!(
        sums.iter().zip(1..).all(|(sum, count)| (sum / (0.1 * f64::from(count)) - 1.0).abs() <= f64::EPSILON)
    );
}

#[test]
fn integer_sums_keep_every_bit_and_wrap() {
    let sum = |x: &[i64]| {
        Statistic::new(Kind::Sum).run(&Cpu::new(), &View::from(x)).unwrap().value.into_vec::<i64>()
    };
    assert_eq!(sum(&[1 << 62, 1, -2]), [(1 << 62) - 1]);
    assert_eq!(sum(&[i64::MAX, 1]), [i64::MIN]);
}
