//! With `z = (y - mu) / sigma`, `k = lambda sigma`, `x = k - z` and Mills' ratio `M`, everything follows from
//!
//! ```text
//! D = exp(k^2 / 2 - k z) ndtr(-x) = phi(z) M(x)
//! density = lambda D        upper = ndtr(-z) + D        lower = ndtr(z) - D
//! ```

use std::f64::consts::LN_2;

use super::coefficients::MILLS_REST;
use super::shared::location_scale::{MU, SIGMA, Y};
use super::shared::{finite, kept, unless};
use crate::op::{Arg, Cdf, Density, Domain, Level, Quantile};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Continuous, Sample, Sampler, X};
use crate::special::quadrature::gauss_legendre;
use crate::special::saddle::{HALF_LN_TAU, ln_product, ln_ratio};
use crate::special::underflow::with_gradient_of_ln;
use crate::special::{Tails, log_ndtr, ndtr, normal_tails};

/// Up to this `k`, the lower tail `ndtr(z) - D` would cancel, and one Gauss-Legendre panel gives it instead.
const QUADRATURE_K: f64 = 1.0;
/// From this `z` up, the normal hazard at `-z` underflows, and a difference of logarithms is as accurate.
const QUADRATURE_Z: f64 = 40.0;

/// The sum of a normal variable with mean `mu` and standard deviation `sigma`, and an exponential one with rate
/// `lambda`.
#[derive(Clone, Copy, Debug)]
pub struct ExpModNormal;

/// The normal hazard `1 / M(x) = x + excess`, where `excess = 1 / (x + rest)` for `x >= 0`.
#[derive(Clone, Copy)]
struct Mills<R> {
    hazard: Num<R>,
    excess: Num<R>,
    rest: Num<R>,
}

impl<R: Real> Mills<R> {
    fn at(x: Num<R>) -> Self {
        let v = 2.0 / (x.abs() + 2.0);
        let rest = v * MILLS_REST.at(v);
        let excess = 1.0 / (x.abs() + rest);
        let reflected = || {
            let density = (-0.5 * x).mul_add(x, -HALF_LN_TAU).exp();
            let hazard = density / (1.0 - density / (excess - x));
            [hazard, hazard - x]
        };
        let [hazard, excess] = branch(x.lt(0.0), reflected, || [x + excess, excess]);
        Self { hazard, excess, rest }
    }
}

/// The quantities of the formulas above, with no gradient.
struct Intermediates<R> {
    z: Num<R>,
    k: Num<R>,
    x: Num<R>,
    mills: Mills<R>,
    /// `lambda`, but no larger than keeps `k` in range. By then it has long ceased to matter.
    lambda: Num<R>,
    /// `ln(D)`, but for `ln(M(x))` where `x >= 0`.
    exponent: Num<R>,
    /// The slope of `ln(D)` in `z`.
    slope: Num<R>,
    /// `sigma` times the hazard's excess, which is in range even where `z` is not.
    scaled_excess: Num<R>,
}

impl<R: Real> Intermediates<R> {
    fn new(args: [Num<R>; 4]) -> Self {
        let [y, mu, sigma, lambda] = args.map(Num::detach);
        let lambda = lambda.min(0.25 * y.max_finite() / sigma);
        let (z, k) = (finite((y - mu) / sigma), lambda * sigma);
        let (x, mills) = (finite(k - z), Mills::at(finite(k - z)));
        let exponential = || {
            let slope = mills.hazard - k;
            [log_ndtr(-x) - lambda * (-0.5 * k).mul_add(sigma, y - mu), slope, sigma.mul_add(slope, y - mu)]
        };
        let normal = || [(-0.5 * z).mul_add(z, -HALF_LN_TAU), mills.excess - z, sigma * mills.excess];
        let [exponent, slope, scaled_excess] = branch(x.lt(0.0), exponential, normal);
        Self { z, k, x, mills, lambda, exponent, slope, scaled_excess }
    }

    /// The lower tail over D. Then the same over `k` where it is tiny, as that underflows much later.
    ///
    /// `ln(1 + lower_ratio)` is the integral of the hazard's excess from `-z` to `x`.
    fn lower_ratio(&self, ln_d: Num<R>) -> [Num<R>; 2] {
        let &Self { z, k, x, mills, .. } = self;
        let short = || {
            let pair = |&[node, weight]: &[f64; 2]| {
                let [left, right] = [-node, node].map(|t| Mills::at(k.mul_add(0.5 + 0.5 * t, -z)).excess);
                (left + right) * (0.5 * weight)
            };
            let mean = gauss_legendre(z).iter().map(pair).fold(z.lit(0.0), |sum, term| sum + term);
            [(k * mean).exp_m1(), mean]
        };
        let long = || {
            let start = Mills::at(-z);
            let rise = select(z.lt(0.0), k + (mills.excess - start.excess), mills.hazard - start.hazard);
            let value = branch(x.ge(0.0), || rise / start.hazard, || (log_ndtr(z) - ln_d).exp_m1());
            [value, value / k]
        };
        branch(k.le(QUADRATURE_K) & z.lt(QUADRATURE_Z), short, long)
    }
}

impl Density<4> for ExpModNormal {
    const NAME: &'static str = "exp_mod_normal";
    const ARGS: [Arg; 4] = [Y, MU, SIGMA, Arg::parameter("lambda", Domain::POSITIVE)];

    fn log_density<R: Real>(args @ [y, _, sigma, _]: [Num<R>; 4]) -> Num<R> {
        let Intermediates { z, k, x, mills, lambda, exponent, slope, scaled_excess } =
            Intermediates::new(args);
        let Mills { hazard, excess, rest } = mills;
        let value = exponent + ln_ratio(lambda, select(x.lt(0.0), 1.0, hazard));
        let value = value.with_partials(args, || {
            let by_logs = || (-0.5 * x).mul_add(x, -HALF_LN_TAU - sigma.ln()).exp();
            let steepness = branch(hazard.ge(y.min_positive()), || hazard / sigma, by_logs);
            let d_y = select(x.lt(0.0), steepness - lambda, slope / sigma);
            let mut spread = (z + k) * excess;
            if y.wants_curvature() {
                // For a large `k` it tends to 1, and only this form keeps the slope of the rest.
                spread = select(k.gt(1.0), 1.0 - excess * (rest - 2.0 * z), spread);
            }
            let d_sigma =
                select(x.lt(0.0), k * lambda - steepness * z - hazard * lambda, (z * z - spread) / sigma);
            let d_lambda = select(x.lt(0.0), 1.0 / lambda - scaled_excess, excess * (rest - z) / lambda);
            [d_y, -d_y, d_sigma, d_lambda]
        });
        unless(!y.is_finite(), value)
    }

    fn propto<R: Real>(args @ [.., lambda]: [Num<R>; 4], [.., in_lambda]: [bool; 4]) -> Num<R> {
        kept([(true, Self::log_density(args) + LN_2), (!in_lambda, -lambda.ln())])
    }

    fn mean<R: Real>([_, mu, _, lambda]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(mu + 1.0 / lambda)
    }

    fn variance<R: Real>([_, _, sigma, lambda]: [Num<R>; 4]) -> Option<Num<R>> {
        Some(sigma.mul_add(sigma, 1.0 / lambda / lambda))
    }
}

impl Cdf<4> for ExpModNormal {
    fn tails<R: Real>(args: [Num<R>; 4]) -> Tails<R> {
        let (point, sigma) = (Intermediates::new(args), args[2].detach());
        let Intermediates { z, x, mills, lambda, exponent, slope, scaled_excess, .. } = point;
        let ln_d = exponent - select(x.lt(0.0), 0.0, mills.hazard.ln());
        let [lower_ratio, reduced] = point.lower_ratio(ln_d);
        let (share, is_tiny) = (1.0 / (1.0 + 1.0 / lower_ratio), lower_ratio.lt(z.epsilon()));
        let left = (ndtr(z) * share).lt(0.5);

        // The smaller tail is its larger term, a normal tail or D, times a factor. `odds` is `ndtr(-z) / D`.
        let odds = mills.hazard / Mills::at(z).hazard;
        let (normal, is_normal) = (normal_tails(select(left, z, -z)), left | odds.gt(1.0));
        let rest = select(is_normal, 1.0 / odds, odds);
        let smaller = select(is_normal, normal.lower, ln_d.exp()) * select(left, share, 1.0 + rest);
        let ln_share = || branch(is_tiny, || ln_product(lambda, sigma) + reduced.ln(), || share.ln());
        let ln_smaller = select(is_normal, normal.ln_lower, ln_d) + branch(left, ln_share, || rest.ln_1p());

        // Every slope of the lower tail is a multiple of the density.
        let ln_smaller = ln_smaller.with_partials(args, || {
            let rising = select(is_tiny, 1.0 / reduced / sigma, lambda / lower_ratio);
            let rate = select(left, rising, -lambda / (1.0 + odds));
            [rate, -rate, rate * slope, rate * scaled_excess / lambda]
        });
        Tails::from_lower(with_gradient_of_ln(smaller, ln_smaller), ln_smaller).swapped_where(!left)
    }

    /// For a small `k`, the slopes in `mu` and `sigma` are as small as `k^2`, plus a normal density. That matters until
    /// it has fallen by a factor of epsilon, from its height at `y` or from `k^2`.
    fn boundary_layer<R: Real>([y, mu, sigma, lambda]: [Num<R>; 4]) -> Option<Num<R>> {
        let (z, ln_k) = ((y - mu) / sigma, ln_product(lambda, sigma));
        let square = (z.max(0.0) * z).min(-4.0 * ln_k) - 2.0 * y.epsilon().ln();
        Some(select(ln_k.lt(0.0), sigma * (square.sqrt() - z).max(0.0), 0.0))
    }
}

impl Quantile<4> for ExpModNormal {
    fn quantile([y, mu, sigma, lambda]: [X; 4], level: Level) -> X {
        mu + level.search::<Self, _>([y, y.lit(0.0), sigma, lambda])
    }
}

impl Sample<4> for ExpModNormal {
    type Outcome = Continuous;

    fn sampler() -> &'static Sampler {
        Sampler::continuous::<Self, _>(|[_, mu, sigma, lambda], random| {
            sigma.mul_add(random.normal(), mu) + random.exponential() / lambda
        })
    }
}
