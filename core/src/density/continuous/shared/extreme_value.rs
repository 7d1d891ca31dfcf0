//! The properties of Gumbel's family, and of `sigma E^t` for a standard exponential `E`: Weibull's family for a
//! positive `t`, and Fréchet's for a negative one.

use super::gamma::ln_factorial;
use super::scaled_exp;
use crate::real::{Num, Real, branch, select};
use crate::special::divergence::{EULER, of_log};
use crate::special::quadrature::gauss_legendre;
use crate::special::saddle::ln_ratio;
use crate::special::{digamma_difference, lgamma};

/// Up to this `|t|`, the two terms of the variance cancel.
const NARROW: f64 = 0.25;

/// `sigma Gamma(1 + t)`
pub fn mean<R: Real>(t: Num<R>, sigma: Num<R>) -> Num<R> {
    select(t.gt(-1.0), scaled_exp(sigma, lgamma(1.0 + t)), f64::INFINITY)
}

/// `sigma^2 (Gamma(1 + 2 t) - Gamma(1 + t)^2)`
pub fn variance<R: Real>(t: Num<R>, sigma: Num<R>) -> Num<R> {
    let (ln_second, size) = (lgamma(t.mul_add(2.0, 1.0)), t.abs());
    let narrow = || {
        let (half, start) = (0.5 * size, t.min(0.0).mul_add(2.0, 1.0));
        let pair = |&[node, weight]: &[f64; 2]| {
            let [left, right] = [-node, node].map(|u| digamma_difference(half.mul_add(1.0 + u, start), size));
            (left + right) * weight
        };
        half * gauss_legendre(t).iter().map(pair).fold(t.lit(0.0), |sum, term| sum + term)
    };
    // The log of the second moment over the squared mean. It is a second difference of lgamma.
    let excess = branch(size.gt(NARROW), || ln_second - 2.0 * lgamma(1.0 + t), narrow)
        .with_partials([t], || [2.0 * digamma_difference(1.0 + t.min(2.0 * t), size).copysign(t)]);
    let root = scaled_exp(sigma, 0.5 * ln_second);
    select(t.gt(-0.5), root * -(-excess).exp_m1() * root, f64::INFINITY)
}

/// `sigma (1 - t)^t`
pub fn mode<R: Real>(t: Num<R>, sigma: Num<R>) -> Num<R> {
    select(t.lt(1.0), scaled_exp(sigma, t * (-t).ln_1p()), 0.0)
}

/// For the signed shape `k = 1 / t`.
pub fn entropy<R: Real>(k: Num<R>, sigma: Num<R>) -> Num<R> {
    ln_ratio(sigma, k.abs()) + ((1.0 + EULER) - EULER / k)
}

/// Between Gumbel distributions whose scales have the `ratio` of the first to the second, and whose locations differ
/// by `z` times the second scale.
pub fn kl_divergence<R: Real>(ratio: Num<R>, z: Num<R>) -> Num<R> {
    let of_scales = (ratio - 1.0).mul_add(EULER, lgamma(ratio));
    of_scales.max(0.0).with_gradient_of(|| of_scales) + of_log(ln_factorial(ratio) - z)
}
