//! Products of short lines that are in the cache. Their lengths are multiples of [`STRIP`].

use std::ops::Range;

use fearless_simd::Simd;
use ogive_core::Real;

use crate::InstructionSet;
use crate::lanes::{Lanes, Scalar};
use crate::simd::{prefetch, with_simd};

/// A multiple of four vectors of every type and instruction set.
pub(super) const STRIP: usize = 64;
/// The lines on each side of a tile of dot products, whose sums then fill twelve registers.
const LEFT: usize = 3;
const RIGHT: usize = 4;

/// Addresses that will be needed next. Dot products ask for them as they go, so that memory does not idle.
pub(super) type Ahead = Range<usize>;

/// Lines that start `step` apart.
#[derive(Clone, Copy)]
pub(super) struct Lines<'a, F> {
    pub values: &'a [F],
    pub step: usize,
}

/// Adds `terms` times each factor to the line of `sums` that goes with it.
pub(super) fn add_multiples<F: Scalar>(set: InstructionSet, terms: &[F], factors: &[F], sums: &mut [F]) {
    #[inline(always)]
    fn with<S: Simd, F: Scalar>(simd: S, terms: &[F], factors: &[F], sums: &mut [F]) {
        let strip = Lanes::<S, F, 4>::LEN;
        for (line, &factor) in sums.chunks_exact_mut(terms.len()).zip(factors) {
            let factor = Lanes::<S, F, 4>::splat(simd, factor);
            for (sum, terms) in line.chunks_exact_mut(strip).zip(terms.chunks_exact(strip)) {
                Real::mul_add(Lanes::load(simd, terms), factor, Lanes::load(simd, sum)).store(sum);
            }
        }
    }
    with_simd!(set, simd => simd.vectorize(#[inline(always)] || with(simd, terms, factors, sums)));
}

impl<'a, F: Scalar> Lines<'a, F> {
    #[inline(always)]
    pub fn line(self, index: usize, len: usize) -> &'a [F] {
        &self.values[index * self.step..][..len]
    }

    /// Adds each line times its factor to `sum`.
    pub fn add_combination(self, set: InstructionSet, factors: &[F], sum: &mut [F]) {
        with_simd!(set, simd => simd.vectorize(#[inline(always)] || self.add_combination_with(simd, factors, sum)));
    }

    #[inline(always)]
    fn add_combination_with<S: Simd>(self, simd: S, factors: &[F], sum: &mut [F]) {
        let strip = Lanes::<S, F, 4>::LEN;
        for (index, part) in sum.chunks_exact_mut(strip).enumerate() {
            let mut total = Lanes::<S, F, 4>::load(simd, part);
            for (line, &factor) in factors.iter().enumerate() {
                let values = Lanes::load(simd, &self.values[line * self.step + index * strip..]);
                total = Real::mul_add(values, Lanes::splat(simd, factor), total);
            }
            total.store(part);
        }
    }

    /// Adds the dot product of `terms` with each line to its sum.
    pub fn add_dots(self, set: InstructionSet, terms: &[F], sums: &mut [f64], ahead: &mut Ahead) {
        const LINES: usize = 6;
        let count = sums.len();
        for (first, sums) in (0..).step_by(LINES).zip(sums.chunks_mut(LINES)) {
            let [dots] = self.dots::<1, LINES>(set, [terms], first, count, ahead);
            sums.iter_mut().zip(dots).for_each(|(sum, dot)| *sum += dot.to_f64());
        }
    }

    /// Adds the dot product of each pair of the first `count` lines, with these weights, to a lower triangle of sums.
    pub fn add_gram(
        self,
        set: InstructionSet,
        count: usize,
        weights: &[F],
        scratch: &mut Vec<F>,
        sums: &mut [f64],
        ahead: &mut Ahead,
    ) {
        let len = weights.len();
        scratch.resize(LEFT * len, F::zeroed());
        // A short group of rows comes first, where the triangle is narrow.
        for end in ((count - 1) % LEFT + 1..=count).step_by(LEFT) {
            let rows = end.saturating_sub(LEFT)..end;
            with_simd!(set, simd => simd.vectorize(#[inline(always)] || {
                for (row, weighted) in rows.clone().zip(scratch.chunks_exact_mut(len)) {
                    for ((to, &z), &weight) in weighted.iter_mut().zip(self.line(row, len)).zip(weights) {
                        *to = z * weight;
                    }
                }
            }));
            let left = [&scratch[..len], &scratch[len..2 * len], &scratch[2 * len..]];
            for first in (0..end).step_by(RIGHT) {
                let tile = if end - first > RIGHT / 2 {
                    self.dots::<LEFT, RIGHT>(set, left, first, count, ahead)
                } else {
                    self.dots::<LEFT, { RIGHT / 2 }>(set, left, first, count, ahead)
                        .map(|[a, b]| [a, b, a, b])
                };
                for (row, dots) in rows.clone().zip(tile) {
                    let sums = sums[row * (row + 1) / 2..][..=row].iter_mut().skip(first);
                    sums.zip(dots).for_each(|(sum, dot)| *sum += dot.to_f64());
                }
            }
        }
    }

    /// The dot products of `left` with `R` lines from `first` on. Past the `count` that there are, the last is repeated.
    fn dots<const L: usize, const R: usize>(
        self,
        set: InstructionSet,
        left: [&[F]; L],
        first: usize,
        count: usize,
        ahead: &mut Ahead,
    ) -> [[F; R]; L] {
        let right = std::array::from_fn(|index| self.line((first + index).min(count - 1), left[0].len()));
        with_simd!(set, simd => simd.vectorize(#[inline(always)] || dots_with(simd, left, right, ahead)))
    }
}

#[inline(always)]
fn dots_with<'a, S: Simd, F: Scalar, const L: usize, const R: usize>(
    simd: S,
    mut left: [&'a [F]; L],
    mut right: [&'a [F]; R],
    ahead: &mut Ahead,
) -> [[F; R]; L] {
    let (len, width) = (left[0].len(), Lanes::<S, F, 1>::LEN);
    // Equal lengths let the compiler check the bounds once.
    left.iter_mut().chain(&mut right).for_each(|line| *line = &line[..len]);
    let (mut sums, mut wanted) = ([[Lanes::<S, F, 1>::splat(simd, F::zeroed()); R]; L], ahead.start);
    let mut end = width;
    while end <= len {
        if wanted < ahead.end {
            prefetch(std::ptr::without_provenance::<u8>(wanted));
            wanted += 64;
        }
        let mut factors = [sums[0][0]; L];
        for l in 0..L {
            factors[l] = Lanes::load(simd, &left[l][..end][end - width..]);
        }
        for r in 0..R {
            let other = Lanes::load(simd, &right[r][..end][end - width..]);
            for l in 0..L {
                sums[l][r] = Real::mul_add(factors[l], other, sums[l][r]);
            }
        }
        end += width;
    }
    ahead.start = wanted;
    let mut dots = [[F::zeroed(); R]; L];
    for l in 0..L {
        for r in 0..R {
            dots[l][r] = sums[l][r].total();
        }
    }
    dots
}
