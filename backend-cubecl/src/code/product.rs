//! The rounding error of a product, for shader languages, where `fma` may round twice.
//!
//! No probe could make `fma` safe to use there: a driver may fuse it in one place and split it in the next.

use ogive_core::real::select;
use ogive_core::{Num, Real};

/// `a * b - rounded`, by Dekker's method: products of halves are exact, fused or not.
pub(super) fn error<R: Real>(
    [a, b]: [Num<R>; 2],
    rounded: Num<R>,
    halves: impl Fn(Num<R>) -> [Num<R>; 2],
) -> Num<R> {
    // Moved towards each other, the factors have no half that overflows or is flushed to zero.
    let (ordered, scale) = (a.abs().lt(b.abs()), a.by_precision(2_f64.powi(64), 2_f64.powi(32)));
    let [a_high, a_low] = halves(select(ordered, a, b) * scale);
    let [b_high, b_low] = halves(select(ordered, b, a) * scale.recip());
    let terms = [(a_high, b_high), (a_high, b_low), (a_low, b_high), (a_low, b_low)];
    let error = terms.into_iter().fold(-rounded, |sum, (a, b)| a.mul_add(b, sum));
    // Below this the error underflows, and flushed terms would leave something larger in its place.
    select(rounded.abs().lt(2.0 * a.min_positive() / a.epsilon()), 0.0, error)
}
