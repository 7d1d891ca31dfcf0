//! Philox in AVX2, with a word in the low half of each 64-bit lane. Compilers pack the words tighter, and then spend
//! most of their time on shuffles around the products.

use std::arch::x86_64::*;
use std::ops::BitXor;

use fearless_simd::{Avx2, Simd};
use ogive_core::sample::generator::philox;

use super::generator::{GROUP, Words};

/// Calls intrinsics that touch no memory.
macro_rules! avx2 {
    ($body:expr) => {
        // SAFETY: only `fill` makes a `Lanes`, and it holds the proof that the processor has AVX2.
        unsafe { $body }
    };
}

/// Two vectors, so that one's products hide the latency of the other's.
#[derive(Clone, Copy)]
struct Lanes([__m256i; 2]);

impl BitXor for Lanes {
    type Output = Self;

    #[inline(always)]
    fn bitxor(self, Self([c, d]): Self) -> Self {
        avx2!(Self([_mm256_xor_si256(self.0[0], c), _mm256_xor_si256(self.0[1], d)]))
    }
}

impl Lanes {
    #[inline(always)]
    fn splat(word: u32) -> Self {
        avx2!(Self([_mm256_set1_epi64x(word.into()); 2]))
    }

    #[inline(always)]
    fn plus(self, word: u32) -> Self {
        let ([a, b], [word, _]) = (self.0, Self::splat(word).0);
        avx2!(Self([_mm256_add_epi64(a, word), _mm256_add_epi64(b, word)]))
    }

    #[inline(always)]
    fn high_halves(self) -> Self {
        avx2!(Self([_mm256_srli_epi64::<32>(self.0[0]), _mm256_srli_epi64::<32>(self.0[1])]))
    }

    #[inline(always)]
    fn times(self, factor: u32) -> [Self; 2] {
        let ([a, b], [factor, _]) = (self.0, Self::splat(factor).0);
        let product = avx2!(Self([_mm256_mul_epu32(a, factor), _mm256_mul_epu32(b, factor)]));
        [product.high_halves(), product]
    }
}

/// The words of the counters from `first` on.
pub(super) fn fill(simd: Avx2, key: [u32; 2], stream: u32, first: u64, groups: &mut [[Words; GROUP]]) {
    simd.vectorize(
        #[inline(always)]
        || {
            // Unpacking works within each half of a vector, which this order undoes.
            let mut counters = Lanes(bytemuck::cast([0, 2, 1, 3, 4, 6, 5, 7].map(|lane| first + lane)));
            let key = [Lanes::splat(key[0]), Lanes::splat(key[1])];
            for group in groups {
                let counter = [counters, counters.high_halves(), Lanes::splat(stream), Lanes::splat(0)];
                let [a, b, c, d] = philox(counter, key, Lanes::plus, Lanes::times);
                for (half, to) in group.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                    *to = bytemuck::cast(avx2!({
                        let first = _mm256_blend_epi32::<0xAA>(a.0[half], _mm256_slli_epi64::<32>(b.0[half]));
                        let last = _mm256_blend_epi32::<0xAA>(c.0[half], _mm256_slli_epi64::<32>(d.0[half]));
                        [_mm256_unpacklo_epi64(first, last), _mm256_unpackhi_epi64(first, last)]
                    }));
                }
                counters = counters.plus(GROUP as u32);
            }
        },
    );
}
