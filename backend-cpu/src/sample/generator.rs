//! Any stretch of a key's uniform numbers.

use fearless_simd::Simd;
use ogive_core::sample::generator::{KEY_DIGIT, philox_of_words, uniform};
use ogive_core::{Num, View};

use crate::InstructionSet;
use crate::lanes::Scalar;
use crate::simd::with_simd;

/// What one counter gives.
pub(super) type Words = [u32; 4];
/// Counters that are worked on together.
pub(super) const GROUP: usize = 8;
/// Numbers that are made at once.
const CHUNK: usize = 256;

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

    /// The numbers of a stream from the one at `start` on.
    pub fn fill<F: Scalar>(&self, stream: usize, start: usize, numbers: &mut [F]) {
        let (mut groups, skip) = ([[[0; 4]; GROUP]; CHUNK / (2 * GROUP) + 1], start % 2);
        for (chunk, start) in numbers.chunks_mut(CHUNK).zip((start..).step_by(CHUNK)) {
            let groups = &mut groups[..(skip + chunk.len()).div_ceil(2 * GROUP)];
            self.words(stream as u32, start as u64 / 2, groups);
            let pairs = &groups.as_flattened().as_flattened().as_chunks().0[skip..];
            with_simd!(self.set, simd => simd.vectorize(
                #[inline(always)]
                || {
                    let zero = Num(F::zeroed());
                    // An f32 gets only 24 bits, and signed integers convert faster.
                    let to_float = |word: u32| zero.lit(zero.by_precision(word.into(), (word as i32 as f32).into()));
                    chunk.iter_mut().zip(pairs).for_each(|(to, &pair)| *to = uniform(pair, 1, zero, to_float).0);
                }
            ));
        }
    }

    fn words(&self, stream: u32, first: u64, groups: &mut [[Words; GROUP]]) {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = self.set.avx2() {
            return super::avx2::fill(simd, self.key, stream, first, groups);
        }
        for (index, words) in groups.as_flattened_mut().iter_mut().enumerate() {
            let counter = first + index as u64;
            *words = philox_of_words([counter as u32, (counter >> 32) as u32, stream, 0], self.key);
        }
    }
}
