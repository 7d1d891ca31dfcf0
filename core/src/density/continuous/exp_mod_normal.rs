//! With `z = (y - mu) / sigma`, `k = lambda sigma`, `x = k - z` and Mills' ratio `M`, everything follows from
//!
//! ```text
//! D = exp(k^2 / 2 - k z) ndtr(-x) = phi(z) M(x)
//! density = lambda D        upper = ndtr(-z) + D        lower = ndtr(z) - D
//! ```

use std::f64::consts::LN_2;

use super::coefficients::MILLS_REST;
use super::shared::location_scale::{MU, SIGMA, Y};
use super::shared::{finite, kept, ln_product, unless};
use crate::op::{Arg, Cdf, Density, Domain};
use crate::real::{Num, Real, branch, select};
use crate::special::quadrature::gauss_legendre;
use crate::special::saddle::{HALF_LN_TAU, ln_ratio};
use crate::special::{Tails, log_ndtr, ndtr};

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
struct Point<R> {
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
}

impl<R: Real> Point<R> {
    fn new(args: [Num<R>; 4]) -> Self {
        let [y, mu, sigma, lambda] = args.map(Num::detach);
        let lambda = lambda.min(0.25 * y.max_finite() / sigma);
        let (z, k) = (finite((y - mu) / sigma), lambda * sigma);
        let (x, mills) = (finite(k - z), Mills::at(finite(k - z)));
        let exponential = || [log_ndtr(-x) - lambda * (-0.5 * k).mul_add(sigma, y - mu), mills.hazard - k];
        let normal = || [(-0.5 * z).mul_add(z, -HALF_LN_TAU), mills.excess - z];
        let [exponent, slope] = branch(x.lt(0.0), exponential, normal);
        Self { z, k, x, mills, lambda, exponent, slope }
    }

    /// `ln(ndtr(z) / D)`, which is the integral of the hazard's excess from `-z` to `x`, and its logarithm.
    fn shortfall(&self, sigma: Num<R>, ln_d: Num<R>) -> [Num<R>; 2] {
        let &Self { z, k, mills, lambda, .. } = self;
        let short = || {
            let pair = |&[node, weight]: &[f64; 2]| {
                let [left, right] = [-node, node].map(|t| Mills::at(k.mul_add(0.5 + 0.5 * t, -z)).excess);
                (left + right) * (0.5 * weight)
            };
            let mean = gauss_legendre(z).iter().map(pair).fold(z.lit(0.0), |sum, term| sum + term);
            [k * mean, ln_product(lambda, sigma * mean)]
        };
        let long = || {
            let start = Mills::at(-z);
            let left = || ((k + (mills.excess - start.excess)) / start.hazard).ln_1p();
            let value = branch(z.lt(0.0), left, || log_ndtr(z) - ln_d);
            [value, value.ln()]
        };
        branch(k.le(1.0) & z.lt(40.0), short, long)
    }
}

impl Density<4> for ExpModNormal {
    const NAME: &'static str = "exp_mod_normal";
    const ARGS: [Arg; 4] = [Y, MU, SIGMA, Arg::parameter("lambda", Domain::POSITIVE)];

    fn log_density<R: Real>(args @ [y, _, sigma, _]: [Num<R>; 4]) -> Num<R> {
        let Point { z, k, x, mills, lambda, exponent, slope } = Point::new(args);
        let Mills { hazard, excess, rest } = mills;
        let value = exponent + ln_ratio(lambda, select(x.lt(0.0), 1.0, hazard));
        let value = value.with_partials(args, || {
            let d_y = select(x.lt(0.0), hazard / sigma - lambda, slope / sigma);
            let d_sigma = select(
                x.lt(0.0),
                k * lambda - hazard * z / sigma - hazard * lambda,
                (z * z - (z + k) * excess) / sigma,
            );
            let d_lambda = select(x.lt(0.0), 1.0 / lambda - sigma * excess, excess * (rest - z) / lambda);
            [d_y, -d_y, d_sigma, d_lambda]
        });
        unless(!y.is_finite(), value)
    }

    fn propto<R: Real>(args @ [.., lambda]: [Num<R>; 4], [.., in_lambda]: [bool; 4]) -> Num<R> {
        kept([(true, Self::log_density(args) + LN_2), (!in_lambda, -lambda.ln())])
    }
}

impl Cdf<4> for ExpModNormal {
    fn tails<R: Real>(args: [Num<R>; 4]) -> Tails<R> {
        let (point, sigma) = (Point::new(args), args[2].detach());
        let Point { z, x, mills, lambda, exponent, slope, .. } = point;
        let ln_d = exponent - select(x.lt(0.0), 0.0, mills.hazard.ln());
        let [shortfall, ln_shortfall] = point.shortfall(sigma, ln_d);
        let (share, d) = (-(-shortfall).exp_m1(), ln_d.exp());
        let lower = ndtr(z) * share;
        let ln_lower = log_ndtr(z) + select(shortfall.lt(z.epsilon()), ln_shortfall, share.ln());
        // `ndtr(-z) / D`, where the upper tail is the smaller.
        let odds = mills.hazard / Mills::at(z).hazard;
        let left = lower.lt(0.5);
        let smaller = select(left, lower, d.mul_add(odds, d));
        let ln_smaller = select(left, ln_lower, ln_d + odds.ln_1p());

        // Every slope of the lower tail is a multiple of D.
        let partials = |d: Num<R>| [lambda * d, -lambda * d, lambda * (d * slope), d * mills.excess * sigma];
        let sign = select(left, 1.0, -1.0);
        let smaller = smaller.with_partials(args, || partials(sign * d));
        let relative = sign / select(left, shortfall.exp_m1(), 1.0 + odds);
        let ln_smaller = ln_smaller.with_partials(args, || partials(relative));
        Tails::from_lower(smaller, ln_smaller).swapped_where(!left)
    }
}
