//! The log gamma function.

use super::coefficients::{LGAMMA_FAR, LGAMMA_NEAR};
use super::{FAR, digamma, reflection::sine_over_pi};
use crate::real::{Num, Real, branch, select};
use crate::special::saddle::HALF_LN_TAU;

function!(Lgamma, lgamma(x));

/// `ln |Gamma(x)|`. It is +inf at the poles and at both infinities.
pub fn lgamma<R: Real>(x: Num<R>) -> Num<R> {
    let size = x.abs();
    let ln = size.ln();
    let positive = branch(size.lt(FAR), || near(size, ln), || far(size, ln));
    let reflected = || select(x.eq(x.round()), f64::INFINITY, -sine_over_pi(x).abs().ln() - (ln + positive));
    branch(x.lt(0.0), reflected, || positive).with_partials([x], || [digamma(x)])
}

/// With the roots at 1 and 2 factored out. Below 1, by lgamma(x) = lgamma(1 + x) - ln(x).
fn near<R: Real>(x: Num<R>, ln: Num<R>) -> Num<R> {
    let shift = x.lt(1.0);
    let u = select(shift, x, x - 1.0);
    (u * (u - 1.0)).mul_add(LGAMMA_NEAR.at(u), select(shift, -ln, 0.0))
}

/// Stirling's formula, DLMF 5.11.1, in a form that overflows only when the result does.
fn far<R: Real>(x: Num<R>, ln: Num<R>) -> Num<R> {
    let u = 1.0 / x;
    (x - 0.5).mul_add(ln - 1.0, u.mul_add(LGAMMA_FAR.at(u * u), HALF_LN_TAU - 0.5))
}
