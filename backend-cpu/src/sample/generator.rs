//! Any stretch of a key's uniform numbers.

use fearless_simd::Simd;
use ogive_core::sample::generator::{KEY_DIGIT, philox, uniform};
use ogive_core::{Num, View};

use crate::InstructionSet;
use crate::lanes::Scalar;
use crate::machine::Upcoming;
use crate::simd::with_simd;

/// Numbers that are made at once. A chunk starts at a multiple of this, so its counters share their second word.
const CHUNK: usize = 256;
/// The bits of a word within a `u64`.
const WORD: u64 = u32::MAX as u64;

#[derive(Clone, Copy)]
pub(crate) struct Generator {
    key: [u32; 2],
    pub streams: usize,
    set: InstructionSet,
}

impl Generator {
    pub fn new(digits: &View<'_>, streams: usize, set: InstructionSet) -> Self {
        let word = |low: usize| (digits.get(low + 1) as u32).wrapping_mul(KEY_DIGIT) | digits.get(low) as u32;
        Self { key: [word(0), word(2)], streams, set }
    }

    /// The numbers of a stream from the one at `start` on. That needs no memory, so it fetches some that is `upcoming`.
    pub fn fill<F: Scalar>(
        &self,
        stream: usize,
        mut start: usize,
        mut numbers: &mut [F],
        upcoming: &mut Upcoming,
    ) {
        let [mut highs, mut lows] = [[0; CHUNK / 2]; 2];
        while !numbers.is_empty() {
            let chunk;
            (chunk, numbers) = numbers.split_at_mut(numbers.len().min(CHUNK - start % CHUNK));
            let (first, skip) = (start as u64 / 2, start % 2);
            let count = (skip + chunk.len()).div_ceil(2);
            start += chunk.len();
            upcoming.fetch(size_of_val(chunk));
            with_simd!(self.set, simd => simd.vectorize(
                #[inline(always)]
                || {
                    self.words(simd, stream as u32, first, count, [&mut highs, &mut lows]);
                    convert([&bytemuck::cast_slice(&highs)[skip..], &bytemuck::cast_slice(&lows)[skip..]], chunk);
                }
            ));
        }
    }

    /// For `count` counters from `first` on, the high words of the two numbers and their low words, in little-endian order.
    ///
    /// Each word is worked on in the low half of a `u64`, whatever the high half holds. The loop then vectorises with no
    /// shuffles around its products.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    fn words(&self, simd: impl Simd, stream: u32, first: u64, count: usize, [highs, lows]: [&mut [u64]; 2]) {
        #[cfg(target_arch = "x86_64")]
        if let fearless_simd::Level::Avx2(simd) = simd.level() {
            return super::avx2::words(simd, self.key, stream, first, count, [highs, lows]);
        }
        let key = [u64::from(self.key[0]), u64::from(self.key[1])];
        for (index, (high, low)) in highs[..count].iter_mut().zip(lows).enumerate() {
            let [a, b, c, d] = philox(
                [first + index as u64, first >> 32, stream.into(), 0],
                key,
                |word, step| word + u64::from(step),
                |word, factor| {
                    let product = (word & WORD) * u64::from(factor);
                    [product >> 32, product]
                },
            );
            (*high, *low) = ((a & WORD | c << 32).to_le(), (b & WORD | d << 32).to_le());
        }
    }
}

#[inline(always)]
fn convert<F: Scalar>([highs, lows]: [&[u32]; 2], numbers: &mut [F]) {
    let zero = Num(F::zeroed());
    // An f32 gets only 24 bits, and signed integers convert faster.
    let to_float = |word: u32| zero.lit(zero.by_precision(word.into(), (word as i32 as f32).into()));
    for ((to, &high), &low) in numbers.iter_mut().zip(highs).zip(lows) {
        *to = uniform([u32::from_le(high), u32::from_le(low)], 1, zero, to_float).0;
    }
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use ogive_core::sample::generator::philox_of_words;

    use super::*;

    #[test]
    fn a_counter_runs_on_into_its_second_word() {
        let (key, start) = ([0x9ABC_DEF0, 0xF123_4567], (1 << 33) - 301);
        for set in InstructionSet::available() {
            let mut numbers = [0.0_f64; 700];
            Generator { key, streams: 4, set }.fill(3, start, &mut numbers, &mut Upcoming::default());
            for (place, number) in (start..).zip(numbers) {
                let words = philox_of_words([(place / 2) as u32, (place >> 33) as u32, 3, 0], key);
                let expected = uniform(words.as_chunks().0[place % 2], 1, Num(0.0), |word| Num(word.into()));
                assert_eq!(number, expected.0, "number {place} on {set}");
            }
        }
    }
}
