//! Philox in AVX2, with eight words in a vector. That takes fewer instructions than the plain loop does there.

use std::arch::x86_64::*;
use std::ops::BitXor;

use bytemuck::cast;
use fearless_simd::Avx2;
use ogive_core::sample::generator::philox;

/// The counters that are worked on together.
const GROUP: usize = 16;
/// The counter in each lane. Unpacking works within each half of a vector, which this order undoes.
const ORDER: [u32; GROUP] = [0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15];

/// Calls intrinsics that touch no memory.
macro_rules! avx2 {
    ($body:expr) => {
        // SAFETY: only `words` makes a `Lanes`, and it holds the proof that the processor has AVX2.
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
        Self(cast([word; GROUP]))
    }

    #[inline(always)]
    fn plus(self, word: u32) -> Self {
        let ([a, b], [word, _]) = (self.0, Self::splat(word).0);
        avx2!(Self([_mm256_add_epi32(a, word), _mm256_add_epi32(b, word)]))
    }

    /// The high and the low words of the products, with the middle two of every four lanes swapped.
    ///
    /// A round sends products from each half of the counter to the other. So the first two words stay in order, and the
    /// last two stay swapped.
    #[inline(always)]
    fn times(self, factor: u32) -> [Self; 2] {
        let (factor, mut products) = (Self::splat(factor).0[0], [self; 2]);
        for (index, words) in self.0.into_iter().enumerate() {
            avx2!({
                let even = cast(_mm256_mul_epu32(words, factor));
                let odd = cast(_mm256_mul_epu32(_mm256_srli_epi64::<32>(words), factor));
                products[0].0[index] = cast(_mm256_shuffle_ps::<0b11_01_11_01>(even, odd));
                products[1].0[index] = cast(_mm256_shuffle_ps::<0b10_00_10_00>(even, odd));
            });
        }
        products
    }

    /// Each word, and after it the same counter's word from the `swapped` lanes.
    #[inline(always)]
    fn paired(self, swapped: Self) -> [u64; GROUP] {
        let mut pairs = [self.0; 2];
        for (index, pairs) in pairs.iter_mut().enumerate() {
            *pairs = avx2!({
                let (first, second) =
                    (self.0[index], _mm256_shuffle_epi32::<0b11_01_10_00>(swapped.0[index]));
                [_mm256_unpacklo_epi32(first, second), _mm256_unpackhi_epi32(first, second)]
            });
        }
        cast(pairs)
    }
}

/// Like the plain loop, for `count` counters and any more that fill their last group.
#[inline(always)]
pub(super) fn words(_: Avx2, key: [u32; 2], stream: u32, first: u64, count: usize, to: [&mut [u64]; 2]) {
    let ([highs, lows], key) = (to, [Lanes::splat(key[0]), Lanes::splat(key[1])]);
    let mut counters = Lanes(cast(ORDER)).plus(first as u32);
    let groups = highs.as_chunks_mut().0.iter_mut().zip(lows.as_chunks_mut().0);
    for (highs, lows) in groups.take(count.div_ceil(GROUP)) {
        let counter = [counters, Lanes::splat((first >> 32) as u32), Lanes::splat(stream), Lanes::splat(0)];
        let [a, b, c, d] = philox(
            counter,
            key,
            #[inline(always)]
            |words, step| words.plus(step),
            #[inline(always)]
            |words, factor| words.times(factor),
        );
        (*highs, *lows, counters) = (a.paired(c), b.paired(d), counters.plus(GROUP as u32));
    }
}
