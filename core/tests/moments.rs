//! The properties and links that the families state, against their densities.

use ogive_core::Num;
use ogive_core::density::*;
use ogive_core::op::{Density, Glm};

fn assert_close(found: f64, expected: f64, what: &str) {
    assert!((found - expected).abs() <= 1e-12 * expected.abs(), "{what}: {found}, not {expected}");
}

/// `nodes` are outcomes with their weights in a sum or a quadrature. It returns the mean.
fn check_moments<D: Density<N>, const N: usize>(
    args: [f64; N],
    nodes: impl Iterator<Item = [f64; 2]>,
) -> f64 {
    let args = args.map(Num);
    let mass = |[y, weight]: [f64; 2]| {
        let mut args = args;
        args[0] = Num(y);
        [y, weight * D::log_density(args).0.exp()]
    };
    let masses: Vec<_> = nodes.map(mass).collect();
    let mean: f64 = masses.iter().map(|[y, mass]| y * mass).sum();
    let variance = masses.iter().map(|[y, mass]| (y - mean).powi(2) * mass).sum();
    assert_close(D::mean(args).unwrap().0, mean, D::NAME);
    assert_close(D::variance(args).unwrap().0, variance, D::NAME);
    mean
}

fn check<D: Glm<N>, const N: usize>(args: [f64; N], nodes: impl Iterator<Item = [f64; 2]>) {
    let (mean, args) = (check_moments::<D, N>(args, nodes), args.map(Num));
    assert_close(D::link(args, Num(mean)).unwrap().0, args[D::PREDICTOR].0, D::NAME);
}

fn counts(highest: u32) -> impl Iterator<Item = [f64; 2]> {
    (0..=highest).map(|y| [y.into(), 1.0])
}

/// The trapezoid rule, which converges geometrically for a smooth density on the whole line.
fn line() -> impl Iterator<Item = [f64; 2]> {
    (-640..=640).map(|i| [f64::from(i) / 16.0, 1.0 / 16.0])
}

/// The same rule on the logit scale.
fn unit_interval() -> impl Iterator<Item = [f64; 2]> {
    line().map(|[t, step]| [1.0 / (1.0 + (-t).exp()), step / (2.0 + 2.0 * t.cosh())])
}

/// The same rule on the log of the distance from `end`, above it for a `sign` of 1 and below it for -1.
fn half_line(end: f64, sign: f64) -> impl Iterator<Item = [f64; 2]> {
    line().map(move |[t, step]| [end + sign * t.exp(), step * t.exp()])
}

/// Whatever the family states of the distribution with the parameters `own`, and of its divergence from `other`.
fn check_properties<D: Density<N>, const N: usize>(own: &[f64], other: &[f64], nodes: &[[f64; 2]]) {
    let at = |y, parameters: &[f64]| std::array::from_fn(|i| Num(if i == 0 { y } else { parameters[i - 1] }));
    let ln = |y, parameters| D::log_density(at(y, parameters)).0;
    let masses = nodes.iter().map(|&[y, weight]| [y, weight * ln(y, own).exp()]);
    let masses: Vec<_> = masses.filter(|&[_, mass]| mass > 0.0).collect();
    let mean_of = |f: &dyn Fn(f64) -> f64| masses.iter().map(|&[y, mass]| mass * f(y)).sum::<f64>();
    let (args, mean) = (at(f64::NAN, own), mean_of(&|y| y));
    let results = [
        ("mean", D::mean(args), mean),
        ("variance", D::variance(args), mean_of(&|y| (y - mean).powi(2))),
        ("entropy", D::entropy(args), -mean_of(&|y| ln(y, own))),
        ("divergence", D::kl_divergence(args, at(f64::NAN, other)), mean_of(&|y| ln(y, own) - ln(y, other))),
    ];
    assert!(results.iter().any(|result| result.1.is_some()), "{} states nothing", D::NAME);
    for (what, stated, expected) in results {
        stated.inspect(|stated| assert_close(stated.0, expected, &format!("the {what} of {}", D::NAME)));
    }
    if let Some(Num(mode)) = D::mode(args) {
        assert!(masses.iter().all(|&[y, _]| ln(y, own) <= ln(mode, own) + 1e-14), "the mode of {}", D::NAME);
    }
}

#[test]
fn properties_agree_with_the_density() {
    macro_rules! check {
        ($nodes:expr => $($Family:ident($($own:literal | $other:literal),*))*) => {
            let nodes = Vec::from_iter($nodes);
            $(check_properties::<$Family, _>(&[$($own),*], &[$($other),*], &nodes);)*
        };
    }
    // In pieces, which end at the kinks.
    check! { half_line(1.0, -1.0).chain(unit_interval().map(|[y, weight]| [y + 1.0, weight])).chain(half_line(2.0, 1.0)) =>
        Normal(1.0 | 2.0, 1.5 | 0.7) Cauchy(1.0 | 2.0, 1.5 | 0.7) Logistic(1.0 | 2.0, 1.5 | 0.7)
        Gumbel(1.0 | 2.0, 1.5 | 0.7) DoubleExponential(1.0 | 2.0, 1.5 | 0.7) StudentT(5.5 | 3.0, 1.0 | 2.0, 1.5 | 0.7)
        SkewNormal(1.0 | 2.0, 1.5 | 0.7, 2.5 | 1.0) ExpModNormal(1.0 | 2.0, 1.5 | 0.7, 2.5 | 1.0)
        SkewDoubleExponential(1.0 | 2.0, 1.5 | 0.7, 0.3 | 0.6)
    }
    check! { half_line(0.0, 1.0) =>
        Lognormal(1.0 | 2.0, 0.6 | 1.5) Exponential(1.5 | 0.7) Gamma(2.5 | 0.7, 1.5 | 3.0) GammaLog(0.5 | 1.0, 2.5 | 0.7)
        ChiSquare(3.5 | 6.0) InvGamma(4.5 | 0.7, 1.5 | 3.0) InvChiSquare(7.5 | 3.0) Rayleigh(1.5 | 0.7)
        ScaledInvChiSquare(7.5 | 3.0, 1.5 | 0.7) Weibull(2.5 | 1.2, 1.5 | 0.7) Frechet(3.5 | 1.2, 1.5 | 0.7)
    }
    check! { half_line(1.5, 1.0) => Pareto(1.5 | 0.7, 4.5 | 2.0) ParetoType2(1.5 | 0.7, 2.0 | 3.0, 4.5 | 2.0) }
    check! { unit_interval().filter(|&[y, _]| y < 1.0) =>
        Beta(2.5 | 0.7, 1.5 | 3.0) BetaProportion(0.3 | 0.6, 7.0 | 2.0) BetaProportionLogit(0.5 | -1.0, 7.0 | 2.0)
        Uniform(0.0 | -1.0, 1.0 | 1.5)
    }
    check! { counts(1) =>
        Bernoulli(0.3 | 0.6) BernoulliLogit(0.5 | -1.0) BernoulliProbit(0.5 | -1.0) BernoulliCloglog(0.5 | -1.0)
    }
    check! { counts(9) =>
        Binomial(9.0 | 9.0, 0.33 | 0.6) BinomialLogit(9.0 | 9.0, 0.5 | -1.0) BetaBinomial(9.0 | 9.0, 2.5 | 0.7, 1.5 | 3.0)
    }
    check! { counts(299) =>
        Poisson(80.5 | 0.7) PoissonLog(0.5 | -1.0) NegBinomial(4.5 | 1.0, 1.5 | 1.0) NegBinomial2(4.5 | 1.0, 2.5 | 1.0)
        NegBinomial2Log(1.5 | 1.0, 2.5 | 1.0) ZeroInflatedNegBinomial2Log(1.5 | 1.0, 2.5 | 1.0, -0.5 | 1.0)
    }
}

/// The log density of `y` where the mean is `y`.
fn saturated<D: Glm<N>, const N: usize>(args: [f64; N]) -> f64 {
    let mut args = args.map(Num);
    args[D::PREDICTOR] = D::link(args, args[0]).unwrap();
    D::log_density(args).0
}

#[test]
fn moments_and_links_agree_with_the_density() {
    for eta in [-2.5, 0.75] {
        check::<Normal, _>([f64::NAN, eta, 1.5], line());
        check::<BernoulliLogit, _>([f64::NAN, eta], counts(1));
        check::<GammaLog, _>([f64::NAN, eta, 1.5], half_line(0.0, 1.0));
        check::<BetaProportionLogit, _>([f64::NAN, eta, 20.0], unit_interval());
        check::<BernoulliProbit, _>([f64::NAN, eta], counts(1));
        check::<BernoulliCloglog, _>([f64::NAN, eta], counts(1));
        check::<BinomialLogit, _>([f64::NAN, 9.0, eta], counts(9));
        check::<PoissonLog, _>([f64::NAN, eta], counts(99));
        check::<NegBinomial2Log, _>([f64::NAN, eta, 1.5], counts(199));
        check::<NegBinomial2Log, _>([f64::NAN, eta, f64::INFINITY], counts(99));
    }
}

#[test]
fn variances_do_not_cancel_where_success_is_almost_sure() {
    let q = (-50_f64).exp();
    assert_close(BernoulliLogit::variance([0.0, 50.0].map(Num)).unwrap().0, q, "logit");
    assert_close(BinomialLogit::variance([0.0, 3.0, 50.0].map(Num)).unwrap().0, 3.0 * q, "binomial");
    assert_close(BernoulliCloglog::variance([0.0, 50_f64.ln()].map(Num)).unwrap().0, q, "cloglog");
    assert_close(
        BernoulliProbit::variance([0.0, 10.0].map(Num)).unwrap().0,
        7.619_853_024_160_526e-24,
        "probit",
    );
    assert_close(BetaProportionLogit::variance([0.5, 50.0, 3.0].map(Num)).unwrap().0, q / 4.0, "beta");
}

#[test]
fn an_outcome_at_an_end_of_the_range_is_sure_under_its_own_mean() {
    for y in [0.0, 1.0] {
        assert_eq!(saturated::<BernoulliLogit, _>([y, 0.0]), 0.0);
        assert_eq!(saturated::<BernoulliProbit, _>([y, 0.0]), 0.0);
        assert_eq!(saturated::<BernoulliCloglog, _>([y, 0.0]), 0.0);
        assert_eq!(saturated::<BinomialLogit, _>([5.0 * y, 5.0, 0.0]), 0.0);
    }
    assert_eq!(saturated::<BinomialLogit, _>([0.0; 3]), 0.0);
    assert_eq!(saturated::<PoissonLog, _>([0.0; 2]), 0.0);
    assert_eq!(saturated::<NegBinomial2Log, _>([0.0, 0.0, 1.5]), 0.0);
}

#[test]
fn the_scale_takes_the_dispersion_out_of_the_deviance() {
    fn deviance<D: Glm<N>, const N: usize>(args: [f64; N]) -> f64 {
        2.0 * D::scale(args.map(Num)).0 * (saturated::<D, N>(args) - D::log_density(args.map(Num)).0)
    }
    assert_close(deviance::<Normal, _>([4.0, 1.0, 2.5]), 9.0, "normal");
    assert_close(deviance::<GammaLog, _>([3.0, 0.0, 2.5]), 2.0 * (2.0 - 3_f64.ln()), "gamma");
    assert_close(deviance::<PoissonLog, _>([0.0, 0.0]), 2.0, "Poisson");
}

/// The mean and the variance of a positive outcome, by the trapezoid rule on the log scale.
fn check_positive<D: Density<N>, const N: usize>(args: [f64; N]) {
    check_moments::<D, N>(args, line().map(|[t, step]| [t.exp(), step * t.exp()]));
}

#[test]
fn families_without_a_glm_state_their_moments() {
    check_positive::<HalfNormal, _>([f64::NAN, 1.5]);
    check_positive::<Loglogistic, _>([f64::NAN, 1.5, 4.0]);
    check_moments::<Geometric, _>([f64::NAN, 0.3], counts(199));
    let narrow = Loglogistic::variance([f64::NAN, 1.0, 1e9].map(Num)).unwrap().0;
    assert_close(narrow, (std::f64::consts::PI / 1e9).powi(2) / 3.0, "a narrow loglogistic");
    for args in [[f64::NAN, 1.0, 1.0].map(Num), [f64::NAN, 1.0, 0.5].map(Num)] {
        assert_eq!(
            [Loglogistic::mean(args).unwrap().0, Loglogistic::variance(args).unwrap().0],
            [f64::INFINITY; 2]
        );
    }
    for kappa in [0.0, 1.5, 40.0] {
        let step = std::f64::consts::TAU / 256.0;
        let term = |y: f64| (1.0 - y.cos()) * VonMises::log_density([y, 0.0, kappa].map(Num)).0.exp() * step;
        let circular = (0..256).map(|node| term(f64::from(node) * step)).sum();
        assert_close(VonMises::variance([f64::NAN, 0.0, kappa].map(Num)).unwrap().0, circular, "von Mises");
    }
}
