//! The error function and its complements.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::coefficients::ERF_NEAR;
use super::scaled::{excess, exp_square, inverse_erfcx};
use crate::real::{Num, Real, branch, select};

function!(Erf, erf(x));
function!(Erfc, erfc(x));
function!(Erfcx, erfcx(x));

/// The error function.
pub fn erf<R: Real>(x: Num<R>) -> Num<R> {
    let near = || x.mul_add(ERF_NEAR.at(x * x), x);
    let far = || (1.0 - tail(x)).copysign(x);
    branch(x.abs().lt(1.0), near, far).with_partials([x], || [erf_slope(x)])
}

/// `1 - erf(x)`, accurate where it is small.
pub fn erfc<R: Real>(x: Num<R>) -> Num<R> {
    let tail = tail(x);
    select(x.lt(0.0), 2.0 - tail, tail).with_partials([x], || [-erf_slope(x)])
}

/// `exp(x^2) erfc(x)`, which falls like `1 / (sqrt(pi) x)`.
pub fn erfcx<R: Real>(x: Num<R>) -> Num<R> {
    let (size, negative) = (x.abs(), x.lt(0.0));
    let right = 1.0 / inverse_erfcx(size);
    let value = branch(negative, || exp_square(x, 1.0).mul_add(2.0, -right), || right);
    // DLMF 7.10.2. On the right its terms would cancel.
    value.with_partials([x], || {
        [select(negative, (2.0 * x).mul_add(value, -FRAC_2_SQRT_PI), -FRAC_2_SQRT_PI * excess(size) * right)]
    })
}

/// `erfc(|x|)`
fn tail<R: Real>(x: Num<R>) -> Num<R> {
    exp_square(x, -1.0) / inverse_erfcx(x.abs())
}

/// `erf'(x) = 2 exp(-x^2) / sqrt(pi)`
fn erf_slope<R: Real>(x: Num<R>) -> Num<R> {
    FRAC_2_SQRT_PI * exp_square(x, -1.0)
}
