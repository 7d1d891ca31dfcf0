//! The two products of a block of the design matrix with a vector, for either order of storage.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase};
use ogive_core::{Real, Typed, View};

use super::blocks::{BlockProgram, Plan, Predictors, Scratch};
use crate::InstructionSet;
use crate::lanes::{Lanes, Scalar, Vector};
use crate::machine::block_len;
use crate::simd::{fetch, with_simd};
use crate::sum::Sum;

/// The bytes of `x` in a block, which the second-level cache must hold beside the next block.
const BLOCK_BYTES: usize = 160 << 10;
/// The most rows and the most blocks in a task: enough to outweigh waking a thread.
const TASK_ROWS: usize = 4096;
const TASK_BLOCKS: usize = 24;
/// Up to this many columns, a row is too short for SIMD, and a column-major copy that is used often is faster.
pub(super) const NARROW: usize = 32;
/// Rows that are multiplied together, so that they share each load of beta or of the gradient.
const ROWS: usize = 4;
/// How many bytes past the rows at hand to prefetch: what memory delivers within its latency.
const AHEAD: usize = 2048;

pub(super) struct Design<'a, F> {
    values: &'a [F],
    offset: usize,
    strides: [isize; 2],
    rows: usize,
    columns: usize,
    /// One column of coefficients after another.
    beta: &'a [F],
    predictors: usize,
}

/// Some rows, as lines of consecutive elements that are `step` apart.
struct Block<'a, F> {
    values: &'a [F],
    step: usize,
    /// Whether a line is a row and not a column.
    by_rows: bool,
}

impl<'a, F: Scalar> Design<'a, F> {
    pub fn new(x: &View<'a>, beta: &'a [F], predictors: usize) -> Self {
        let strides = [x.layout().strides()[0], x.layout().strides()[1]];
        let (rows, columns) = (x.shape()[0], x.shape()[1]);
        Self { values: x.storage(), offset: x.layout().offset(), strides, rows, columns, beta, predictors }
    }

    /// For rows that have no predictor.
    pub fn none(rows: usize) -> Self {
        Self { values: &[], offset: 0, strides: [0; 2], rows, columns: 0, beta: &[], predictors: 0 }
    }

    fn beta(&self, predictor: usize) -> &[F] {
        &self.beta[predictor * self.columns..][..self.columns]
    }

    /// Borrows the rows if their order suits SIMD, and otherwise makes a column-major `copy` of them.
    fn lines<'b>(&'b self, rows: Range<usize>, copy: &'b mut Vec<F>) -> Block<'b, F> {
        let ([down, across], columns) = (self.strides, self.columns);
        let at = |row: usize, column: usize| {
            self.offset.wrapping_add_signed(row as isize * down + column as isize * across)
        };
        let lines = |step: isize, by_rows| Block {
            values: &self.values[at(rows.start, 0)..],
            step: step as usize,
            by_rows,
        };
        if down == 1 && across >= 0 && columns > 0 {
            return lines(across, false);
        }
        let worth_a_copy = columns * size_of::<F>() < 32 || self.predictors > 2 && columns <= NARROW;
        if across == 1 && down >= 0 && !worth_a_copy {
            return lines(down, true);
        }
        copy.resize(rows.len() * columns, F::zeroed());
        for (column, line) in copy.chunks_exact_mut(rows.len()).enumerate() {
            let first = at(rows.start, column);
            if down <= 0 {
                line.iter_mut().zip(rows.clone()).for_each(|(to, row)| *to = self.values[at(row, column)]);
                continue;
            }
            // Whole chunks need no checks of their bounds. Meanwhile, a share of the next block arrives.
            let from = &self.values[first..=at(rows.end - 1, column)];
            fetch(from.as_ptr().wrapping_add(from.len() + column * line.len()), size_of_val(line));
            line.iter_mut().zip(from.chunks_exact(down as usize)).for_each(|(to, from)| *to = from[0]);
            line[rows.len() - 1] = from[from.len() - 1];
        }
        Block { values: copy, step: rows.len(), by_rows: false }
    }
}

/// The sums are the gradient in one column of beta after another.
impl<F: Scalar> Predictors<F> for Design<'_, F> {
    fn plan(&self) -> Plan {
        let Self { rows, predictors, columns, .. } = *self;
        let block_len = (BLOCK_BYTES / size_of::<F>() / columns.max(1) / 32 * 32).clamp(32, block_len::<F>());
        let blocks = (TASK_ROWS / block_len).min(TASK_BLOCKS);
        Plan { rows, predictors, block_len, blocks, sums: columns * predictors }
    }

    fn block(
        &self,
        set: InstructionSet,
        mut program: BlockProgram<'_, F>,
        scratch: &mut Scratch<F>,
        sums: &mut [Sum],
    ) {
        let [share, copy, ..] = &mut scratch.values;
        let block = self.lines(program.rows.clone(), copy);
        (0..self.predictors).for_each(|index| block.times(set, self.beta(index), program.predictor(index)));
        program.run();
        share.resize(self.columns, F::zeroed());
        for (index, slopes) in (0..self.predictors).filter_map(|index| Some((index, program.slopes(index)?)))
        {
            block.transposed_times(set, slopes, share);
            sums[index * self.columns..].iter_mut().zip(&*share).for_each(|(sum, &term)| sum.add(term));
        }
    }
}

/// A short row fills narrow vectors better.
fn for_rows_of<F>(row: &[F], instruction_set: InstructionSet) -> InstructionSet {
    if size_of_val(row) < 256 { instruction_set.narrowed() } else { instruction_set }
}

impl<F: Scalar> Block<'_, F> {
    /// Sets `product` to the block times beta.
    fn times(&self, instruction_set: InstructionSet, beta: &[F], product: &mut [F]) {
        if self.by_rows {
            self.dots(for_rows_of(beta, instruction_set), beta, product);
        } else {
            self.combination(instruction_set, beta, product);
        }
    }

    /// Sets `product` to the transposed block times `slopes`.
    fn transposed_times(&self, instruction_set: InstructionSet, slopes: &[F], product: &mut [F]) {
        if self.by_rows {
            self.combination(for_rows_of(product, instruction_set), slopes, product);
        } else {
            self.dots(instruction_set, slopes, product);
        }
        // A masked row may hold anything, and 0 times that is not 0.
        for (column, to) in product.iter_mut().enumerate().filter(|(_, to)| to.to_f64().is_nan()) {
            let at =
                |row: usize| if self.by_rows { row * self.step + column } else { column * self.step + row };
            let unmasked = slopes.iter().enumerate().filter(|&(_, &slope)| slope != F::zeroed());
            let mut sum = Sum::default();
            unmasked.for_each(|(row, &slope)| sum.add(slope * self.values[at(row)]));
            *to = F::from_f64(sum.total());
        }
    }

    fn dots(&self, instruction_set: InstructionSet, vector: &[F], dots: &mut [F]) {
        with_simd!(instruction_set, simd => simd.vectorize(#[inline(always)] || self.dots_with(simd, vector, dots)));
    }

    fn combination(&self, instruction_set: InstructionSet, factors: &[F], sum: &mut [F]) {
        with_simd!(instruction_set, simd => simd.vectorize(#[inline(always)] || self.combination_with(simd, factors, sum)));
    }

    /// [`ROWS`] lines from `first` on. Past the `count` lines that there are, the last one is repeated.
    #[inline(always)]
    fn lines(&self, first: usize, count: usize, len: usize) -> [&[F]; ROWS] {
        let mut lines = [&self.values[..0]; ROWS];
        for (index, line) in lines.iter_mut().enumerate() {
            *line = &self.values[(first + index).min(count - 1) * self.step..][..len];
        }
        lines
    }

    /// The dot product of each line with `vector`.
    #[inline(always)]
    fn dots_with<S: Simd>(&self, simd: S, vector: &[F], dots: &mut [F]) {
        let (len, width, count) = (vector.len(), <Vector<S, F>>::LEN, dots.len());
        if len < width {
            for (line, dot) in dots.iter_mut().enumerate() {
                *dot = self.values[line * self.step..]
                    .iter()
                    .zip(vector)
                    .fold(F::zeroed(), |sum, (&x, &y)| sum + x * y);
            }
            return;
        }
        // The last step overlaps the one before it, and has zeros for the elements that were done.
        let (whole, last) = ((len - 1) / width * width, len - width);
        let tail = Lanes::<S, F, 1>([SimdBase::from_fn(simd, |i| {
            if last + i < whole { F::zeroed() } else { vector[last + i] }
        })]);
        for (chunk, dots) in dots.chunks_mut(ROWS).enumerate() {
            let lines = self.lines(chunk * ROWS, count, len);
            let mut sums = [tail; ROWS];
            for (sum, line) in sums.iter_mut().zip(lines) {
                *sum = Real::mul(Lanes::load(simd, &line[last..]), tail);
            }
            let [a, b, c, d] = lines;
            // Rows side by side defeat the hardware's prefetcher, so later ones are fetched in order.
            let mut ahead = a.as_ptr().wrapping_add(ROWS * self.step).wrapping_byte_add(AHEAD);
            let steps = a[..whole]
                .chunks_exact(width)
                .zip(b.chunks_exact(width))
                .zip(c.chunks_exact(width))
                .zip(d.chunks_exact(width));
            for ((((a, b), c), d), factor) in steps.zip(vector.chunks_exact(width)) {
                if self.by_rows {
                    ahead = fetch(ahead, ROWS * size_of_val(factor));
                }
                for (sum, line) in sums.iter_mut().zip([a, b, c, d]) {
                    *sum = Real::mul_add(Lanes::load(simd, line), Lanes::load(simd, factor), *sum);
                }
            }
            for (dot, sum) in dots.iter_mut().zip(sums) {
                *dot = sum.total();
            }
        }
    }

    /// The sum of the lines, each times its factor.
    #[inline(always)]
    fn combination_with<S: Simd>(&self, simd: S, factors: &[F], sum: &mut [F]) {
        let width = <Vector<S, F>>::LEN;
        match sum.len() / width {
            0 => {
                for (index, sum) in sum.iter_mut().enumerate() {
                    *sum = factors
                        .iter()
                        .enumerate()
                        .fold(F::zeroed(), |sum, (line, &f)| sum + f * self.values[line * self.step + index]);
                }
            }
            1 => self.strips::<S, 1>(simd, factors, sum),
            2 | 3 => self.strips::<S, 2>(simd, factors, sum),
            _ => self.strips::<S, 4>(simd, factors, sum),
        }
    }

    /// Runs down all lines for `N` vectors of the sum at a time. The last strip may redo part of the one before.
    #[inline(always)]
    fn strips<S: Simd, const N: usize>(&self, simd: S, factors: &[F], sum: &mut [F]) {
        let strip = Lanes::<S, F, N>::LEN;
        let (len, mut ahead) = (sum.len(), self.values.as_ptr().wrapping_add(factors.len() * self.step));
        for start in (0..len).step_by(strip) {
            let start = start.min(len - strip);
            let zero = Lanes::<S, F, N>::splat(simd, F::zeroed());
            let ((pairs, odd), mut sums) = (factors.as_chunks::<2>(), [zero; 2]);
            for (pair, factors) in pairs.iter().enumerate() {
                if self.by_rows {
                    // The start of the next block, so that memory does not idle meanwhile.
                    ahead = fetch(ahead, 64);
                }
                sums[0] = self.add_line(simd, sums[0], factors[0], 2 * pair * self.step + start, len);
                sums[1] = self.add_line(simd, sums[1], factors[1], (2 * pair + 1) * self.step + start, len);
            }
            if let [factor] = *odd {
                sums[0] = self.add_line(simd, sums[0], factor, 2 * pairs.len() * self.step + start, len);
            }
            Real::add(sums[0], sums[1]).store(&mut sum[start..]);
        }
    }

    /// Adds `factor` times the elements at `start`. For a column, fetches those of the next block, `len` further on.
    #[inline(always)]
    fn add_line<S: Simd, const N: usize>(
        &self,
        simd: S,
        sum: Lanes<S, F, N>,
        factor: F,
        start: usize,
        len: usize,
    ) -> Lanes<S, F, N> {
        let line = &self.values[start..][..Lanes::<S, F, N>::LEN];
        if !self.by_rows {
            fetch(line.as_ptr().wrapping_add(len), size_of_val(line));
        }
        Real::mul_add(Lanes::load(simd, line), Lanes::splat(simd, factor), sum)
    }
}
