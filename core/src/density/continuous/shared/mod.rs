//! Pieces that several families are made of.

pub(crate) mod beta;
pub(super) mod extreme_value;
pub(super) mod gamma;
pub(crate) mod hazard;
pub(super) mod location_scale;

use crate::real::{Mask, Num, Real, branch, select};
use crate::special::underflow::vanishing_exp;

/// A power of 2 that brings an outcome well away from the ends of the range of f32.
pub(super) const RESCALING: f64 = (1_u64 << 40) as f64;

/// The sum of the terms that `propto` keeps.
pub(super) fn kept<R: Real, const N: usize>(terms: [(bool, Num<R>); N]) -> Num<R> {
    let kept = terms.iter().filter(|(keep, _)| *keep).map(|&(_, term)| term);
    kept.reduce(|sum, term| sum + term).unwrap_or(terms[0].1.lit(0.0))
}

/// `(shape - 1) ln(x)`, which is 0 for a shape of 1 even at `x = 0`.
pub(crate) fn power<R: Real>(shape: Num<R>, x: Num<R>, ln: Num<R>) -> Num<R> {
    select(shape.eq(1.0), 0.0, (shape - 1.0) * ln).with_partials([shape, x], || [ln, power_slope(shape, x)])
}

/// The slope of [`power`] in `x`.
pub(crate) fn power_slope<R: Real>(shape: Num<R>, x: Num<R>) -> Num<R> {
    (shape - 1.0) / select(shape.eq(1.0) & x.eq(0.0), 1.0, x.abs())
}

/// The limit at 0 of the log of `x^(shape - 1)` times a factor, whose log is `ln_factor`.
pub(super) fn power_at_zero<R: Real>(shape: Num<R>, ln_factor: Num<R>) -> Num<R> {
    select(shape.eq(1.0), ln_factor, (1.0 - shape) * f64::INFINITY)
}

/// A log density, or minus infinity with no gradient where the density is known to vanish.
pub(super) fn unless<R: Real>(vanishes: Mask<R>, log_density: Num<R>) -> Num<R> {
    select(vanishes, f64::NEG_INFINITY, log_density)
}

/// Where `y` is at an end of the half line.
pub(super) fn at_an_end<R: Real>(y: Num<R>) -> Mask<R> {
    y.eq(0.0) | y.eq(f64::INFINITY)
}

/// `scale e^t`, even where `e^t` leaves the range of the type.
pub(super) fn scaled_exp<R: Real>(scale: Num<R>, t: Num<R>) -> Num<R> {
    let root = vanishing_exp(0.5 * t);
    scale * root * root
}

/// The nearest finite number, whose product with 0 is not NaN.
pub(crate) fn finite<R: Real>(x: Num<R>) -> Num<R> {
    x.max(-x.max_finite()).min(x.max_finite())
}

/// `a b / c`, even where `a b` leaves the range of the type.
pub(super) fn product_over<R: Real>(a: Num<R>, b: Num<R>, c: Num<R>) -> Num<R> {
    let product = a * b;
    branch(product.abs().is_positive_normal(), || product / c, || a * (b / c))
}
