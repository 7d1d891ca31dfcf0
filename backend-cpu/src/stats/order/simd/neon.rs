//! Eight 32-bit or four 64-bit keys, in a pair of NEON registers.

use std::arch::aarch64::*;
use std::{marker::PhantomData, ops::BitOr};

use bytemuck::cast;
pub(in crate::stats::order) use fearless_simd::Neon as Instructions;

use super::shuffles::Shuffles;
use crate::{InstructionSet, simd::Token, stats::key::Key};

pub(in crate::stats::order) fn instructions(set: InstructionSet) -> Option<Instructions> {
    if let Token::Neon(neon) = set.0 { Some(neon) } else { None }
}

/// Only [`Instructions`] make one, so holding one proves that they exist.
#[derive(Clone, Copy)]
pub(super) struct Vector<K>([int32x4_t; 2], PhantomData<K>);

/// All ones or zeros for each 32 bits of a vector, narrowed to one register.
#[derive(Clone, Copy)]
pub(super) struct Mask<K>(uint16x8_t, PhantomData<K>);

/// Calls intrinsics that touch no memory.
macro_rules! neon {
    ($body:expr) => {
        // SAFETY: a token, a vector or a mask is at hand, so the processor has NEON.
        unsafe { $body }
    };
}

static NARROW: Shuffles<256, 32> = Shuffles::new();
static WIDE: Shuffles<16, 32> = Shuffles::new();

impl<K: Key> Mask<K> {
    /// A bit for each lane that is set, plus 256 times their number. One horizontal sum gives both.
    #[inline(always)]
    fn summary(self) -> usize {
        let weights: [u16; 8] = if Vector::<K>::WIDE {
            [0x101, 0, 0x102, 0, 0x104, 0, 0x108, 0]
        } else {
            [0x101, 0x102, 0x104, 0x108, 0x110, 0x120, 0x140, 0x180]
        };
        neon!(vaddvq_u16(vandq_u16(self.0, cast(weights)))).into()
    }

    /// The number of lanes that are set.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.summary() >> 8
    }
}

impl<K> BitOr for Mask<K> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(neon!(vorrq_u16(self.0, other.0)), PhantomData)
    }
}

impl<K: Key> Vector<K> {
    pub const LEN: usize = 32 / size_of::<K>();
    const WIDE: bool = Self::LEN == 4;

    #[inline(always)]
    fn new(halves: [int32x4_t; 2]) -> Self {
        Self(halves, PhantomData)
    }

    #[inline(always)]
    pub fn splat(_: Instructions, key: K) -> Self {
        let half =
            neon!(if Self::WIDE { cast(vdupq_n_s64(key.into())) } else { vdupq_n_s32(key.into() as i32) });
        Self::new([half; 2])
    }

    /// # Safety
    /// [`LEN`](Self::LEN) keys must be readable.
    #[inline(always)]
    pub unsafe fn load(_: Instructions, from: *const K) -> Self {
        // SAFETY: passed on to the caller.
        Self::new(unsafe { [vld1q_s32(from.cast()), vld1q_s32(from.cast::<i32>().add(4))] })
    }

    /// # Safety
    /// [`LEN`](Self::LEN) keys must be writable.
    #[inline(always)]
    pub unsafe fn store(self, to: *mut K) {
        // SAFETY: passed on to the caller.
        unsafe {
            vst1q_s32(to.cast(), self.0[0]);
            vst1q_s32(to.cast::<i32>().add(4), self.0[1]);
        }
    }

    /// All ones in each lane of one half that is greater than `other`'s.
    #[inline(always)]
    fn half_greater(self, other: Self, half: usize) -> uint32x4_t {
        let (a, b) = (self.0[half], other.0[half]);
        neon!(if Self::WIDE { cast(vcgtq_s64(cast(a), cast(b))) } else { vcgtq_s32(a, b) })
    }

    /// The lanes that are greater than `other`'s.
    #[inline(always)]
    pub fn greater(self, other: Self) -> Mask<K> {
        let (low, high) = (self.half_greater(other, 0), self.half_greater(other, 1));
        Mask(neon!(vuzp1q_u16(cast(low), cast(high))), PhantomData)
    }

    /// The lanes that are clear in `mask`, then the others.
    #[inline(always)]
    pub fn clear_first(self, mask: Mask<K>) -> Self {
        let shuffle = if Self::WIDE { WIDE.0[mask.summary() & 15] } else { NARROW.0[mask.summary() & 255] };
        let ([low, high], bytes) = (cast(shuffle), uint8x16x2_t(cast(self.0[0]), cast(self.0[1])));
        Self::new(neon!([cast(vqtbl2q_u8(bytes, low)), cast(vqtbl2q_u8(bytes, high))]))
    }

    /// Each lane `i` takes lane `i ^ X`.
    #[inline(always)]
    pub fn swap_lanes<const X: usize>(self) -> Self {
        // The same in 32-bit words, where each bit is a swap of its own.
        let (words, [mut low, mut high]) = (if Self::WIDE { 2 * X } else { X }, self.0);
        if words & 1 != 0 {
            (low, high) = neon!((vrev64q_s32(low), vrev64q_s32(high)));
        }
        if words & 2 != 0 {
            (low, high) = neon!((vextq_s32::<2>(low, low), vextq_s32::<2>(high, high)));
        }
        Self::new(if words & 4 != 0 { [high, low] } else { [low, high] })
    }

    /// The lesser and the greater keys, but the other way round in each lane `i` with `i & DOWN` set.
    #[inline(always)]
    pub fn ordered<const DOWN: usize>(self, other: Self) -> [Self; 2] {
        let words = if Self::WIDE { 2 * DOWN } else { DOWN };
        let down: [u32; 4] = match words {
            1 => [0, !0, 0, !0],
            2 => [0, 0, !0, !0],
            _ => [0; 4],
        };
        let (mut first, mut second) = (self, other);
        for half in 0..2 {
            let (a, b) = (self.0[half], other.0[half]);
            let (swap, a, b) = neon!(if Self::WIDE {
                (veorq_u32(self.half_greater(other, half), cast(down)), a, b)
            } else {
                (cast(down), vminq_s32(a, b), vmaxq_s32(a, b))
            });
            (first.0[half], second.0[half]) = neon!((vbslq_s32(swap, b, a), vbslq_s32(swap, a, b)));
        }
        if words == 4 {
            std::mem::swap(&mut first.0[1], &mut second.0[1]);
        }
        [first, second]
    }

    /// Transposes the first [`LEN`](Self::LEN) vectors.
    #[inline(always)]
    pub fn transpose(v: &mut [Self]) {
        // The off-diagonal quarters swap in each square of 2, then of 4, then of 8 words.
        let half_len = Self::LEN / 2;
        for half in 0..2 {
            if !Self::WIDE {
                for i in [0, 2, 4, 6] {
                    let (a, b) = (v[i].0[half], v[i + 1].0[half]);
                    (v[i].0[half], v[i + 1].0[half]) = neon!((vtrn1q_s32(a, b), vtrn2q_s32(a, b)));
                }
            }
            for pair in 0..half_len {
                let (i, j) = if Self::WIDE {
                    (2 * pair, 2 * pair + 1)
                } else {
                    (pair + (pair & 2), pair + (pair & 2) + 2)
                };
                let (a, b) = (cast(v[i].0[half]), cast(v[j].0[half]));
                (v[i].0[half], v[j].0[half]) = neon!((cast(vtrn1q_s64(a, b)), cast(vtrn2q_s64(a, b))));
            }
        }
        for i in 0..half_len {
            (v[i].0[1], v[i + half_len].0[0]) = (v[i + half_len].0[0], v[i].0[1]);
        }
    }
}
