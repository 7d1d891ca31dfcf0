//! Matrix products, by the `gemm` crate on tiles that depend on the shapes alone.

use std::ops::Range;

use ogive_core::{Array, Typed, View};

use crate::Cpu;
use crate::access::{Buffers, Output};
use crate::lanes::Scalar;
use crate::sum::{Sum, add_each, merge_each};
use crate::threads::task_count;

/// The most rows and columns of the product in one task.
const TILE: usize = 256;
/// Tiles are cut at multiples of this, which fill the vectors of `gemm`.
const STRIP: usize = 16;
/// The most terms that are added plainly; the results of such stretches are added with compensation.
const DEPTH: usize = 256;
/// A product with fewer tiles, such as a GLM's gradient, is shared out along its depth too, in slabs of up to so many terms.
const MANY_TILES: usize = 32;
const SLAB: usize = 16 * DEPTH;

/// Some elements of a slice, as a matrix.
#[derive(Clone, Copy)]
struct Matrix<'a, F> {
    values: &'a [F],
    first: usize,
    shape: [usize; 2],
    strides: [isize; 2],
}

impl<'a, F: Scalar> Matrix<'a, F> {
    /// Some rows and columns of the matrix that starts at `first`, with the strides of the last two axes of `view`.
    fn within(view: &View<'a>, first: usize, rows: &Range<usize>, columns: &Range<usize>) -> Self {
        let strides = *view.layout().strides().last_chunk().expect("a matrix has two axes");
        let [down, across] = strides;
        let first = first.wrapping_add_signed(rows.start as isize * down + columns.start as isize * across);
        Self { values: view.storage(), first, shape: [rows.len(), columns.len()], strides }
    }

    /// Whether every element lies in the slice.
    fn fits(&self) -> bool {
        let [a, b] = [0, 1].map(|axis| (self.shape[axis] as i128 - 1) * self.strides[axis] as i128);
        let inside = |reach| (0..self.values.len() as i128).contains(&(self.first as i128 + reach));
        self.shape.contains(&0) || [0, a, b, a + b].into_iter().all(inside)
    }

    /// Sets the row-major `product`, on this thread.
    fn times(self, other: Self, product: &mut [F]) {
        let ([height, depth], [other_depth, width]) = (self.shape, other.shape);
        assert!(depth == other_depth && height.checked_mul(width) == Some(product.len()), "shapes differ");
        assert!(self.fits() && other.fits(), "a matrix reaches outside its memory");
        let [a, b] = [self, other].map(|matrix| matrix.values.as_ptr().wrapping_add(matrix.first));
        // SAFETY: all three matrices were just checked to lie in their slices.
        #[rustfmt::skip]
        unsafe {
            gemm::gemm(
                height, width, depth,
                product.as_mut_ptr(), 1, width as isize, false,
                a, self.strides[1], self.strides[0],
                b, other.strides[1], other.strides[0],
                F::zeroed(), F::from_f64(1.0), false, false, false, gemm::Parallelism::None,
            );
        };
    }
}

/// Part of one matrix of the product.
struct Tile {
    matrix: usize,
    rows: Range<usize>,
    columns: Range<usize>,
}

/// The length of about equal pieces of `len`, up to `most` and a multiple of `unit`.
fn piece_len(len: usize, most: usize, unit: usize) -> usize {
    len.div_ceil(task_count(len, most)).next_multiple_of(unit)
}

pub(crate) fn run<F: Scalar>(cpu: &Cpu, a: &View<'_>, b: &View<'_>, product: &mut Array) {
    let rank = a.shape().len();
    let (rows, depth, columns) = (a.shape()[rank - 2], a.shape()[rank - 1], b.shape()[rank - 1]);
    let batch: Vec<_> = (0..rank - 2).collect();
    let (a_batch, b_batch) = (a.layout().with_axes(&batch), b.layout().with_axes(&batch));
    let [height, width] = [rows, columns].map(|len| piece_len(len, TILE, STRIP));
    let (down, across) = (rows.div_ceil(height), columns.div_ceil(width));
    let tile_count = a_batch.len() * down * across;
    let tile = |index: usize| {
        let (top, left) = (index / across % down * height, index % across * width);
        let (rows, columns) = (top..rows.min(top + height), left..columns.min(left + width));
        Tile { matrix: index / (down * across), rows, columns }
    };

    let mut output = Output::new(product, &[rank - 1]);
    let mut rest = output.target();
    let mut band = rest.take_rows(0);
    let targets = (0..tile_count).map(tile).map(|tile| {
        if tile.columns.start == 0 {
            band = rest.take_rows(tile.rows.len());
        }
        (band.take_columns(tile.columns.len()), tile)
    });
    // Leaves the product over the `terms` in `sums`, or in `part` if it is all of one stretch.
    let multiply = |tile: &Tile, terms: Range<usize>, part: &mut Vec<F>, sums: &mut Vec<Sum>| {
        part.resize(tile.rows.len() * tile.columns.len(), F::zeroed());
        sums.clear();
        for stretch in terms.step_by(DEPTH).map(|start| start..depth.min(start + DEPTH)) {
            let a = Matrix::within(a, a_batch.position(tile.matrix), &tile.rows, &stretch);
            let b = Matrix::within(b, b_batch.position(tile.matrix), &stretch, &tile.columns);
            a.times(b, part);
            if depth > DEPTH {
                sums.resize(part.len(), Sum::default());
                add_each(cpu.instruction_set, sums, part);
            }
        }
    };
    let total = |sum: &Sum| F::from_f64(sum.total());

    if tile_count >= MANY_TILES || depth <= SLAB {
        let state = <(Vec<F>, Vec<Sum>, Buffers)>::default;
        return cpu.threads.for_each(targets, state, |(part, sums, buffers), (mut target, tile)| {
            multiply(&tile, 0..depth, part, sums);
            part.iter_mut().zip(sums).for_each(|(to, sum)| *to = total(sum));
            target.write(F::DTYPE, false, part, buffers);
        });
    }
    let slab_len = piece_len(depth, SLAB, DEPTH);
    let count = depth.div_ceil(slab_len);
    let mut slabs = vec![Vec::new(); tile_count * count];
    cpu.threads.for_each(slabs.iter_mut().enumerate(), Vec::new, |part, (index, sums)| {
        let start = index % count * slab_len;
        multiply(&tile(index / count), start..depth.min(start + slab_len), part, sums);
    });
    let tasks = targets.zip(slabs.chunks_exact_mut(count));
    cpu.threads.for_each(tasks, Buffers::default, |buffers, ((mut target, _), slabs)| {
        let (totals, others) = slabs.split_first_mut().expect("there are several");
        others.iter().for_each(|sums| merge_each(cpu.instruction_set, totals, sums));
        target.write(F::DTYPE, false, &Vec::from_iter(totals.iter().map(total)), buffers);
    });
}

/// The dot product of each line of `a` with each of `b`, on this thread. Lines are `pitch` apart, and `depth` long.
pub(crate) fn dots<F: Scalar>([a, b]: [&[F]; 2], pitch: usize, depth: usize, product: &mut [F]) {
    let a = Matrix { values: a, first: 0, shape: [a.len() / pitch, depth], strides: [pitch as isize, 1] };
    let b = Matrix { values: b, first: 0, shape: [depth, b.len() / pitch], strides: [1, pitch as isize] };
    a.times(b, product);
}
