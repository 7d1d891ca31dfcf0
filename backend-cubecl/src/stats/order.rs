//! Unsigned keys that put elements in order, whatever a device does with NaNs and subnormals.

use cubecl::prelude::*;
use ogive_core::DType;

use super::types::{E, K, Types, elem, is_float};

/// How elements become keys, on the host.
#[derive(Clone, Copy, Debug)]
pub(super) struct Keying {
    pub types: Types,
    /// The type whose bits make the key.
    format: DType,
    descending: bool,
    nan_first: bool,
}

impl Keying {
    /// NaN counts as the largest.
    pub fn new(types: Types, dtype: DType, descending: bool) -> Self {
        let format = if types.element.is_float() { DType::F32 } else { dtype };
        Self { types, format, descending, nan_first: descending }
    }

    pub fn nan_first(self) -> Self {
        Self { nan_first: true, ..self }
    }

    /// The bits in which keys differ, in whole bytes.
    pub fn bits(self) -> std::ops::Range<usize> {
        let widened = self.types.element.is_float();
        (if widened { 8 } else { 0 })..8 * self.format.size()
    }

    pub fn arg(self) -> OrderLaunch {
        use DType::*;
        let bits = self.bits();
        let ones = (u64::MAX >> (64 - bits.len())) << bits.start;
        let sign = if matches!(self.format, U8 | U16 | U32 | U64) { 0 } else { 1 << (bits.end - 1) };
        let infinity = match self.format {
            F16 => half::f16::INFINITY.to_bits().into(),
            BF16 => half::bf16::INFINITY.to_bits().into(),
            F32 => f32::INFINITY.to_bits().into(),
            F64 => f64::INFINITY.to_bits(),
            _ => ones,
        };
        let key = |on: bool, bits: u64| InputScalar::new(if on { bits } else { 0 }, elem(self.types.key));
        OrderLaunch::new(
            key(true, sign),
            key(self.format.is_float(), sign),
            key(true, infinity),
            key(self.descending, ones),
            key(!self.nan_first, ones),
            bits.start,
            bits.end,
        )
    }
}

/// How elements become keys, on the device. It is all data, so that one kernel serves many types.
#[derive(CubeType, CubeLaunch)]
pub(super) struct Order {
    sign: InputScalar,
    /// The sign bit of a float, and 0 for an integer.
    float_sign: InputScalar,
    /// The largest magnitude that is a number.
    infinity: InputScalar,
    flip: InputScalar,
    nan_key: InputScalar,
    pub low_bit: usize,
    pub end_bit: usize,
}

#[cube]
impl Order {
    pub fn key(&self, element: E) -> K {
        let bits = to_bits(element);
        let sign = self.sign.get::<K>();
        let magnitude = bits & !sign;
        let negative = (bits & self.float_sign.get::<K>()) != K::cast_from(0u32);
        // Both zeros land on `sign`.
        let key = select(negative, sign - magnitude, bits ^ sign) ^ self.flip.get::<K>();
        select(magnitude > self.infinity.get::<K>(), self.nan_key.get::<K>(), key)
    }

    pub fn is_nan(&self, key: K) -> bool {
        key == self.nan_key.get::<K>() && self.float_sign.get::<K>() != K::cast_from(0u32)
    }

    /// An element that has this key.
    pub fn element(&self, key: K) -> E {
        let sign = self.sign.get::<K>();
        let rising = key ^ self.flip.get::<K>();
        let bits = select(rising < self.float_sign.get::<K>(), sign | (sign - rising), rising ^ sign);
        from_bits(select(self.is_nan(key), sign - K::cast_from(1u32), bits))
    }
}

#[cube]
fn to_bits(element: E) -> K {
    if is_float::<E>() { K::reinterpret(f32::cast_from(element)) } else { K::cast_from(element) }
}

#[cube]
fn from_bits(bits: K) -> E {
    if is_float::<E>() { E::cast_from(f32::reinterpret(bits)) } else { E::cast_from(bits) }
}

/// The bits of `key` from `shift` up that `mask` keeps.
#[cube]
pub(super) fn digit(key: K, shift: usize, #[comptime] mask: u32) -> usize {
    (u32::cast_from(key >> K::cast_from(shift)) & mask) as usize
}
