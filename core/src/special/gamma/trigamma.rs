//! The second derivative of lgamma.

use super::{coefficients::TRIGAMMA, reflection::sine_over_pi};
use crate::real::{Num, Real, branch, select};
use crate::special::zeta::tetragamma;

function!(Trigamma, trigamma(x));

/// The derivative of [`digamma`](super::digamma). It is +inf at the poles.
pub fn trigamma<R: Real>(x: Num<R>) -> Num<R> {
    let negative = x.lt(0.0);
    let t = select(negative, 1.0 - x, x);
    // Below 1, by trigamma(t) = trigamma(1 + t) + 1/t^2.
    let shift = t.lt(1.0);
    let (u, pole) = (1.0 / select(shift, t + 1.0, t), select(shift, 1.0 / t, 0.0));
    let positive = pole.mul_add(pole, (u * u).mul_add(u.mul_add(TRIGAMMA.at(u), 0.5), u));
    // DLMF 5.15.6
    let reflected = || {
        let cosecant = 1.0 / sine_over_pi(x);
        cosecant.mul_add(cosecant, -positive)
    };
    branch(negative, reflected, || positive).with_partials([x], || [tetragamma(x)])
}

/// `trigamma(x) - 1 / x`, for `x > 0`.
pub(crate) fn trigamma_excess<R: Real>(x: Num<R>) -> Num<R> {
    let u = 1.0 / x;
    branch(x.ge(1.0), || u * u * u.mul_add(TRIGAMMA.at(u), 0.5), || trigamma(x) - u)
}
