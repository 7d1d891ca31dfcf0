//! Powers whose error does not grow with the logarithm of the base.

use std::f64::consts::LN_2;

use crate::real::{Num, Real, branch};

/// `factor base^exponent`, with no overflow on the way.
pub(super) fn times_power<R: Real>(factor: Num<R>, base: Num<R>, exponent: Num<R>) -> Num<R> {
    let root = root_of_power(base, exponent);
    root * factor * root
}

/// `base^(exponent / 2)`
pub(crate) fn root_of_power<R: Real>(base: Num<R>, exponent: Num<R>) -> Num<R> {
    let [mantissa, octaves] = branch(base.is_positive_normal(), || base.split(), || [base, base.lit(0.0)]);
    let (half, limit) = (0.5 * exponent, base.by_precision(1000.0, 120.0));
    let octaves = half * octaves;
    let whole = octaves.round().max(-limit).min(limit);
    half.mul_add(mantissa.ln(), (octaves - whole) * LN_2).exp() * whole.pow2()
}
