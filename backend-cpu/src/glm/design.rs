//! The two products of a block of the design matrix with a vector, for either order of storage.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase};
use ogive_core::{Real, Typed, View};

use super::blocks::{BlockProgram, Plan, Predictors, Scratch};
use crate::InstructionSet;
use crate::lanes::{Lanes, Scalar, Vector};
use crate::machine::block_len;
use crate::simd::{fetch, prefetch, with_simd};
use crate::sum::{Sum, add_each};

/// About the bytes of `x` in a block, which the second-level cache must hold beside the next block.
const BLOCK_BYTES: usize = 160 << 10;
/// The most rows and the most blocks in a task: enough to outweigh waking a thread.
const TASK_ROWS: usize = 4096;
const TASK_BLOCKS: usize = 24;
/// Up to this many columns, a row is too short for SIMD, and a column-major copy that is used often is faster.
pub(super) const NARROW: usize = 32;
/// Rows that are multiplied together, so that they share each load of beta or of the gradient.
const ROWS: usize = 4;
/// From so many bytes on, a row is wide: it fills several vectors of any size.
const WIDE: usize = 256;
/// About the most wide rows whose gradients are added plainly.
const PLAIN_ROWS: usize = 256;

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

    /// Whether rows are wide, and are borrowed as they are.
    fn is_wide(&self) -> bool {
        matches!(self.strides, [0 | 2.., 1]) && self.columns > NARROW && self.columns * size_of::<F>() >= WIDE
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
        let fitting = BLOCK_BYTES / size_of::<F>() / columns.max(1);
        let block_len = if self.is_wide() && fitting < 32 {
            fitting.max(1).next_multiple_of(ROWS)
        } else {
            (fitting / 32 * 32).clamp(32, block_len::<F>())
        };
        let blocks = (TASK_ROWS / block_len).min(TASK_BLOCKS).max(PLAIN_ROWS / block_len);
        Plan { rows, predictors, block_len, blocks, sums: columns * predictors }
    }

    fn block(
        &self,
        set: InstructionSet,
        mut program: BlockProgram<'_, '_, F>,
        scratch: &mut Scratch<F>,
        sums: &mut [Sum],
    ) {
        let [share, copy, pending, zeros, _] = &mut scratch.values;
        let block = self.lines(program.rows.clone(), copy);
        (0..self.predictors).for_each(|index| block.times(set, self.beta(index), program.predictor(index)));
        program.run(&mut scratch.buffers);
        let slopes =
            (0..self.predictors).filter_map(|index| Some((index * self.columns, program.slopes(index)?)));
        if !self.is_wide() {
            share.resize(self.columns, F::zeroed());
            for (first, slopes) in slopes {
                block.transposed_times(set, slopes, share);
                add_each(set, &mut sums[first..], share);
            }
            return;
        }
        // A block may have too few rows to pay for a compensated sum of each column.
        pending.resize(self.beta.len(), F::zeroed());
        zeros.resize(self.columns, F::zeroed());
        for (first, slopes) in slopes {
            let sum = &mut pending[first..][..self.columns];
            with_simd!(set, simd => simd.vectorize(#[inline(always)] || block.add_rows(simd, slopes, zeros, sum)));
        }
        if program.ends_task || program.rows.start / PLAIN_ROWS != program.rows.end / PLAIN_ROWS {
            add_each(set, sums, pending);
            pending.fill(F::zeroed());
        }
    }
}

/// A short row fills narrow vectors better.
fn for_rows_of<F>(row: &[F], instruction_set: InstructionSet) -> InstructionSet {
    if size_of_val(row) < WIDE { instruction_set.narrowed() } else { instruction_set }
}

/// The vector of `sum` from `at` on, plus that of each row times its factor.
#[inline(always)]
fn plus_rows<S: Simd, F: Scalar>(
    simd: S,
    sum: &[F],
    rows: [&[F]; ROWS],
    factors: [Lanes<S, F, 1>; ROWS],
    at: usize,
) -> Lanes<S, F, 1> {
    let mut terms = Real::mul(Lanes::load(simd, &rows[0][at..]), factors[0]);
    for row in 1..ROWS {
        terms = Real::mul_add(Lanes::load(simd, &rows[row][at..]), factors[row], terms);
    }
    Real::add(Lanes::load(simd, &sum[at..]), terms)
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

    /// The line at `first` in each of the [`ROWS`] parts of `count` lines. Past those, the last one is repeated.
    ///
    /// Going through the parts side by side makes a few long streams, which the hardware's prefetcher follows best.
    #[inline(always)]
    fn lines(&self, first: usize, count: usize, len: usize) -> [&[F]; ROWS] {
        let mut lines = [&self.values[..0]; ROWS];
        for (part, line) in lines.iter_mut().enumerate() {
            *line = &self.values[(first + part * count.div_ceil(ROWS)).min(count - 1) * self.step..][..len];
        }
        lines
    }

    /// Starts to fetch a cache line, `bytes` into each part of the block after this one of `count` lines.
    #[inline(always)]
    fn fetch_next(&self, count: usize, bytes: usize) {
        for part in 0..ROWS {
            let first = (count + part * count.div_ceil(ROWS)) * self.step;
            prefetch(self.values.as_ptr().wrapping_add(first).wrapping_byte_add(bytes));
        }
    }

    /// Adds each wide row times its slope to `sum`. Meanwhile a quarter of the next block arrives, so that memory does not idle.
    #[inline(always)]
    fn add_rows<S: Simd>(&self, simd: S, slopes: &[F], zeros: &[F], sum: &mut [F]) {
        let (len, count, width) = (sum.len(), slopes.len(), <Vector<S, F>>::LEN);
        let (part_len, stride, mut fetched) = (count.div_ceil(ROWS), 128 / size_of::<F>(), 0);
        // The rows that were read last are the likeliest to be in the cache.
        for first in (0..part_len).rev() {
            let mut rows = self.lines(first, count, len);
            let mut factors = [Lanes::<S, F, 1>::splat(simd, F::zeroed()); ROWS];
            for part in 0..ROWS {
                match slopes.get(first + part * part_len) {
                    Some(&slope) if slope != F::zeroed() => factors[part] = Lanes::splat(simd, slope),
                    // A masked row may hold anything, and 0 times that is not 0.
                    _ => rows[part] = &zeros[..len],
                }
            }
            // The last vector may overlap the one before it, so it is found first and stored last.
            let last = plus_rows(simd, sum, rows, factors, len - width);
            let [a, b, c, d] = rows;
            let strides = (a.chunks_exact(stride).zip(b.chunks_exact(stride)))
                .zip(c.chunks_exact(stride).zip(d.chunks_exact(stride)));
            for (sum, ((a, b), (c, d))) in sum.chunks_exact_mut(stride).zip(strides) {
                self.fetch_next(count, fetched);
                fetched += 32;
                for vector in 0..stride / width {
                    plus_rows(simd, sum, [a, b, c, d], factors, vector * width)
                        .store(&mut sum[vector * width..]);
                }
            }
            for at in (len / stride * stride..len - width).step_by(width) {
                plus_rows(simd, sum, rows, factors, at).store(&mut sum[at..]);
            }
            last.store(&mut sum[len - width..]);
        }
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
        let part_len = count.div_ceil(ROWS);
        for first in 0..part_len {
            let lines = self.lines(first, count, len);
            let mut sums = [Lanes::<S, F, 1>::splat(simd, F::zeroed()); ROWS];
            let [a, b, c, d] = lines;
            let steps = a[..whole]
                .chunks_exact(width)
                .zip(b.chunks_exact(width))
                .zip(c.chunks_exact(width))
                .zip(d.chunks_exact(width));
            for ((((a, b), c), d), factor) in steps.zip(vector.chunks_exact(width)) {
                for (sum, line) in sums.iter_mut().zip([a, b, c, d]) {
                    *sum = Real::mul_add(Lanes::load(simd, line), Lanes::load(simd, factor), *sum);
                }
            }
            // Reading a line's end before its start would throw the prefetcher off.
            for part in 0..ROWS {
                let sum = Real::mul_add(Lanes::load(simd, &lines[part][last..]), tail, sums[part]);
                dots[(first + part * part_len).min(count - 1)] = sum.total();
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
        let (len, count, mut fetched) = (sum.len(), factors.len(), 0);
        for start in (0..len).step_by(strip) {
            let start = start.min(len - strip);
            let zero = Lanes::<S, F, N>::splat(simd, F::zeroed());
            let ((pairs, odd), mut sums) = (factors.as_chunks::<2>(), [zero; 2]);
            for (pair, factors) in pairs.iter().enumerate() {
                if self.by_rows && pair % ROWS == 0 {
                    // So that memory does not idle meanwhile.
                    self.fetch_next(count, fetched);
                    fetched += 64;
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
