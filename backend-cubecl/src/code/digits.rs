//! The digits of an integer that was loaded as a float, for a program that compares and subtracts counts exactly.

use ogive_core::ir::DIGITS;
use ogive_core::{DType, Num};

use super::float::{Float, Origin, Recorded};
use super::int::Int;
use super::ir::{Opcode, Value};
use super::record::{self, emit};

/// The [`DIGITS`] of the integer that `count` was converted from. A float is its own highest digit.
pub(crate) fn digits(count: Float) -> [Float; DIGITS.len()] {
    let (value, zero) = (count.0.value, count.lit(0.0));
    let source = record::with(|recording| recording.integers.get(&value.id).copied());
    let Some(integer) = source else { return [count, zero, zero] };
    let is_wide = integer.dtype.is_some_and(|dtype| dtype.size() == 8);
    let (unsigned, all) = if is_wide { (DType::U64, u64::MAX) } else { (DType::U32, u32::MAX.into()) };
    let integer = Value { fixed: value.fixed, ..integer };
    let bits = if integer.dtype == Some(unsigned) {
        integer
    } else {
        emit(Opcode::Bitcast, Some(unsigned), &[integer])
    };
    DIGITS.map(|mask| match mask & all {
        0 => zero,
        mask => {
            let digit = Int(bits) & Int::constant(unsigned, mask);
            Num(Recorded::new(emit(Opcode::Cast, value.dtype, &[digit.0]), Origin::Opaque))
        }
    })
}
