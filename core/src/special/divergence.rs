//! Pieces of entropies and Kullback-Leibler divergences. Each divergence is 0 for equal arguments, and has no terms
//! that cancel as they come together or grow large.

use super::gamma::{Stirling, digamma_excess_difference, trigamma_excess};
use super::remainder_difference;
use super::saddle::{Deviance, HALF_LN_TAU, ln_ratio};
use crate::real::{Num, Real, branch, select};

/// Euler's constant.
pub(crate) const EULER: f64 = 0.577_215_664_901_532_9;

/// `r - 1 - ln(r)` for `r = top / bottom`.
pub(crate) fn of_ratio<R: Real>(top: Num<R>, bottom: Num<R>) -> Num<R> {
    let gap = (top - bottom) / bottom;
    let deviance = Deviance::with_gap(top.lit(1.0), top / bottom, gap, || ln_ratio(top, bottom));
    deviance.value.with_partials([top, bottom], || [(top - bottom) / top / bottom, -gap / bottom])
}

/// The same for `r^2`.
pub(crate) fn of_squared_ratio<R: Real>(top: Num<R>, bottom: Num<R>) -> Num<R> {
    let gap = (top - bottom) / bottom;
    gap.mul_add(gap, 2.0 * of_ratio(top, bottom))
}

/// The same for `r = e^x`.
pub(crate) fn of_log<R: Real>(x: Num<R>) -> Num<R> {
    let gap = x.exp_m1();
    let value = branch(x.abs().lt(1.0), || -gap.ln_1p_parts(gap + 1.0)[1], || gap - x.min(x.max_finite()));
    value.with_partials([x], || [gap])
}

/// The divergence between gamma distributions with one mean, and the shapes `a` and `b`.
///
/// It is `g(b) - g(a) - (b - a) g'(a)` for `g(x) = lgamma(x) - x ln(x) + x`, which is Stirling's remainder less `ln(x) / 2`.
pub(crate) fn of_shapes<R: Real>(a: Num<R>, b: Num<R>) -> Num<R> {
    let (gap, towards_b) = (b - a, |x: Num<R>| select(b.lt(a), -x, x));
    // Small shapes are raised by 1, by the recurrence of Gamma.
    let is_small = a.max(b).lt(2.0);
    let [x, y] = [a, b].map(|shape| select(is_small, shape + 1.0, shape));
    let deviance = |x, mean: Num<R>| Deviance::with_gap(x, mean, -gap, || mean.ln()).value;
    let raised = || {
        let of_raised = -0.5 * (gap / x).ln_1p_parts(y / x)[1];
        of_ratio(b, a) + (deviance(y, x) - deviance(b, a)) + of_raised
    };
    let near = || towards_b(remainder_difference(x.min(y), gap.abs()));
    let rise = branch(x.min(y).ge(1.0), near, || Stirling::at(y).remainder - Stirling::at(x).remainder);
    let value = branch(is_small, raised, || 0.5 * of_ratio(b, a)) + (rise - gap * Stirling::at(x).slope);
    value.with_partials([a, b], || {
        [-gap * trigamma_excess(a), towards_b(digamma_excess_difference(a.min(b), gap.abs()))]
    })
}

/// `digamma(x) - ln(x)`
pub(crate) fn digamma_excess<R: Real>(x: Num<R>) -> Num<R> {
    (Stirling::at(x).slope - 0.5 / x).with_partials([x], || [trigamma_excess(x)])
}

/// The entropy of the gamma distribution with this shape and a variance of 1.
pub(crate) fn gamma_entropy<R: Real>(shape: Num<R>) -> Num<R> {
    (1.0 - shape).mul_add(digamma_excess(shape), HALF_LN_TAU + Stirling::at(shape).remainder)
}
