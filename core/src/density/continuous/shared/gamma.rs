//! Families that make some `x`, a multiple of `y` or of `1 / y`, a gamma variable with shape `alpha` and rate 1.
//!
//! `x` may leave the range of the type, so `ln_x` gives its logarithm there.

use std::f64::consts::TAU;

use crate::real::{Num, Real, branch};
use crate::special::saddle::{Deviance, ln_ratio};
use crate::special::underflow::vanishing_exp;
use crate::special::{GammaLaw, Stirling, Tails, digamma, lgamma};

/// `ln(x^alpha e^-x / (Gamma(alpha) y))` and its slope in `alpha` at a fixed `x`, with no gradient.
///
/// `ln_height(ln(x / alpha))` gives `ln(sqrt(alpha / (2 pi)) / y)`, for `alpha >= 1`.
pub fn log_density<R: Real>(
    [y, alpha, x]: [Num<R>; 3],
    ln_x: impl Fn() -> Num<R>,
    ln_height: impl FnOnce(Num<R>) -> Num<R>,
) -> [Num<R>; 2] {
    // The textbook terms cancel when the shape is large, and those of the saddle-point form when it is small.
    let saddle_point = || {
        let deviance = Deviance::with_gap(alpha, x, x - alpha, &ln_x);
        let value = ln_height(deviance.ln_ratio) - (deviance.value + Stirling::remainder_from_one(alpha));
        [value, deviance.ln_ratio + (0.5 / alpha - Stirling::slope_from_one(alpha))]
    };
    let textbook = || {
        let ln = branch(x.is_positive_normal(), || x.ln(), &ln_x);
        [ln_ratio(alpha, y) + (alpha.mul_add(ln, -x) - ln_factorial(alpha)), ln - digamma(alpha)]
    };
    branch(alpha.lt(1.0), textbook, saddle_point).map(Num::detach)
}

/// The slope of that log density in `alpha` at a fixed `relative = x / alpha`, whose logarithm `ln_relative` gives.
///
/// It is `ln(alpha) - digamma(alpha)` less a deviance that is free of the shape, so that no curvature cancels.
pub fn shape_slope<R: Real>(alpha: Num<R>, relative: Num<R>, ln_relative: impl Fn() -> Num<R>) -> Num<R> {
    let deviance = Deviance::with_gap(alpha.lit(1.0), relative, relative - 1.0, &ln_relative).value;
    // Its slope in `relative` overflows where that underflows.
    let deviance = deviance.with_curvature([ln_relative()], || [relative - 1.0]);
    (0.5 / alpha - Stirling::at(alpha).slope) - deviance
}

/// `sqrt(alpha / (2 pi))`
pub fn height<R: Real>(alpha: Num<R>) -> Num<R> {
    (alpha * (1.0 / TAU)).sqrt()
}

/// The tails of `x`. The gradient of `ln_x` is the whole one, even for a tied law.
pub fn tails<R: Real>(law: GammaLaw<R>, x: Num<R>, ln_x: impl FnOnce() -> Num<R>) -> Tails<R> {
    let leading_term = || {
        let ln_lower = law.shape * ln_x() - ln_factorial(law.shape);
        let lower = vanishing_exp(ln_lower);
        let upper = (-ln_lower.exp_m1()).with_gradient_of(|| -lower);
        Tails::new([lower, upper], [ln_lower, (-lower).ln_1p_parts(upper)[0]])
    };
    Tails::branch(x.lt(x.epsilon() / 4.0), leading_term, || law.tails(x))
}

/// Two factors of the `x` whose tails are `lower` and `upper`. They are in range long after it has underflowed.
pub fn quantile<R: Real>(law: GammaLaw<R>, lower: Num<R>, upper: Num<R>) -> [Num<R>; 2] {
    let alpha = law.shape;
    let ln_lower = branch(lower.le(upper), || lower.ln(), || (-upper).ln_1p());
    let ln_x = (ln_lower + ln_factorial(alpha)) / alpha;
    let ln_x = if law.is_tied { ln_x.with_part_of_gradient(|| ln_x - alpha.ln()) } else { ln_x };
    let leading_term = || [vanishing_exp(0.5 * ln_x); 2];
    let solved = || [law.quantile(lower, upper), alpha.lit(1.0)];
    branch(ln_x.lt((alpha.epsilon() / 4.0).ln()), leading_term, solved)
}

/// `lgamma(1 + alpha)`, with a small relative error near 0.
pub fn ln_factorial<R: Real>(alpha: Num<R>) -> Num<R> {
    branch(alpha.lt(1.0), || crate::special::ln_factorial(alpha), || lgamma(alpha + 1.0))
}
