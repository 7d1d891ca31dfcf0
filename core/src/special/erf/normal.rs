//! The tails of the standard normal distribution.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::SQRT_TAU;
use super::scaled::{exp_square, inverse_erfcx};
use crate::real::{Mask, Num, Real, branch, select};
use crate::special::Tails;
use crate::special::underflow::chained;

function!(Ndtr, ndtr(x));
function!(LogNdtr, log_ndtr(x));

/// The standard normal cumulative distribution function.
pub fn ndtr<R: Real>(x: Num<R>) -> Num<R> {
    let smaller = smaller_tail(x);
    select(x.lt(0.0), smaller, 1.0 - smaller).with_partials([x], || [density(x)])
}

/// The logarithm of [`ndtr`], right even where that underflows or rounds to 1.
pub fn log_ndtr<R: Real>(x: Num<R>) -> Num<R> {
    let [value, slope] = ln_tail(x, x.lt(0.0));
    value.with_partials([x], || [slope])
}

/// Both tails of the standard normal distribution at `z`.
pub(crate) fn normal_tails<R: Real>(z: Num<R>) -> Tails<R> {
    let along_z = |slope| chained(slope, z, || exp_square(z, -0.25) * SQRT_TAU.sqrt().recip());
    let (smaller, [ln_upper, hazard]) = (smaller_tail(z), ln_tail(z, z.ge(0.0)));
    let [ln_lower, reversed_hazard] = ln_tail(z, z.lt(0.0));
    let lower = ndtr(z).with_gradient_of(|| along_z(density(z)));
    let upper = select(z.gt(0.0), smaller, 1.0 - smaller).with_gradient_of(|| -lower);
    let ln_lower = ln_lower.with_gradient_of(|| along_z(reversed_hazard));
    Tails::new([lower, upper], [ln_lower, ln_upper.with_gradient_of(|| -along_z(hazard))])
}

/// `exp(-z^2 / 2) / (2 ndtr(-|z|))`
pub(super) fn divisor<R: Real>(z: Num<R>) -> Num<R> {
    inverse_erfcx(z.abs() * FRAC_1_SQRT_2)
}

/// `exp(-z^2 / 2) / sqrt(2 pi)`
fn density<R: Real>(z: Num<R>) -> Num<R> {
    exp_square(z, -0.5) * (1.0 / SQRT_TAU)
}

/// `ndtr(-|z|)`
fn smaller_tail<R: Real>(z: Num<R>) -> Num<R> {
    0.5 * exp_square(z, -0.5) / divisor(z)
}

/// The logarithm of the smaller or the larger tail, and the density over that tail.
fn ln_tail<R: Real>(z: Num<R>, of_smaller: Mask<R>) -> [Num<R>; 2] {
    let divisor = divisor(z);
    // The divisor overflows a little before the slope, which is |z| by then.
    let smaller = || {
        let slope = select(divisor.is_finite(), divisor * (2.0 / SQRT_TAU), z.abs());
        [divisor - 1.0, slope]
    };
    let larger = || {
        let rest = smaller_tail(z);
        [-rest, density(z) / (1.0 - rest)]
    };
    // One logarithm serves both.
    let [excess, slope] = branch(of_smaller, smaller, larger);
    let ln = excess.ln_1p();
    [select(of_smaller, (-0.5 * z).mul_add(z, -LN_2 - ln), ln), slope]
}
