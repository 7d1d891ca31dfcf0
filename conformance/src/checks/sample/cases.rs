//! The parameters that each family is tried at, and its cdf, which no sampler has a part in.

use std::f64::consts::PI;

use ogive_core::Num;
use ogive_core::density::*;
use ogive_core::op::{Cdf, Density};
use ogive_core::special::{i0e, ndtr};

/// A law of one number: a draw, or the last element of a vector of them. Each function takes a point, then all the
/// parameters in one list.
#[derive(Clone, Copy)]
pub(super) struct Law {
    /// For a point inside the support.
    pub inner_cdf: fn(&[f64]) -> f64,
    pub support: fn(&[f64]) -> [f64; 2],
}

impl Law {
    pub fn cdf(&self, x: f64, parameters: &[f64], is_discrete: bool) -> f64 {
        let args = [&[x], parameters].concat();
        let [low, high] = (self.support)(&args);
        match x {
            _ if x < low || x == low && !is_discrete => 0.0,
            _ if x >= high => 1.0,
            _ => (self.inner_cdf)(&args),
        }
    }
}

fn numbers<const N: usize>(args: &[f64]) -> [Num<f64>; N] {
    std::array::from_fn(|index| Num(args[index]))
}

pub(super) fn cdf<D: Cdf<N>, const N: usize>(args: [f64; N]) -> f64 {
    D::tails(args.map(Num)).lower.0
}

fn of<D: Cdf<N>, const N: usize>() -> Law {
    Law {
        inner_cdf: |args| D::tails(numbers(args)).lower.0,
        support: |args| D::support(numbers(args)).map(|end| end.0),
    }
}

fn expit(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// `ndtr(z) - 2 T(z, alpha)`, with Owen's T by the midpoint rule.
fn skew_normal(args: &[f64]) -> f64 {
    const PANELS: u32 = 64;
    let (z, width) = ((args[0] - args[1]) / args[2], args[3].atan() / f64::from(PANELS));
    let heights =
        (0..PANELS).map(|panel| (-0.5 * (z / ((f64::from(panel) + 0.5) * width).cos()).powi(2)).exp());
    ndtr(Num(z)).0 - heights.sum::<f64>() * width / PI
}

/// By the midpoint rule, from the centre.
fn von_mises(args: &[f64]) -> f64 {
    const PANELS: u32 = 128;
    let (kappa, width) = (args[2], (args[0] - args[1]) / f64::from(PANELS));
    let height = |panel| (-2.0 * kappa * (0.5 * (f64::from(panel) + 0.5) * width).sin().powi(2)).exp();
    0.5 + (0..PANELS).map(height).sum::<f64>() * width / (2.0 * PI * i0e(Num(kappa)).0)
}

fn beta_binomial(args: &[f64]) -> f64 {
    let mass = |y| BetaBinomial::log_density(numbers(&[f64::from(y), args[1], args[2], args[3]])).0.exp();
    (0..=args[0] as u32).map(mass).sum()
}

/// For an `x` of one column, and three classes.
fn categorical(args: &[f64]) -> f64 {
    softmax_cdf(args[0], &[0, 1, 2].map(|class| args[2 + class] + args[1] * args[5 + class]))
}

fn softmax_cdf(class: f64, logits: &[f64]) -> f64 {
    let total = |logits: &[f64]| logits.iter().map(|logit| logit.exp()).sum::<f64>();
    total(&logits[..=class as usize]) / total(logits)
}

/// The shape of each parameter of one draw, for the families where some are not single numbers.
pub(super) fn shapes(family: &str) -> &'static [&'static [usize]] {
    match family {
        "dirichlet" => &[&[3]],
        "multi_normal_cholesky" => &[&[2], &[2, 2]],
        "ordered_logistic" => &[&[], &[3]],
        "categorical_logit_glm" => &[&[1, 1], &[3], &[1, 3]],
        "categorical_logit" => &[&[3]],
        "multinomial" | "multinomial_logit" | "dirichlet_multinomial" => &[&[], &[3]],
        "normal_mixture" => &[&[3], &[3], &[3]],
        "poisson_mixture" => &[&[3], &[3]],
        _ => &[],
    }
}

/// The shape of one draw.
pub(super) fn outcome_shape(family: &str) -> &'static [usize] {
    match family {
        "dirichlet" | "multinomial" | "multinomial_logit" | "dirichlet_multinomial" => &[3],
        "multi_normal_cholesky" => &[2],
        "lkj_corr_cholesky" => &[3, 3],
        "normal_mixture" | "poisson_mixture" => &[1],
        _ => &[],
    }
}

/// The law, and lists of parameters.
pub(super) fn cases(family: &str) -> (Law, &'static [&'static [f64]]) {
    const INF: f64 = f64::INFINITY;
    let like = |law: Law, inner_cdf| Law { inner_cdf, ..law };
    let (line, unit) = (of::<Normal, _>(), of::<Beta, _>());
    match family {
        "std_normal" => (of::<StdNormal, _>(), &[&[]]),
        "normal" => (line, &[&[1.0, 2.0]]),
        "lognormal" => (of::<Lognormal, _>(), &[&[0.5, 0.7]]),
        "skew_normal" => (like(line, skew_normal), &[&[1.0, 2.0, -1.5]]),
        "exp_mod_normal" => (of::<ExpModNormal, _>(), &[&[1.0, 0.5, 2.0]]),
        "cauchy" => (of::<Cauchy, _>(), &[&[-1.0, 3.0]]),
        "student_t" => {
            (of::<StudentT, _>(), &[&[5.0, 1.0, 2.0], &[0.4, 0.0, 1.0], &[1e9, 0.0, 3.0], &[INF, 1.0, 2.0]])
        }
        "logistic" => (of::<Logistic, _>(), &[&[2.0, 0.5]]),
        "double_exponential" => (of::<DoubleExponential, _>(), &[&[2.0, 0.5]]),
        "skew_double_exponential" => (of::<SkewDoubleExponential, _>(), &[&[2.0, 0.5, 0.2]]),
        "gumbel" => (of::<Gumbel, _>(), &[&[-1.0, 2.0]]),
        "exponential" => (of::<Exponential, _>(), &[&[4.0]]),
        "gamma" => (of::<Gamma, _>(), &[&[2.5, 3.0], &[1.0, 0.5], &[0.4, 2.0], &[0.003, 1.0], &[2e5, 7.0]]),
        "gamma_log" => {
            let law = like(of::<Gamma, _>(), |a| cdf::<Gamma, _>([a[0], a[2], a[2] / a[1].exp()]));
            (law, &[&[1.5, 3.0], &[-2.0, 0.5]])
        }
        "chi_square" => (of::<ChiSquare, _>(), &[&[3.0]]),
        "inv_gamma" => (of::<InvGamma, _>(), &[&[3.0, 2.0], &[0.5, 4.0], &[0.01, 1.0]]),
        "inv_chi_square" => (of::<InvChiSquare, _>(), &[&[5.0]]),
        "scaled_inv_chi_square" => (of::<ScaledInvChiSquare, _>(), &[&[5.0, 2.0]]),
        "weibull" => (of::<Weibull, _>(), &[&[2.0, 3.0], &[0.04, 1.0]]),
        "frechet" => (of::<Frechet, _>(), &[&[2.0, 3.0]]),
        "rayleigh" => (of::<Rayleigh, _>(), &[&[3.0]]),
        "pareto" => (of::<Pareto, _>(), &[&[2.0, 3.0]]),
        "pareto_type_2" => (of::<ParetoType2, _>(), &[&[-1.0, 2.0, 3.0]]),
        "beta" => (unit, &[&[3.0, 1.5], &[0.6, 0.8], &[0.002, 0.004], &[0.02, 100.0], &[2e5, 1e5]]),
        "beta_proportion" => (of::<BetaProportion, _>(), &[&[0.3, 6.0]]),
        "beta_proportion_logit" => {
            (like(unit, |a| cdf::<BetaProportion, _>([a[0], expit(a[1]), a[2]])), &[&[-0.5, 6.0]])
        }
        "uniform" => (of::<Uniform, _>(), &[&[-1.0, 3.0]]),
        "half_normal" => (of::<HalfNormal, _>(), &[&[3.0]]),
        "half_cauchy" => (of::<HalfCauchy, _>(), &[&[3.0]]),
        "loglogistic" => (of::<Loglogistic, _>(), &[&[2.0, 3.0]]),
        "von_mises" => (
            Law { inner_cdf: von_mises, support: |a| [a[1] - PI, a[1] + PI] },
            &[&[1.0, 0.01], &[-2.0, 1.5], &[0.5, 12.0], &[0.0, 1e5]],
        ),
        "geometric" => (of::<Geometric, _>(), &[&[0.3], &[0.99], &[3e-4], &[2e-8]]),
        "bernoulli" => (of::<Bernoulli, _>(), &[&[0.3], &[0.99]]),
        "bernoulli_logit" => (of::<BernoulliLogit, _>(), &[&[1.5]]),
        "bernoulli_probit" => (of::<BernoulliProbit, _>(), &[&[-0.7]]),
        "bernoulli_cloglog" => (of::<BernoulliCloglog, _>(), &[&[0.4]]),
        "binomial" => (
            of::<Binomial, _>(),
            &[
                &[7.0, 0.4],
                &[20.0, 0.5],
                &[300.0, 0.9],
                &[1_000_000_007.0, 0.3],
                &[1_000_000_007.0, 0.999_999_9],
            ],
        ),
        "binomial_logit" => (of::<BinomialLogit, _>(), &[&[60.0, 0.5], &[2_000_000_011.0, 20.0]]),
        "beta_binomial" => (like(of::<Binomial, _>(), beta_binomial), &[&[50.0, 2.0, 0.7]]),
        "poisson" => (of::<Poisson, _>(), &[&[0.01], &[9.9], &[10.0], &[37.3], &[1e9]]),
        "poisson_log" => (of::<PoissonLog, _>(), &[&[3.0]]),
        "neg_binomial" => (of::<NegBinomial, _>(), &[&[2.5, 0.2]]),
        "neg_binomial_2" => (of::<NegBinomial2, _>(), &[&[8.0, 2.0], &[100.0, 0.02], &[20.0, INF]]),
        "neg_binomial_2_log" => (of::<NegBinomial2Log, _>(), &[&[2.0, 0.6]]),
        "zero_inflated_neg_binomial_2_log" => (of::<ZeroInflatedNegBinomial2Log, _>(), &[&[2.5, 4.0, -1.0]]),
        "dirichlet" => {
            let law = like(unit, |a| cdf::<Beta, _>([a[0], a[3], a[1] + a[2]]));
            (law, &[&[0.7, 3.0, 2.0], &[0.001, 0.002, 0.003]])
        }
        "multi_normal_cholesky" => (
            like(line, |a| cdf::<Normal, _>([a[0], a[2], a[5].hypot(a[6])])),
            &[&[1.0, -2.0, 2.0, 0.0, -1.5, 0.5]],
        ),
        "ordered_logistic" => {
            let law = Law { inner_cdf: |a| expit(a[2 + a[0] as usize] - a[1]), support: |_| [0.0, 3.0] };
            (law, &[&[0.5, -1.0, 0.0, 2.0]])
        }
        "categorical_logit_glm" => (
            Law { inner_cdf: categorical, support: |_| [0.0, 2.0] },
            &[&[2.0, 0.0, 1.0, -1.0, 0.3, -0.2, 0.5], &[2.0, 0.0, -INF, 0.5, 0.3, -0.2, 0.5]],
        ),
        "categorical_logit" => (
            Law { inner_cdf: |a| softmax_cdf(a[0], &a[1..]), support: |_| [0.0, 2.0] },
            &[&[0.3, 1.0, -1.0], &[40.0, -INF, 41.0]],
        ),
        "multinomial" => (
            like(of::<Binomial, _>(), |a| cdf::<Binomial, _>([a[0], a[1], a[4]])),
            &[&[9.0, 0.125, 0.5, 0.375], &[1_000_000_007.0, 0.25, 0.5, 0.25]],
        ),
        "multinomial_logit" => (
            like(of::<Binomial, _>(), |a| cdf::<Binomial, _>([a[0], a[1], 1.0 - softmax_cdf(1.0, &a[2..])])),
            &[&[300.0, 41.0, -INF, 40.0]],
        ),
        "dirichlet_multinomial" => (
            like(of::<Binomial, _>(), |a| beta_binomial(&[a[0], a[1], a[4], a[2] + a[3]])),
            &[&[50.0, 0.7, 3.0, 2.0]],
        ),
        // The square of the last entry of a 3 x 3 factor is a beta variable with the shapes eta and 1.
        "lkj_corr_cholesky" => {
            (Law { inner_cdf: |a| a[0].powf(2.0 * a[1]), support: |_| [0.0, 1.0] }, &[&[2.0], &[0.3]])
        }
        _ => super::combinators::cases(family)
            .unwrap_or_else(|| panic!("add cases for the sampler of {family}")),
    }
}
