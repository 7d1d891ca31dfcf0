//! Recurrences, reflections, complements, order and round trips, in both types.

use std::f64::consts::{LN_2, PI, SQRT_2};

use ogive_core::Element;
use ogive_core::op::Function;
use ogive_core::real::Float;
use ogive_core::special::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// A type under test. Arguments are rounded to it, and results are compared in f64.
trait Type: Float {
    const EPSILON: f64;

    fn rounded(x: f64) -> Self;

    fn of<F: Function<N>, const N: usize>(_: F, args: [f64; N]) -> f64 {
        Element::to_f64(F::at(args.map(Self::rounded)))
    }

    /// The terms sum to 0, within `budget` roundings of each.
    #[track_caller]
    fn cancel<const N: usize>(budget: f64, terms: [f64; N]) {
        let (sum, size) = (terms.iter().sum::<f64>(), terms.iter().map(|term| term.abs()).sum::<f64>());
        assert!(size.is_finite() && sum.abs() <= budget * Self::EPSILON * size, "{terms:?} sum to {sum:e}");
    }
}

impl Type for f64 {
    const EPSILON: f64 = f64::EPSILON;

    fn rounded(x: f64) -> Self {
        x
    }
}

impl Type for f32 {
    const EPSILON: f64 = f32::EPSILON as f64;

    fn rounded(x: f64) -> Self {
        x as f32
    }
}

/// A multiple of 1/1024 up to `high`, of any size. Sums of these are exact in f32.
fn dyadic(high: f64) -> impl Strategy<Value = f64> {
    (0.0..(1024.0 * high).ln()).prop_map(|ln| ln.exp().round() / 1024.0)
}

fn signed(high: f64) -> impl Strategy<Value = f64> {
    prop_oneof![dyadic(high), dyadic(high).prop_map(|x| -x)]
}

fn off_the_poles(high: f64) -> impl Strategy<Value = f64> {
    signed(high).prop_filter("a pole", |x| x.fract() != 0.0)
}

fn factorial(n: u8) -> f64 {
    (1..=n).map(f64::from).product()
}

macro_rules! in_both_types {
    ($($name:ident($($arg:ident in $strategy:expr),*) $body:block)*) => {
        proptest! {
            #![proptest_config(ProptestConfig {
                cases: 500,
                rng_seed: RngSeed::Fixed(1),
                failure_persistence: None,
                ..Default::default()
            })]
            $(
                #[test]
                fn $name($($arg in $strategy),*) {
                    { type T = f64; $body }
                    { type T = f32; $body }
                }
            )*
        }
    };
}

in_both_types! {
    lgamma_steps_by_a_logarithm(x in dyadic(8000.0)) {
        T::cancel(4.0, [T::of(Lgamma, [x + 1.0]), -T::of(Lgamma, [x]), -x.ln()]);
    }

    lgamma_reflects(x in off_the_poles(1000.0)) {
        let sine = (PI * (x - x.round())).sin().abs();
        T::cancel(4.0, [T::of(Lgamma, [x]), T::of(Lgamma, [1.0 - x]), sine.ln(), -PI.ln()]);
    }

    digamma_duplicates(x in dyadic(4000.0)) {
        let halves = [x, x + 0.5].map(|x| 0.5 * T::of(Digamma, [x]));
        T::cancel(4.0, [halves[0], halves[1], LN_2, -T::of(Digamma, [2.0 * x])]);
    }

    lbeta_splits_in_two(a in dyadic(4000.0), b in dyadic(4000.0)) {
        let share = (a / (a + b)).ln();
        T::cancel(8.0, [T::of(Lbeta, [a + 1.0, b]), -T::of(Lbeta, [a, b]), -share, 1.0, -1.0]);
    }

    polygamma_steps_by_a_power(n in 0..=12_u8, x in dyadic(60.0).prop_map(|x| x + 0.125)) {
        let (order, step) = (f64::from(n), factorial(n) / (-x).powi(i32::from(n) + 1));
        T::cancel(4.0 + order, [T::of(Polygamma, [order, x + 1.0]), -T::of(Polygamma, [order, x]), step]);
    }

    polygamma_reflects(x in off_the_poles(100.0)) {
        let (sine, cosine) = (PI * (x - x.round())).sin_cos();
        let pair = |n| [T::of(Polygamma, [n, x]), T::of(Polygamma, [n, 1.0 - x])];
        let ([first, second], [third, fourth]) = (pair(1.0), pair(3.0));
        T::cancel(8.0, [first, second, -(PI / sine).powi(2)]);
        T::cancel(8.0, [third, fourth, -(PI / sine).powi(4) * (2.0 + 4.0 * cosine * cosine)]);
    }

    polygamma_is_a_multiple_of_zeta(n in 1..=10_u8, x in off_the_poles(50.0).prop_filter("overflow", |x| (x - x.round()).abs() > 0.02)) {
        let (order, sign) = (f64::from(n), (-1.0_f64).powi(n.into()));
        // Left of 0, an even order is a difference of terms this large.
        let size = if x < 0.0 { factorial(n) * 2_f64.powf(order) } else { 0.0 };
        let zeta = sign * factorial(n) * T::of(Zeta, [order + 1.0, x]);
        T::cancel(4.0 + order, [T::of(Polygamma, [order, x]), zeta, size, -size]);
    }

    zeta_steps_and_duplicates(s in dyadic(9.0).prop_map(|s| s + 1.0), q in dyadic(500.0)) {
        let zeta = |q| T::of(Zeta, [s, q]);
        T::cancel(4.0 + s, [zeta(q), -zeta(q + 1.0), -q.powf(-s)]);
        T::cancel(4.0 + s, [zeta(q), zeta(q + 0.5), -s.exp2() * zeta(2.0 * q)]);
    }

    complements_sum_to_one(x in signed(30.0)) {
        T::cancel(2.0, [T::of(Erf, [x]), T::of(Erfc, [x]), -1.0]);
        T::cancel(2.0, [T::of(Ndtr, [x]), T::of(Ndtr, [-x]), -1.0]);
        T::cancel(2.0, [T::of(Expit, [x]), T::of(Expit, [-x]), -1.0]);
        T::cancel(2.0, [T::of(Log1pExp, [x]), -T::of(Log1pExp, [-x]), -x]);
        prop_assert_eq!(T::of(Erf, [-x]), -T::of(Erf, [x]));
    }

    the_forms_of_the_gaussian_tail_agree(x in signed(8.0)) {
        let erfc = T::of(Erfc, [x]);
        T::cancel(4.0, [T::of(Erfcx, [x]), -(x * x).exp() * erfc]);
        T::cancel(4.0 + 2.0 * x * x, [T::of(Ndtr, [-x * SQRT_2]), -0.5 * erfc]);
        T::cancel(4.0 + x * x, [T::of(LogNdtr, [x]).exp(), -T::of(Ndtr, [x])]);
    }

    quantiles_and_complements_go_round(x in dyadic(12.0)) {
        T::cancel(4.0, [T::of(Ndtri, [T::of(Ndtr, [-x])]), x, 0.5, -0.5]);
        let complement = T::of(Log1mExp, [-x]);
        T::cancel(4.0, [T::of(Log1mExp, [complement]), x]);
    }

    monotone_functions_keep_their_order(x in signed(4.0), step in dyadic(1.0)) {
        let rises = |f: &dyn Fn(f64) -> f64| f(x) < f(x + step);
        prop_assert!(rises(&|x| T::of(Erf, [x / 4.0])) && rises(&|x| -T::of(Erfcx, [x])));
        prop_assert!(rises(&|x| T::of(LogNdtr, [x])) && rises(&|x| T::of(Ndtri, [(x + 5.0) / 16.0])));
        prop_assert!(rises(&|x| T::of(Digamma, [x + 4.5])) && rises(&|x| -T::of(Trigamma, [x + 4.5])));
        prop_assert!(rises(&|x| T::of(Polygamma, [2.0, x + 4.5])) && rises(&|x| -T::of(Zeta, [2.5, x + 4.5])));
    }
}
