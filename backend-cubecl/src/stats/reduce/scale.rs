//! Powers of two that keep sums in range. They go by bits, since a compiler may assume that all numbers are finite.
//!
//! A *unit* is the biased exponent of the power of two that a value is counted in.

use ogive_core::{DType, Num};

use crate::code::{Float, Int};

/// The biased exponent of 1.
pub(super) fn bias(dtype: DType) -> usize {
    if dtype == DType::F64 { 1023 } else { 127 }
}

/// The biased exponent: 0 for zero and subnormals, and above twice the bias for infinity and NaN.
pub(super) fn exponent(value: Float) -> Int {
    (value.0.bits() >> value.0.format().fraction).cast(DType::U32) & (2 * bias(value.0.dtype()) + 1)
}

/// A value counted in the unit `from`, now in the unit `to`.
pub(super) fn convert(value: Float, from: Int, to: Int) -> Float {
    let (bias, format) = (bias(value.0.dtype()), value.0.format());
    // The outermost exponents stand for their neighbours, whose reciprocals are normal too.
    let [from, to] = [from, to].map(|unit| unit.max(1).min(2 * bias - 1));
    value * Num(value.0.with_bits(((from + bias).max(to) - to).cast(format.bits) << format.fraction))
}
