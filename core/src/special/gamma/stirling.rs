//! What Stirling's formula leaves of lgamma. Differences of lgamma cancel; those of this remainder do not.

use super::coefficients::{STIRLING_REMAINDER, STIRLING_SLOPE, TRIGAMMA};
use crate::real::{Num, Real, branch, select};

/// The remainder `d(x) = lgamma(x) - (x - 1/2) ln(x) + x - ln(2 pi) / 2` and its slope, for `x > 0`.
pub(crate) struct Stirling<R> {
    /// `d(x)`, which is near `1 / (12 x)` for large x. It carries its gradient.
    pub remainder: Num<R>,
    /// `d'(x) = digamma(x) - ln(x) + 1 / (2 x)`
    pub slope: Num<R>,
    /// `d'(x) + 1 / (2 x)`, which has no pole at 0.
    pub regular_slope: Num<R>,
}

impl<R: Real> Stirling<R> {
    pub fn at(argument: Num<R>) -> Self {
        let x = argument.detach();
        let shift = x.lt(1.0);
        let u = 1.0 / select(shift, x + 1.0, x);
        let (remainder, slope) = (remainder_in(u), slope_in(u));
        // From x + 1 down to x, by the recurrence of Gamma.
        let shifted = || {
            let inverse = 1.0 / x;
            let ln = branch(inverse.is_finite(), || inverse.ln_1p(), || -x.ln());
            let ln = ln.with_curvature([x], || [-u * inverse]);
            let regular = u.mul_add(-0.5, slope + ln);
            [remainder + (x + 0.5).mul_add(ln, -1.0), inverse.mul_add(-0.5, regular), regular]
        };
        let [remainder, slope, regular_slope] =
            branch(shift, shifted, || [remainder, slope, u.mul_add(0.5, slope)]);
        Self { remainder: remainder.with_partials([argument], || [slope]), slope, regular_slope }
    }

    /// The remainder alone, with no gradient, for `x >= 1`.
    pub fn remainder_from_one(x: Num<R>) -> Num<R> {
        remainder_in(1.0 / x.detach())
    }

    /// Its slope, likewise.
    pub fn slope_from_one(x: Num<R>) -> Num<R> {
        let u = 1.0 / x.detach();
        slope_in(u).with_curvature([x], || [u * u * u * TRIGAMMA.at(u)])
    }
}

/// The remainder at `x = 1 / u`.
fn remainder_in<R: Real>(u: Num<R>) -> Num<R> {
    u * STIRLING_REMAINDER.at(u)
}

/// The remainder's slope in `x`, at `x = 1 / u`.
fn slope_in<R: Real>(u: Num<R>) -> Num<R> {
    u * u * STIRLING_SLOPE.at(u)
}
