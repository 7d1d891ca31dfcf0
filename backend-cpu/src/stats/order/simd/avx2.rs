//! Eight 32-bit or four 64-bit keys, in an AVX2 register.

use std::arch::x86_64::*;
use std::{marker::PhantomData, ops::BitOr};

pub(in crate::stats::order) use fearless_simd::Avx2 as Instructions;

use super::shuffles::Shuffles;
use crate::{InstructionSet, stats::key::Key};

pub(in crate::stats::order) fn instructions(set: InstructionSet) -> Option<Instructions> {
    set.avx2()
}

/// Only [`Instructions`] make one, so holding one proves that they exist.
#[derive(Clone, Copy)]
pub(super) struct Vector<K>(__m256i, PhantomData<K>);

/// A bit for each lane.
#[derive(Clone, Copy)]
pub(super) struct Mask(usize);

/// Calls intrinsics that touch no memory.
macro_rules! avx2 {
    ($body:expr) => {
        // SAFETY: a token or a vector is at hand, so the processor has AVX2.
        unsafe { $body }
    };
}

static NARROW: Shuffles<256, 8> = Shuffles::new();
static WIDE: Shuffles<16, 8> = Shuffles::new();

impl Mask {
    /// The number of lanes that are set.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }
}

impl BitOr for Mask {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl<K: Key> Vector<K> {
    pub const LEN: usize = 32 / size_of::<K>();
    const WIDE: bool = Self::LEN == 4;

    #[inline(always)]
    fn new(bits: __m256i) -> Self {
        Self(bits, PhantomData)
    }

    #[inline(always)]
    pub fn splat(_: Instructions, key: K) -> Self {
        Self::new(avx2!(if Self::WIDE {
            _mm256_set1_epi64x(key.into())
        } else {
            _mm256_set1_epi32(key.into() as i32)
        }))
    }

    /// # Safety
    /// [`LEN`](Self::LEN) keys must be readable.
    #[inline(always)]
    pub unsafe fn load(_: Instructions, from: *const K) -> Self {
        // SAFETY: passed on to the caller.
        Self::new(unsafe { from.cast::<Unaligned>().read().0 })
    }

    /// # Safety
    /// [`LEN`](Self::LEN) keys must be writable.
    #[inline(always)]
    pub unsafe fn store(self, to: *mut K) {
        // SAFETY: passed on to the caller.
        unsafe { to.cast::<Unaligned>().write(Unaligned(self.0)) }
    }

    /// The lanes that are greater than `other`'s.
    #[inline(always)]
    pub fn greater(self, other: Self) -> Mask {
        let bits = avx2!(if Self::WIDE {
            _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(self.0, other.0)))
        } else {
            _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(self.0, other.0)))
        });
        Mask(bits as u32 as usize)
    }

    /// The lanes that are clear in the mask, then the others.
    #[inline(always)]
    pub fn clear_first(self, Mask(bits): Mask) -> Self {
        let shuffle = if Self::WIDE { WIDE.0[bits & 15] } else { NARROW.0[bits & 255] };
        Self::new(avx2!(_mm256_permutevar8x32_epi32(self.0, bytemuck::cast(shuffle))))
    }

    /// Each lane `i` takes lane `i ^ X`.
    #[inline(always)]
    pub fn swap_lanes<const X: usize>(self) -> Self {
        Self::new(avx2!(match (Self::WIDE, X) {
            (_, 0) => self.0,
            (false, 1) => _mm256_shuffle_epi32::<0xB1>(self.0),
            (false, 2) | (true, 1) => _mm256_shuffle_epi32::<0x4E>(self.0),
            (false, 3) => _mm256_shuffle_epi32::<0x1B>(self.0),
            (true, 3) => _mm256_permute4x64_epi64::<0x1B>(self.0),
            (false, 7) => _mm256_permutevar8x32_epi32(self.0, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0)),
            _ => unreachable!("no network swaps these lanes"),
        }))
    }

    /// The lesser and the greater keys, but the other way round in each lane `i` with `i & DOWN` set.
    #[inline(always)]
    pub fn ordered<const DOWN: usize>(self, other: Self) -> [Self; 2] {
        let (a, b) = (self.0, other.0);
        let [first, second] = avx2!(if Self::WIDE {
            let down =
                _mm256_setr_epi64x(0, -i64::from(DOWN == 1), -i64::from(DOWN == 2), -i64::from(DOWN > 0));
            let swap = _mm256_castsi256_pd(_mm256_xor_si256(_mm256_cmpgt_epi64(a, b), down));
            let (a, b) = (_mm256_castsi256_pd(a), _mm256_castsi256_pd(b));
            [
                _mm256_castpd_si256(_mm256_blendv_pd(a, b, swap)),
                _mm256_castpd_si256(_mm256_blendv_pd(b, a, swap)),
            ]
        } else {
            let (low, high) = (_mm256_min_epi32(a, b), _mm256_max_epi32(a, b));
            match DOWN {
                0 => [low, high],
                1 => [_mm256_blend_epi32::<0xAA>(low, high), _mm256_blend_epi32::<0xAA>(high, low)],
                2 => [_mm256_blend_epi32::<0xCC>(low, high), _mm256_blend_epi32::<0xCC>(high, low)],
                _ => [_mm256_blend_epi32::<0xF0>(low, high), _mm256_blend_epi32::<0xF0>(high, low)],
            }
        });
        [Self::new(first), Self::new(second)]
    }

    /// Transposes the first [`LEN`](Self::LEN) vectors.
    #[inline(always)]
    pub fn transpose(v: &mut [Self]) {
        // First within the halves of each vector, then the halves.
        let half = Self::LEN / 2;
        for i in [0, half] {
            avx2!(if Self::WIDE {
                (v[i].0, v[i + 1].0) =
                    (_mm256_unpacklo_epi64(v[i].0, v[i + 1].0), _mm256_unpackhi_epi64(v[i].0, v[i + 1].0));
            } else {
                let (a, b) =
                    (_mm256_unpacklo_epi32(v[i].0, v[i + 1].0), _mm256_unpackhi_epi32(v[i].0, v[i + 1].0));
                let (c, d) = (
                    _mm256_unpacklo_epi32(v[i + 2].0, v[i + 3].0),
                    _mm256_unpackhi_epi32(v[i + 2].0, v[i + 3].0),
                );
                (v[i].0, v[i + 1].0) = (_mm256_unpacklo_epi64(a, c), _mm256_unpackhi_epi64(a, c));
                (v[i + 2].0, v[i + 3].0) = (_mm256_unpacklo_epi64(b, d), _mm256_unpackhi_epi64(b, d));
            });
        }
        for i in 0..half {
            let (a, b) = (v[i].0, v[i + half].0);
            v[i].0 = avx2!(_mm256_permute2x128_si256::<0x20>(a, b));
            v[i + half].0 = avx2!(_mm256_permute2x128_si256::<0x31>(a, b));
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned(__m256i);
