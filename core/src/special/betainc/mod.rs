//! The regularised incomplete beta function `I_x(a, b)`.

mod inverse;
mod lower;
mod methods;

pub(crate) use inverse::inverse_incomplete_beta;
pub use inverse::{Betaincinv, betaincinv};

use super::Tails;
use super::incomplete::TailWithDensity;
use crate::real::{Num, Real, select};
use lower::Lower;

function!(Betainc, betainc(a, b, x));
function!(Betaincc, betaincc(a, b, x));
function!(LogBetainc, log_betainc(a, b, x));
function!(LogBetaincc, log_betaincc(a, b, x));

/// The regularised incomplete beta function `I_x(a, b)`, for `a, b >= 0` and `x` in `[0, 1]`.
pub fn betainc<R: Real>(a: Num<R>, b: Num<R>, x: Num<R>) -> Num<R> {
    incomplete_beta(a, b, x, 1.0 - x).lower
}

/// `1 - betainc(a, b, x)`, accurate where it is small.
pub fn betaincc<R: Real>(a: Num<R>, b: Num<R>, x: Num<R>) -> Num<R> {
    incomplete_beta(a, b, x, 1.0 - x).upper
}

/// The logarithm of [`betainc`], right even where that underflows or rounds to 1.
pub fn log_betainc<R: Real>(a: Num<R>, b: Num<R>, x: Num<R>) -> Num<R> {
    incomplete_beta(a, b, x, 1.0 - x).ln_lower
}

/// The logarithm of [`betaincc`], right even where that underflows or rounds to 1.
pub fn log_betaincc<R: Real>(a: Num<R>, b: Num<R>, x: Num<R>) -> Num<R> {
    incomplete_beta(a, b, x, 1.0 - x).ln_upper
}

/// Both tails at `x` of the beta distribution with shapes `a` and `b`.
///
/// The smaller of `x` and `one_minus_x` gives the point and the gradient. The other may be off by a rounding.
pub(crate) fn incomplete_beta<R: Real>(a: Num<R>, b: Num<R>, x: Num<R>, one_minus_x: Num<R>) -> Tails<R> {
    let y = one_minus_x;
    let (lower, is_upper) = Lower::of(a, b, [x, y].map(Num::detach));
    let is_inside = a.min(b).ge(0.0) & (a + b).gt(0.0) & a.max(b).le(x.max_finite()) & x.gt(0.0) & y.gt(0.0);
    let inside = || lower.tail().with_density(lower.x * lower.y);
    let edge = || {
        let has_limit = (a + b).gt(0.0) & a.min(b).is_finite();
        let valid = a.ge(0.0) & b.ge(0.0) & x.ge(0.0) & y.ge(0.0) & has_limit;
        let density = select(lower.a.eq(1.0), lower.b, f64::INFINITY);
        let density = select(lower.x.eq(0.0) & lower.a.le(1.0), density, 0.0);
        TailWithDensity::empty(valid, density, x.lit(f64::INFINITY))
    };
    TailWithDensity::branch(is_inside, inside, edge).tails(is_upper, select(x.le(y), x, -y))
}
