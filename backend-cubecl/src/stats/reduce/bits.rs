//! Exponents, scaling and order of accumulators, by their bits, since a compiler may assume that all are finite.
//!
//! A *unit* is the biased exponent of the power of two that a value is counted in.

use cubecl::prelude::*;

use super::team::Member;
use crate::stats::types::{A, K, is_float};
use crate::stats::{UNITS, unit};

#[cube]
fn is_f64() -> comptime_type!(bool) {
    intrinsic!(|scope| A::elem_type(scope).size() == 8)
}

/// The biased exponent of 1.
#[cube]
pub(super) fn bias() -> u32 {
    if is_f64() { 1023u32.runtime() } else { 127u32.runtime() }
}

#[cube]
fn mantissa_bits() -> K {
    if is_f64() { K::cast_from(52u32) } else { K::cast_from(23u32) }
}

/// The biased exponent: 0 for zero and subnormals, and above twice the bias for infinity and NaN.
#[cube]
pub(super) fn exponent(value: A) -> u32 {
    u32::cast_from(K::reinterpret(value) >> mantissa_bits()) & (2 * bias() + 1)
}

/// A value counted in the unit `from`, now in the unit `to`. Integers have only one.
#[cube]
pub(super) fn convert(value: A, from: u32, to: u32) -> A {
    if is_float::<A>() {
        // The outermost exponents stand for their neighbours, whose reciprocals are normal too.
        let top = 2 * bias() - 1;
        let (from, to) = (bias() + min(max(from, 1), top), min(max(to, 1), top));
        value * A::reinterpret(K::cast_from(max(from, to) - to) << mantissa_bits())
    } else {
        value
    }
}

/// `value`, hidden from a compiler that would reassociate it. `zero` is 0, but is known only at run time.
#[cube]
pub(super) fn guard(value: A, zero: u32) -> A {
    A::reinterpret(K::reinterpret(value) ^ K::cast_from(zero))
}

/// `zero` is as for the guard, and keeps this from being a constant, which WGSL refuses.
#[cube]
pub(super) fn nan(zero: u32) -> A {
    A::reinterpret(!K::cast_from(zero) >> K::cast_from(1u32))
}

/// The largest finite number of the sign of `infinity`.
#[cube]
pub(super) fn saturated(infinity: A, zero: u32) -> A {
    A::reinterpret(K::reinterpret(guard(infinity, zero)) - K::cast_from(1u32))
}

/// The larger, or NaN if either is.
#[cube]
pub(super) fn larger(a: A, b: A) -> A {
    select(rank(a) < rank(b), b, a)
}

#[cube]
fn rank(value: A) -> K {
    let (bits, one) = (K::reinterpret(value), K::cast_from(1u32));
    let (magnitude, middle) = (bits << one >> one, !K::cast_from(0u32) >> one);
    let infinity = K::cast_from(2 * bias() + 1) << mantissa_bits();
    select(bits != magnitude && magnitude <= infinity, middle - magnitude, middle + magnitude)
}

/// The largest `value` among the lanes of a team. It has two barriers.
#[cube]
pub(super) fn team_max(member: &Member, value: u32) -> u32 {
    let largest = Shared::<[Atomic<u32>]>::new_slice(UNITS);
    largest[unit()].store(value);
    sync_cube();
    let leader = member.unit_of(0usize);
    if value > largest[leader].load() {
        largest[leader].fetch_max(value);
    }
    sync_cube();
    largest[leader].load()
}
