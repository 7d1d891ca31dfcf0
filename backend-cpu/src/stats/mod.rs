//! The reduce, sort and select patterns.
//!
//! Any layout is seen as a grid of rows, and read in tiles of one of four types, so that each kernel is
//! compiled only a few times. Whatever is compared is first turned into an integer key.

/// Evaluates `$body` with the instructions of an `InstructionSet`, whose token is `$simd`.
///
/// It is for kernels that wait on memory or on AVX2 shuffles, where AVX-512 can share the AVX2 build.
macro_rules! vectorized {
    ($set:expr, $simd:pat => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let token = $set.avx2();
        #[cfg(target_arch = "aarch64")]
        let token = if let $crate::simd::Token::Neon(neon) = $set.0 { Some(neon) } else { None };
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let token = Some($set).and(None::<fearless_simd::Fallback>);
        match token {
            Some(token) => fearless_simd::Simd::vectorize(
                token,
                #[inline(always)]
                || {
                    let $simd = token;
                    $body
                },
            ),
            None => {
                let $simd = fearless_simd::Fallback::new();
                $body
            }
        }
    }};
}

mod bands;
mod cumsum;
mod key;
mod locate;
mod order;
mod reduce;
mod rows;
mod scatter;
mod search;
mod select;
mod sort;

use std::ops::Range;

pub(crate) use {
    cumsum::cumsum, reduce::reduce, scatter::scatter, search::search, select::select, sort::sort,
};

use crate::{Cpu, access::room, simd::prefetch, threads::Threads};

/// Waking a thread takes about as long as summing this many elements.
const WORTH_SHARING: usize = 1 << 17;

/// The threads for a job that costs as much as summing this many elements.
fn threads(cpu: &Cpu, cost: usize) -> &Threads {
    if cost < WORTH_SHARING { &Threads::One } else { &cpu.threads }
}

/// `range` in pieces of `size`, of which the last may be shorter.
fn pieces(range: Range<usize>, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}

/// A number below `bound` that looks random, and depends only on `seed`.
fn scramble(seed: u64, bound: usize) -> usize {
    let mixed = seed.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((u128::from(mixed) * bound as u128) >> 64) as usize
}
