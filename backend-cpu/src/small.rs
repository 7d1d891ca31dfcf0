//! Factors and triangular solves of many small matrices, with one in each SIMD lane.
//!
//! An *entry* is one element of each of those matrices, and a *triangle* is their entries up to the diagonal, a row
//! after another.

use fearless_simd::Simd;
use ogive_core::{Array, Num, Real, Typed, View, linalg::root_of_pivot};

use crate::access::{Buffers, Output, load, room};
use crate::lanes::{Lanes, Scalar};
use crate::simd::with_simd;
use crate::{Cpu, InstructionSet};

/// The size of the largest small matrix, and the most right-hand sides for each.
pub(crate) const SIZE: usize = 32;
/// About the elements in one task.
pub(crate) const TASK: usize = 16 * SIZE * SIZE;
/// Sides make better lanes than matrices do once a matrix has this many times as many sides as there are matrices.
const SIDES_LEAD: usize = 4;

type Entry<S, F> = Lanes<S, F, 2>;

/// Factors in place the matrices that follow each other in `matrices`. Each has `size` rows, which are `pitch` apart.
///
/// It leaves the last ones in `triangle`. A single matrix is there in every lane.
pub(crate) fn factor<F: Scalar>(
    set: InstructionSet,
    matrices: &mut [F],
    [size, pitch]: [usize; 2],
    triangle: &mut Vec<F>,
) {
    let places = lower_places(size, |row, column| row * pitch + column);
    with_simd!(set, simd => simd.vectorize(#[inline(always)] || {
        factor_with(simd, matrices, [size, pitch], &places, triangle);
    }));
}

#[inline(always)]
fn factor_with<S: Simd, F: Scalar>(
    simd: S,
    matrices: &mut [F],
    [size, pitch]: [usize; 2],
    places: &[usize],
    triangle: &mut Vec<F>,
) {
    let (lanes, step) = (Entry::<S, F>::LEN, size * pitch);
    for group in matrices.chunks_mut(lanes * step) {
        gather(group, step, places, lanes, triangle);
        for index in 0..size {
            let (above, rest) = triangle.split_at_mut(index * (index + 1) / 2 * lanes);
            let (row, diagonal) = rest.split_at_mut(index * lanes);
            substitute(simd, above, row);
            root_of_pivot(Num(less_products(simd, diagonal, row, row))).0.store(diagonal);
        }
        scatter(triangle, lanes, places, group, step);
    }
}

/// Solves `L z = row` in place, for rows that are `pitch` apart and the one matrix of [`SIZE`] that [`factor`] has left.
pub(crate) fn solve_rows<F: Scalar>(set: InstructionSet, triangle: &[F], rows: &mut [F], pitch: usize) {
    let (unknowns, side) = (Vec::from_iter(0..SIZE), &mut Vec::new());
    with_simd!(set, simd => simd.vectorize(#[inline(always)] || {
        for group in rows.chunks_mut(lanes::<_, F>(simd) * pitch) {
            solve_side(simd, triangle, group, pitch, &unknowns, side);
        }
    }));
}

/// [`solve_triangular`](ogive_core::Backend::solve_triangular), if matrices fill the lanes better than the sides of one
/// would. Otherwise it returns false.
pub(crate) fn solve<F: Scalar>(
    cpu: &Cpu,
    lower: &View<'_>,
    transposed: bool,
    b: &View<'_>,
    solution: &mut Array,
) -> bool {
    let (&size, batch) = b.shape().split_last().expect("a side has an axis");
    let changes = |&axis: &usize| batch[axis] > 1 && lower.layout().strides()[axis] != 0;
    let leading = (0..batch.len()).rfind(changes).map_or(0, |axis| axis + 1);
    let [count, sides] =
        [&batch[..leading], &batch[leading..]].map(|lengths| lengths.iter().product::<usize>());
    if size.max(sides) > SIZE || sides / SIDES_LEAD >= count {
        return false;
    }
    let axes = Vec::from_iter((0..leading).chain([batch.len(), batch.len() + 1]));
    let lower = lower.with(|layout| layout.with_axes(&axes));
    // An upper triangle is a lower one from the other end.
    let unknowns = Vec::from_iter((0..size).map(|turn| if transposed { size - 1 - turn } else { turn }));
    let [down, across] = if transposed { [1, size] } else { [size, 1] };
    let places = lower_places(size, |row, column| unknowns[row] * down + unknowns[column] * across);

    let (area, step, per_task) = (size * size, sides * size, TASK / size / size.max(sides));
    let mut output = Output::flat(solution);
    let mut rest = output.target();
    let tasks = (0..count).step_by(per_task).map(|first| {
        let len = per_task.min(count - first);
        (first, len, rest.take_columns(len * step))
    });
    let state = <([Vec<F>; 4], Buffers)>::default;
    cpu.threads.for_each(tasks, state, |(rooms, buffers), (first, len, mut target)| {
        let [matrices, values, triangle, side] = rooms;
        let (matrices, values) = (room(matrices, len * area), room(values, len * step));
        load(&lower, first * area, matrices);
        load(b, first * step, values);
        with_simd!(cpu.instruction_set, simd => simd.vectorize(#[inline(always)] || {
            let lanes = lanes::<_, F>(simd);
            for (group, values) in matrices.chunks(lanes * area).zip(values.chunks_mut(lanes * step)) {
                gather(group, area, &places, lanes, triangle);
                for start in (0..step).step_by(size) {
                    solve_side(simd, triangle, &mut values[start..], step, &unknowns, side);
                }
            }
        }));
        target.append(values, buffers);
    });
    true
}

#[inline(always)]
fn lanes<S: Simd, F: Scalar>(_: S) -> usize {
    Entry::<S, F>::LEN
}

/// Where each element of a triangle lies in its matrix.
fn lower_places(size: usize, place: impl Fn(usize, usize) -> usize + Copy) -> Vec<usize> {
    (0..size).flat_map(|row| (0..=row).map(move |column| place(row, column))).collect()
}

/// Solves in place for the `unknowns` of `items` that are `step` apart, one for each lane, by way of `side`.
#[inline(always)]
fn solve_side<S: Simd, F: Scalar>(
    simd: S,
    triangle: &[F],
    items: &mut [F],
    step: usize,
    unknowns: &[usize],
    side: &mut Vec<F>,
) {
    gather(items, step, unknowns, Entry::<S, F>::LEN, side);
    substitute(simd, triangle, side);
    scatter(side, Entry::<S, F>::LEN, unknowns, items, step);
}

/// Replaces the entries of `side` by the solution of `L z = side`.
#[inline(always)]
fn substitute<S: Simd, F: Scalar>(simd: S, mut triangle: &[F], side: &mut [F]) {
    let lanes = Entry::<S, F>::LEN;
    for at in (0..side.len()).step_by(lanes) {
        let (known, own) = side.split_at_mut(at);
        Real::div(less_products(simd, own, known, triangle), Entry::load(simd, &triangle[at..])).store(own);
        triangle = &triangle[at + lanes..];
    }
}

/// The first entry of `start`, less the product of each entry of `a` with that of `b`.
#[inline(always)]
fn less_products<S: Simd, F: Scalar>(simd: S, start: &[F], a: &[F], b: &[F]) -> Entry<S, F> {
    let (mut rest, lanes) = (Entry::load(simd, start), Entry::<S, F>::LEN);
    for (a, b) in a.chunks_exact(lanes).zip(b.chunks_exact(lanes)) {
        rest = Real::mul_add(Real::neg(Entry::load(simd, a)), Entry::load(simd, b), rest);
    }
    rest
}

/// Copies the `places` of items that are `step` apart into a lane for each. The last item fills any spare lanes.
#[inline(always)]
fn gather<F: Scalar>(items: &[F], step: usize, places: &[usize], lanes: usize, entries: &mut Vec<F>) {
    entries.resize(places.len() * lanes, F::zeroed());
    let last = (items.len() - 1) / step;
    for lane in 0..lanes {
        let item = &items[lane.min(last) * step..];
        entries.chunks_exact_mut(lanes).zip(places).for_each(|(entry, &place)| entry[lane] = item[place]);
    }
}

/// The inverse of [`gather`].
#[inline(always)]
fn scatter<F: Scalar>(entries: &[F], lanes: usize, places: &[usize], items: &mut [F], step: usize) {
    for (lane, item) in items.chunks_mut(step).enumerate() {
        entries.chunks_exact(lanes).zip(places).for_each(|(entry, &place)| item[place] = entry[lane]);
    }
}
