//! Triangular solves, by substitution. SIMD lanes are right-hand sides.

use std::ops::Range;

use fearless_simd::Simd;
use ogive_core::{Array, Layout, Real, Typed, View};

use crate::access::{Block, Buffers, Output, Source, Target, load};
use crate::lanes::{Lanes, Scalar};
use crate::simd::with_simd;
use crate::{Cpu, InstructionSet};

/// The most right-hand sides that are solved together.
pub(crate) const SIDES: usize = 128;
/// Unknowns that are found together, so that they share each load of those before them.
const ROWS: usize = 4;
/// From so many consecutive sides on, a matrix is worth packing.
const SHARED_SIDES: usize = 4;
/// About the products in one task.
const TASK: usize = 1 << 19;

/// Right-hand sides, with a line for each unknown and a place in it for each side.
pub(crate) struct Sides<'a, F> {
    values: &'a mut [F],
    len: usize,
}

impl<'a, F: Scalar> Sides<'a, F> {
    /// From a line to the next: an odd number of cache lines, so that one side's unknowns do not evict each other.
    pub const PITCH: usize = SIDES + 64 / size_of::<F>();

    /// The rows of a block, which goes across.
    pub fn load(source: &Source<'_>, block: &Block, room: &'a mut Vec<F>, buffers: &mut Buffers) -> Self {
        let tile = source.tile::<F>(F::DTYPE, block, buffers);
        let mut sides = Self::new(room, block.columns.len(), block.rows.len());
        sides.each_line().enumerate().for_each(|(index, line)| line.copy_from_slice(tile.line(index)));
        sides
    }

    /// A copy with each side times its factor.
    pub fn scaled<'b>(&self, factors: &[F], room: &'b mut Vec<F>) -> Sides<'b, F> {
        let mut scaled = Sides::new(room, self.values.len() / Self::PITCH, self.len);
        for (to, from) in scaled.each_line().zip(self.values.chunks_exact(Self::PITCH)) {
            to.iter_mut().zip(from).zip(factors).for_each(|((to, &from), &factor)| *to = from * factor);
        }
        scaled
    }

    fn new(room: &'a mut Vec<F>, size: usize, len: usize) -> Self {
        room.resize(size * Self::PITCH, F::zeroed());
        // Unused lanes are computed too, and stale numbers there could be slow subnormals.
        room.chunks_exact_mut(Self::PITCH).for_each(|line| line[len..SIDES].fill(F::zeroed()));
        Self { values: room, len }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Some lines with their padding.
    pub fn lines(&self, range: Range<usize>) -> &[F] {
        &self.values[range.start * Self::PITCH..range.end * Self::PITCH]
    }

    pub fn each_line(&mut self) -> impl Iterator<Item = &mut [F]> {
        self.values.chunks_exact_mut(Self::PITCH).map(|line| &mut line[..self.len])
    }

    /// Appends a side after another to a flat target, by way of `room`.
    pub fn store(&self, target: &mut Target<'_>, room: &mut Vec<F>, buffers: &mut Buffers) {
        let size = self.values.len() / Self::PITCH;
        room.resize(size * self.len, F::zeroed());
        for (side, row) in room.chunks_exact_mut(size).enumerate() {
            row.iter_mut().zip(self.values.chunks_exact(Self::PITCH)).for_each(|(to, line)| *to = line[side]);
        }
        target.append(room, buffers);
    }
}

/// A triangular matrix in the order of substitution: [`ROWS`] rows at a time, and within those a column at a time.
pub(crate) struct Factor<F> {
    /// Those off the diagonal are negated.
    entries: Vec<[F; ROWS]>,
    size: usize,
    transposed: bool,
}

/// The transposed matrix is upper triangular, so its unknowns come last first.
#[inline(always)]
fn unknown(turn: usize, size: usize, transposed: bool) -> usize {
    if transposed { size - 1 - turn } else { turn }
}

impl<F: Scalar> Factor<F> {
    /// From the lower triangle of a matrix.
    pub fn new(lower: &View<'_>, transposed: bool) -> Self {
        let (size, mut entries) = (lower.shape()[0], Vec::new());
        let (matrix, mut values) = (
            if transposed { lower.with(Layout::transposed) } else { lower.clone() },
            vec![F::zeroed(); size],
        );
        for top in (0..size).step_by(ROWS) {
            let first = entries.len();
            entries.resize(first + top + ROWS, [F::zeroed(); ROWS]);
            for turn in top..size.min(top + ROWS) {
                load(&matrix, unknown(turn, size, transposed) * size, &mut values);
                for (column, entry) in entries[first..=first + turn].iter_mut().enumerate() {
                    let value = values[unknown(column, size, transposed)];
                    entry[turn - top] = if column == turn { value } else { Real::neg(value) };
                }
            }
        }
        Self { entries, size, transposed }
    }

    pub fn solve(&self, set: InstructionSet, sides: &mut Sides<'_, F>) {
        with_simd!(set, simd => simd.vectorize(#[inline(always)] || self.solve_with(simd, sides)));
    }

    #[inline(always)]
    fn solve_with<S: Simd>(&self, simd: S, sides: &mut Sides<'_, F>) {
        for first in (0..sides.len).step_by(Lanes::<S, F, 2>::LEN) {
            let at = |turn: usize| unknown(turn, self.size, self.transposed) * Sides::<F>::PITCH + first;
            let mut entries = &self.entries[..];
            for top in (0..self.size).step_by(ROWS) {
                let (known, own);
                (known, entries) = entries.split_at(top);
                (own, entries) = entries.split_at(ROWS);
                let mut rests = [Lanes::<S, F, 2>::splat(simd, F::zeroed()); ROWS];
                for (row, rest) in rests.iter_mut().enumerate() {
                    *rest = Lanes::load(simd, &sides.values[at((top + row).min(self.size - 1))..]);
                }
                for (turn, column) in known.iter().enumerate() {
                    let found = Lanes::load(simd, &sides.values[at(turn)..]);
                    for row in 0..ROWS {
                        rests[row] = Real::mul_add(Lanes::splat(simd, column[row]), found, rests[row]);
                    }
                }
                for turn in 0..ROWS {
                    if top + turn < self.size {
                        let found = Real::div(rests[turn], Lanes::splat(simd, own[turn][turn]));
                        found.store(&mut sides.values[at(top + turn)..]);
                        for row in turn + 1..ROWS {
                            rests[row] = Real::mul_add(Lanes::splat(simd, own[turn][row]), found, rests[row]);
                        }
                    }
                }
            }
        }
    }
}

pub(crate) fn solve<F: Scalar>(
    cpu: &Cpu,
    lower: &View<'_>,
    transposed: bool,
    b: &View<'_>,
    solution: &mut Array,
) {
    let axis = b.shape().len() - 1;
    let (size, strides) = (b.shape()[axis], &lower.layout().strides()[axis..]);
    let matrices = lower.layout().with_axes(&Vec::from_iter(0..axis));
    let repeats = |&axis: &usize| matrices.shape()[axis] == 1 || matrices.strides()[axis] == 0;
    let run: usize = (0..axis).rev().take_while(repeats).map(|axis| matrices.shape()[axis]).product();
    let (source, mut output) = (Source::new(b, &[axis]), Output::flat(solution));

    // A task stays within a group of sides, which share a matrix if any do.
    let group = if run >= SHARED_SIDES { run } else { matrices.len() };
    let task_len = (TASK / size / size).clamp(SIDES, 4096).next_multiple_of(SIDES);
    let (per_group, mut rest) = (group.div_ceil(task_len), output.target());
    let tasks = (0..matrices.len() / group * per_group).map(|task| {
        let first = task / per_group * group + task % per_group * task_len;
        let end = (first + task_len).min((task / per_group + 1) * group);
        (first, end, rest.take_columns((end - first) * size))
    });
    let state = || ([Vec::new(), Vec::new()], Buffers::default(), None::<(usize, Factor<F>)>);
    cpu.threads.for_each(tasks, state, |([room, rows], buffers, packed), (first, end, mut target)| {
        let start = matrices.position(first);
        if run >= SHARED_SIDES && packed.as_ref().is_none_or(|packed| packed.0 != start) {
            let matrix = lower.with(|_| Layout::new(&[size; 2], strides, start));
            *packed = Some((start, Factor::new(&matrix, transposed)));
        }
        for first in (first..end).step_by(SIDES) {
            let block = Block { rows: first..end.min(first + SIDES), columns: 0..size, across: true };
            let mut sides = Sides::load(&source, &block, room, buffers);
            match packed {
                Some((_, factor)) => factor.solve(cpu.instruction_set, &mut sides),
                None => solve_each(
                    lower,
                    transposed,
                    block.rows.clone().map(|side| matrices.position(side)),
                    &mut sides,
                ),
            }
            sides.store(&mut target, rows, buffers);
        }
    });
}

/// For sides with a matrix each, which begins at its one of `starts`.
fn solve_each<F: Scalar>(
    lower: &View<'_>,
    transposed: bool,
    starts: impl Iterator<Item = usize>,
    sides: &mut Sides<'_, F>,
) {
    let (axis, entries, starts) = (lower.shape().len() - 2, lower.storage::<F>(), Vec::from_iter(starts));
    let (size, mut strides) = (lower.shape()[axis], [0, 1].map(|at| lower.layout().strides()[axis + at]));
    strides.rotate_left(transposed.into());
    // Few enough that the cache holds a row of each matrix.
    for (first, starts) in (0..).step_by(8).zip(starts.chunks(8)) {
        let at = |unknown: usize, side: usize| unknown * Sides::<F>::PITCH + first + side;
        for turn in 0..size {
            let row = unknown(turn, size, transposed);
            for column in (0..=turn).map(|turn| unknown(turn, size, transposed)) {
                let offset = row as isize * strides[0] + column as isize * strides[1];
                for (side, start) in starts.iter().enumerate() {
                    let (entry, rest) =
                        (entries[start.wrapping_add_signed(offset)], sides.values[at(row, side)]);
                    sides.values[at(row, side)] = if column == row {
                        Real::div(rest, entry)
                    } else {
                        Real::sub(rest, entry * sides.values[at(column, side)])
                    };
                }
            }
        }
    }
}
