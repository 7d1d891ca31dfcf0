//! Unsigned keys that put elements in order, whatever a device does with NaNs and subnormals.

use ogive_core::DType;

use super::stored_as;
use crate::Gpu;
use crate::code::{Flag, Int, word, words};
use crate::kernel::Arguments;

/// How elements become keys, on the host.
#[derive(Clone, Copy, Debug)]
pub(super) struct Keying {
    /// The type that kernels read elements as.
    pub element: DType,
    /// The type whose bits make the key.
    format: DType,
    descending: bool,
    nan_first: bool,
}

impl Keying {
    /// NaN counts as the largest.
    pub fn new(gpu: &Gpu, dtype: DType, descending: bool) -> Self {
        let element = stored_as(gpu, dtype);
        let format = if element.is_float() { DType::F32 } else { dtype };
        Self { element, format, descending, nan_first: descending }
    }

    pub fn nan_first(self) -> Self {
        Self { nan_first: true, ..self }
    }

    /// The bits in which keys differ, in whole bytes.
    pub fn bits(self) -> std::ops::Range<usize> {
        let widened = self.element.is_float();
        (if widened { 8 } else { 0 })..8 * self.format.size()
    }

    /// The type of a key, and of an element's bits.
    pub fn key(self) -> DType {
        if self.element.size() == 8 { DType::U64 } else { DType::U32 }
    }

    /// Adds the words that [`Order::next`] takes, and gives the type of a key.
    pub fn pass(self, arguments: &mut Arguments) -> DType {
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
        let only_if = |on: bool, bits: u64| if on { bits } else { 0 };
        let masks = [
            sign,
            only_if(self.format.is_float(), sign),
            infinity,
            only_if(self.descending, ones),
            only_if(!self.nan_first, ones),
        ];
        let words = |mask: u64| [mask as u32, (mask >> 32) as u32].into_iter().take(self.key().size() / 4);
        arguments.bits(masks.into_iter().flat_map(words));
        self.key()
    }
}

/// How elements become keys, on the device. It is all data, so that one kernel serves many types.
pub(super) struct Order {
    sign: Int,
    /// The sign bit of a float, and 0 for an integer.
    float_sign: Int,
    /// The largest magnitude that is a number.
    infinity: Int,
    flip: Int,
    nan_key: Int,
}

impl Order {
    /// Takes the kernel's next words, for keys of this type.
    pub fn next(key: DType) -> Self {
        let [sign, float_sign, infinity, flip, nan_key] =
            [(); 5].map(|()| if key == DType::U64 { Int::from_halves(words()) } else { word() });
        Self { sign, float_sign, infinity, flip, nan_key }
    }

    /// The key of the element with these bits.
    pub fn key(&self, bits: Int) -> Int {
        let magnitude = bits & !self.sign;
        // Both zeros land on `sign`.
        let key = (bits & self.float_sign).eq(0).select(bits ^ self.sign, self.sign - magnitude) ^ self.flip;
        self.infinity.lt(magnitude).select(self.nan_key, key)
    }

    pub fn is_nan(&self, key: Int) -> Flag {
        key.eq(self.nan_key) & !self.float_sign.eq(0)
    }

    /// The bits of an element that has this key.
    pub fn element(&self, key: Int) -> Int {
        let rising = key ^ self.flip;
        let bits = rising.lt(self.float_sign).select(self.sign | (self.sign - rising), rising ^ self.sign);
        self.is_nan(key).select(self.sign - 1, bits)
    }
}

/// So many `bits` of `key`, from `shift` up.
pub(super) fn digit(key: Int, shift: Int, bits: usize) -> Int {
    (key >> shift).cast(DType::U32) & ((1 << bits) - 1)
}
