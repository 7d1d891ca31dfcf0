use super::{Log, Tanh, Transformed, Truncated};
use crate::density::{
    BetaBinomial, Binomial, BinomialLogit, Gamma, Geometric, NegBinomial, NegBinomial2, NegBinomial2Log,
    Normal, Poisson, PoissonLog,
};
use crate::op::cdf::support::at;
use crate::op::{Cdf, Density};
use crate::program::Traced;
use crate::{DType, Num, Program};

type TruncatedPoisson = Truncated<Poisson, 2>;
type LogGamma = Transformed<Gamma, Log, 3, 0>;

const INF: f64 = f64::INFINITY;

/// The value of a formula, and its slope in the argument at `index`.
fn with_slope<const N: usize>(
    formula: impl Fn([Num<Traced>; N]) -> Num<Traced>,
    args: [f64; N],
    index: usize,
) -> Vec<f64> {
    let program = Program::trace("test", DType::F64, N, |inputs| {
        let mut args: [_; N] = std::array::from_fn(|index| inputs[index]);
        args[index].0 = args[index].0.tracked(index);
        let value = formula(args);
        vec![value, Num(value.0.derivative(index))]
    });
    program.evaluate(&args)
}

#[track_caller]
fn assert_near(found: f64, expected: f64, epsilons: f64) {
    assert!((found / expected - 1.0).abs() <= epsilons * f64::EPSILON, "{found:e} is not {expected:e}");
}

/// The references are from mpmath.
#[test]
fn a_truncated_count_has_none_of_the_roundings_of_its_base() {
    for (args, mass, cdf) in [
        ([1.0, 1e-8, 1.0, INF], -5.000_000_004_166_667e-9, -5.000_000_004_166_667e-9),
        ([200.0, 60.0, 200.0, INF], -0.353_657_938_126_048_7, -0.353_657_938_126_048_7),
        ([19.0, 600.0, -INF, 20.0], -3.435_039_692_988_742, -3.402_916_880_164_067),
    ] {
        assert_near(TruncatedPoisson::log_density(args.map(Num)).0, mass, 4.0);
        assert_near(TruncatedPoisson::tails(args.map(Num)).ln_lower.0, cdf, 4.0);
    }
    let slope = with_slope(TruncatedPoisson::log_density, [1.0, 1e-8, 1.0, INF], 1)[1];
    assert_near(slope, -0.500_000_000_833_333_3, 4.0);
}

#[test]
fn a_sum_that_converges_slowly_gives_way_to_the_logarithms() {
    let args = [1000.0, 0.01, 1000.0, INF].map(Num);
    assert_near(Truncated::<Geometric, 2>::log_density(args).0, 0.01_f64.ln(), 16.0);
}

#[test]
fn the_ratios_of_masses_and_their_slopes_are_those_of_the_densities() {
    fn check<D: Cdf<N>, const N: usize>(args: [f64; N]) {
        let of_densities =
            |args: [_; N]| (D::log_density(at(args[0] + 1.0, args)) - D::log_density(args)).exp();
        for index in (1..N).filter(|&index| !D::ARGS[index].is_discrete()) {
            let found = with_slope(|args| D::mass_ratio(args).expect("it is stated"), args, index);
            for (found, expected) in found.into_iter().zip(with_slope(of_densities, args, index)) {
                assert_near(found, expected, 1e3);
            }
        }
    }
    check::<Poisson, _>([3.0, 1.7]);
    check::<PoissonLog, _>([3.0, 1.7]);
    check::<Geometric, _>([3.0, 0.3]);
    check::<Binomial, _>([3.0, 9.0, 0.3]);
    check::<BinomialLogit, _>([3.0, 9.0, 0.3]);
    check::<BetaBinomial, _>([3.0, 9.0, 0.3, 1.7]);
    check::<NegBinomial, _>([3.0, 0.3, 1.7]);
    check::<NegBinomial2, _>([3.0, 0.3, 1.7]);
    check::<NegBinomial2Log, _>([3.0, 0.3, 1.7]);
}

#[test]
fn a_transformed_density_vanishes_where_the_inverse_overflows() {
    for y in [800.0, INF] {
        assert_eq!(with_slope(LogGamma::log_density, [y, 2.0, 1.0], 1), [-INF, 0.0]);
    }
}

#[test]
fn a_bijection_with_no_parameters_keeps_the_divergence() {
    let [own, other] = [[f64::NAN, 0.0, 1.0], [f64::NAN, 1.0, 2.0]].map(|args| args.map(Num));
    let squashed = Transformed::<Normal, Tanh, 3, 0>::kl_divergence(own, other).expect("it is stated");
    assert_near(squashed.0, std::f64::consts::LN_2 - 0.25, 4.0);
    assert!(
        Transformed::<Normal, Log, 3, 0>::kl_divergence(own, other).is_some_and(|value| value.0.is_nan())
    );
}
