//! The regularised incomplete gamma functions `P(a, x)` and `Q(a, x)`.

mod inverse;
mod methods;

pub(crate) use inverse::inverse_incomplete_gamma;
pub use inverse::{Gammaincinv, gammaincinv};

use std::f64::consts::TAU;

use super::Tails;
use super::incomplete::{Tail, TailWithDensity, remainder};
use super::saddle::Deviance;
use crate::real::{Mask, Num, Real, select};

function!(Gammainc, gammainc(a, x));
function!(Gammaincc, gammaincc(a, x));
function!(LogGammainc, log_gammainc(a, x));
function!(LogGammaincc, log_gammaincc(a, x));

/// The regularised lower incomplete gamma function `P(a, x)`, for `a, x >= 0`.
pub fn gammainc<R: Real>(a: Num<R>, x: Num<R>) -> Num<R> {
    incomplete_gamma(a, x).lower
}

/// `1 - gammainc(a, x)`, accurate where it is small.
pub fn gammaincc<R: Real>(a: Num<R>, x: Num<R>) -> Num<R> {
    incomplete_gamma(a, x).upper
}

/// The logarithm of [`gammainc`], right even where that underflows or rounds to 1.
pub fn log_gammainc<R: Real>(a: Num<R>, x: Num<R>) -> Num<R> {
    incomplete_gamma(a, x).ln_lower
}

/// The logarithm of [`gammaincc`], right even where that underflows or rounds to 1.
pub fn log_gammaincc<R: Real>(a: Num<R>, x: Num<R>) -> Num<R> {
    incomplete_gamma(a, x).ln_upper
}

/// Both tails at `x` of the gamma distribution with shape `a` and rate 1.
pub(crate) fn incomplete_gamma<R: Real>(a: Num<R>, x: Num<R>) -> Tails<R> {
    let (is_upper, fixed) = (is_upper(a, x), x.detach());
    let inside = || tail(a, fixed).with_density(fixed);
    let edge = || {
        let valid = a.ge(0.0) & x.ge(0.0) & !a.eq(x);
        let density = select(x.eq(0.0) & a.le(1.0), select(a.eq(1.0), 1.0, f64::INFINITY), 0.0);
        TailWithDensity::empty(valid, density, select(is_upper, 1.0, f64::INFINITY))
    };
    let is_inside = a.ge(0.0) & x.gt(0.0) & a.max(x).le(x.max_finite());
    TailWithDensity::branch(is_inside, inside, edge).tails(is_upper, x)
}

/// Whether the upper tail is the one computed. Short of here it is large enough to come from a subtraction.
fn is_upper<R: Real>(a: Num<R>, x: Num<R>) -> Mask<R> {
    (x - a.max(0.5)).gt(1.0)
}

/// The map of the domain, for a finite `a >= 0` and a finite constant `x > 0`.
fn tail<R: Real>(a: Num<R>, x: Num<R>) -> Tail<R> {
    let (is_upper, is_small) = (is_upper(a, x), a.lt(1.0));
    let by_saddle_point = || {
        // Gamma(a) = Gamma(a + 1) / a keeps a small shape out of the exponent.
        let raised = select(is_small, a + 1.0, a);
        let deviance = deviance(raised, x);
        let uniform = || methods::uniform(a, x, deviance, is_upper);
        let convergent = || {
            let (height, divisor) =
                (raised.sqrt() * select(is_small, a, 1.0), select(is_small, x, 1.0) * TAU.sqrt());
            let exponent = -(deviance + remainder(raised));
            Tail::quotient(height, exponent, methods::hazard(a, x, is_upper), divisor)
        };
        Tail::branch(methods::suits_uniform(a, deviance), uniform, convergent)
    };
    Tail::branch(is_small & !is_upper, || methods::small_shape(a, x), by_saddle_point)
}

/// `a ln(a / x) + x - a`. The largest shapes are scaled down, as a GPU may flush their reciprocals to 0.
fn deviance<R: Real>(a: Num<R>, x: Num<R>) -> Num<R> {
    let is_largest = a.gt(0.125 * a.max_finite());
    let scale = select(is_largest, 0.125, 1.0);
    let ln_mean = || x.ln() + select(is_largest, 0.125_f64.ln(), 0.0);
    Deviance::with_gap(a * scale, x * scale, (x - a) * scale, ln_mean).value * select(is_largest, 8.0, 1.0)
}
