//! Signed integers whose order is that of the elements they stand for.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use ogive_core::{DType, Element};

use crate::InstructionSet;

/// `i32` or `i64`.
pub(super) trait Key:
    Element
    + Ord
    + Default
    + Into<i64>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    const MIN: Self;
    const MAX: Self;
    /// The float type of this width, and the bits of its infinity.
    const FLOAT: DType;
    const INFINITY: Self;
    fn truncate(value: i64) -> Self;
    /// Wraps.
    fn minus(self, other: Self) -> Self;
    /// All ones if negative, else 0.
    fn sign(self) -> Self;

    /// The key of the float with these bits, xor `flip`; any NaN gives `nan`.
    #[inline(always)]
    fn of_float(self, flip: Self, nan: Self) -> Self {
        let magnitude = self & Self::MAX;
        // Negation, unlike a flip of the bits, makes -0 tie with +0.
        if magnitude > Self::INFINITY { nan } else { (magnitude ^ self.sign()).minus(self.sign()) ^ flip }
    }
}

macro_rules! keys {
    ($($key:ty: $float:ty),*) => {$(
        impl Key for $key {
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;
            const FLOAT: DType = <$float>::DTYPE;
            const INFINITY: Self = <$float>::INFINITY.to_bits() as Self;
            #[inline(always)]
            fn truncate(value: i64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
            #[inline(always)]
            fn sign(self) -> Self {
                self >> (Self::BITS - 1)
            }
        }
    )*};
}
keys!(i32: f32, i64: f64);

/// Turns elements into keys and back. Elements come and go as the bits of the type `work`.
#[derive(Clone, Copy)]
pub(super) struct Codec<K> {
    pub work: DType,
    /// Reverses the order, or moves unsigned integers into the signed range.
    pub flip: K,
    pub set: InstructionSet,
}

impl<K: Key> Codec<K> {
    pub fn new(dtype: DType, descending: bool, set: InstructionSet) -> Self {
        let flip = if matches!(dtype, DType::U32 | DType::U64) { K::MIN } else { K::default() };
        let work = if dtype.is_float() { K::FLOAT } else { K::DTYPE };
        Self { work, flip: if descending { !flip } else { flip }, set }
    }

    /// The key of every NaN, if the type has any.
    #[inline(always)]
    pub fn nan(&self) -> Option<K> {
        (self.work == K::FLOAT).then_some(K::MAX ^ self.flip)
    }

    #[inline(always)]
    pub fn key(&self, bits: K) -> K {
        self.nan().map_or(bits ^ self.flip, |nan| bits.of_float(self.flip, nan))
    }

    #[inline(never)]
    pub fn encode(&self, bits: &[K], keys: &mut [K]) {
        let (flip, nan) = (self.flip, self.nan());
        vectorized!(self.set, _ => match nan {
            Some(nan) => for (key, bits) in keys.iter_mut().zip(bits) {
                *key = bits.of_float(flip, nan);
            },
            None => for (key, &bits) in keys.iter_mut().zip(bits) {
                *key = bits ^ flip;
            },
        });
    }

    /// Turns keys back into elements.
    #[inline(never)]
    pub fn decode(&self, keys: &mut [K]) {
        let (flip, float) = (self.flip, self.nan().is_some());
        vectorized!(self.set, _ => for key in keys {
            let plain = *key ^ flip;
            *key = if float { (plain ^ plain.sign()).minus(plain.sign()) | (plain & K::MIN) } else { plain };
        });
    }
}

/// How many keys are below `key`, and how many equal it.
#[inline(never)]
pub(super) fn tally<K: Key>(set: InstructionSet, keys: &[K], key: K) -> [usize; 2] {
    let mut totals = [0; 2];
    vectorized!(set, _ => for chunk in keys.chunks(1 << 30) {
        // Counters as wide as the keys need no shuffles.
        let (mut below, mut equal) = (K::default(), K::default());
        for &other in chunk {
            below = below.minus(K::truncate(-i64::from(other < key)));
            equal = equal.minus(K::truncate(-i64::from(other == key)));
        }
        totals = [totals[0] + below.into() as usize, totals[1] + equal.into() as usize];
    });
    totals
}

/// The least and the greatest key.
#[inline(never)]
pub(super) fn bounds<K: Key>(set: InstructionSet, keys: &[K]) -> [K; 2] {
    vectorized!(set, _ => {
        let (mut low, mut high) = (K::MAX, K::MIN);
        for &key in keys {
            (low, high) = (low.min(key), high.max(key));
        }
        [low, high]
    })
}
