//! The first derivative of lgamma.

use std::f64::consts::PI;

use super::coefficients::{DIGAMMA_FAR, DIGAMMA_NEAR, DIGAMMA_ROOT};
use super::reflection::{cosine_over_pi, sine_over_pi};
use super::{FAR, trigamma};
use crate::real::{Num, Real, branch, select};

function!(Digamma, digamma(x));

/// The derivative of [`lgamma`](super::lgamma). It is -inf at +0, +inf at -0, and NaN at the negative integers.
pub fn digamma<R: Real>(x: Num<R>) -> Num<R> {
    let negative = x.lt(0.0);
    let t = select(negative, 1.0 - x, x);
    let positive = branch(t.lt(FAR), || near(t), || far(t));
    // DLMF 5.5.4
    let reflected = || select(x.eq(x.round()), f64::NAN, positive - PI * cosine_over_pi(x) / sine_over_pi(x));
    branch(negative, reflected, || positive).with_partials([x], || [trigamma(x)])
}

/// With the root at 1.46 factored out. Below 1, by digamma(x) = digamma(1 + x) - 1/x.
fn near<R: Real>(x: Num<R>) -> Num<R> {
    let (shift, root) = (x.lt(1.0), DIGAMMA_ROOT.coefficients(x));
    let u = select(shift, x, x - 1.0);
    ((u - root[0]) - root[1]).mul_add(DIGAMMA_NEAR.at(u), select(shift, -1.0 / x, 0.0))
}

/// `ln(x) - 1 / (2 x) + P(1 / x^2) / x^2`, DLMF 5.11.2.
fn far<R: Real>(x: Num<R>) -> Num<R> {
    let u = 1.0 / x;
    u.mul_add(u.mul_add(DIGAMMA_FAR.at(u * u), -0.5), x.ln())
}
