//! The rounding error of a product, for shader languages, where `fma` may round twice.
//!
//! No probe could make `fma` safe to use there: a driver may fuse it in one place and split it in the next.

use ogive_core::Num;
use ogive_core::real::select;

use super::float::{Float, Format};
use super::int::Int;

/// `a * b - rounded`, by Dekker's method: products of halves are exact, fused or not.
pub(super) fn error(a: Float, b: Float, rounded: Float) -> Float {
    // Moved towards each other, the factors have no half that overflows or is flushed to zero.
    let (ordered, scale) = (a.abs().lt(b.abs()), a.by_precision(2_f64.powi(64), 2_f64.powi(32)));
    let [a_high, a_low] = halves(select(ordered, a, b) * scale);
    let [b_high, b_low] = halves(select(ordered, b, a) * scale.recip());
    let terms = [(a_high, b_high), (a_high, b_low), (a_low, b_high), (a_low, b_low)];
    let error = terms.into_iter().fold(-rounded, |sum, (a, b)| a.mul_add(b, sum));
    // Below this the error underflows, and flushed terms would leave something larger in its place.
    select(rounded.abs().lt(2.0 * a.min_positive() / a.epsilon()), 0.0, error)
}

fn halves(x: Float) -> [Float; 2] {
    let Format { bits, fraction, .. } = x.0.format();
    let dropped = fraction / 2 + 1;
    let high =
        Num(x.0.with_bits((x.0.bits() + Int::constant(bits, 1 << (dropped - 1))) >> dropped << dropped));
    [high, x - high]
}
