//! Matrix products, by the `gemm` crate on tiles of a fixed size.

use std::ops::Range;

use ogive_core::{Array, Layout, Typed, View};

use crate::Cpu;
use crate::access::Sink;
use crate::lanes::Scalar;
use crate::sum::Sum;

/// The most rows and columns of the product in one task.
const TILE: usize = 256;
/// The most terms that are added plainly; the results of such stretches are added with compensation.
const DEPTH: usize = 256;
/// A product with fewer tiles, such as a GLM's gradient, is shared out along its depth too, in slabs of so many terms.
const MANY_TILES: usize = 32;
const SLAB: usize = 16 * DEPTH;

pub(crate) fn run<F: Scalar>(cpu: &Cpu, a: &View<'_>, b: &View<'_>, product: &mut Array) {
    let rank = a.shape().len();
    let (rows, depth, columns) = (a.shape()[rank - 2], a.shape()[rank - 1], b.shape()[rank - 1]);
    let batch: Vec<_> = (0..rank - 2).collect();
    let (a_batch, b_batch) = (a.layout().with_axes(&batch), b.layout().with_axes(&batch));
    let tiles = Layout::contiguous(&[a_batch.len(), rows.div_ceil(TILE), columns.div_ceil(TILE)]);
    let (down, across) = (tiles.shape()[1], tiles.shape()[2]);
    let last_two = |view: &View<'_>| [view.layout().strides()[rank - 2], view.layout().strides()[rank - 1]];
    let ([a_down, a_across], [b_down, b_across]) = (last_two(a), last_two(b));
    let (a, b) = (a.storage::<F>(), b.storage::<F>());
    let sink = Sink::<F>::new(product);

    let place = |tile: usize| {
        let (matrix, top, left) = (tile / (down * across), tile / across % down * TILE, tile % across * TILE);
        [matrix, top, left, TILE.min(rows - top), TILE.min(columns - left)]
    };
    // Leaves the product over the `terms` in `sums`, or in `part` if it is all of one stretch.
    let multiply = |tile: usize, terms: Range<usize>, part: &mut Vec<F>, sums: &mut Vec<Sum>| {
        let [matrix, top, left, height, width] = place(tile);
        part.resize(height * width, F::zeroed());
        sums.clear();
        for start in terms.step_by(DEPTH) {
            let a = a
                .as_ptr()
                .wrapping_add(a_batch.position(matrix))
                .wrapping_offset(top as isize * a_down + start as isize * a_across);
            let b = b
                .as_ptr()
                .wrapping_add(b_batch.position(matrix))
                .wrapping_offset(start as isize * b_down + left as isize * b_across);
            let (zero, one, terms) = (F::zeroed(), F::from_f64(1.0), DEPTH.min(depth - start));
            // SAFETY: by the contract each view lies inside its memory, these are parts of views, and `part` is height by width.
            #[rustfmt::skip]
            unsafe {
                gemm::gemm(
                    height, width, terms,
                    part.as_mut_ptr(), 1, width as isize, false,
                    a, a_across, a_down,
                    b, b_across, b_down,
                    zero, one, false, false, false, gemm::Parallelism::None,
                );
            };
            if depth > DEPTH {
                sums.resize(part.len(), Sum::default());
                sums.iter_mut().zip(&*part).for_each(|(sum, &term)| sum.add(term));
            }
        }
    };
    let write = |tile: usize, part: &mut Vec<F>, sums: &[Sum]| {
        let [matrix, top, left, height, width] = place(tile);
        part.resize(height * width, F::zeroed());
        part.iter_mut().zip(sums).for_each(|(to, sum)| *to = F::from_f64(sum.total()));
        for (row, values) in part.chunks_exact(width).enumerate() {
            // SAFETY: tiles do not overlap, and each is written once.
            unsafe { sink.part((matrix * rows + top + row) * columns + left, width) }
                .write_copy_of_slice(values);
        }
    };

    if tiles.len() >= MANY_TILES || depth <= SLAB {
        return cpu.threads.for_each(0..tiles.len(), <(Vec<F>, Vec<Sum>)>::default, |(part, sums), tile| {
            multiply(tile, 0..depth, part, sums);
            write(tile, part, sums);
        });
    }
    let count = depth.div_ceil(SLAB);
    let mut slabs = vec![Vec::new(); tiles.len() * count];
    cpu.threads.for_each(slabs.iter_mut().enumerate(), Vec::new, |part, (index, sums)| {
        let start = index % count * SLAB;
        multiply(index / count, start..depth.min(start + SLAB), part, sums);
    });
    for (tile, slabs) in slabs.chunks_exact_mut(count).enumerate() {
        let (totals, others) = slabs.split_first_mut().expect("there are several");
        others.iter().for_each(|sums| totals.iter_mut().zip(sums).for_each(|(total, &sum)| total.merge(sum)));
        write(tile, &mut Vec::new(), totals);
    }
}

/// The dot product of each line of `a` with each of `b`, on this thread. Lines are `pitch` apart, and `depth` long.
pub(crate) fn dots<F: Scalar>([a, b]: [&[F]; 2], pitch: usize, depth: usize, product: &mut [F]) {
    let (height, width) = (a.len() / pitch, b.len() / pitch);
    assert!(depth <= pitch && product.len() == height * width, "a product does not fit its lines");
    // SAFETY: the lengths were just checked.
    #[rustfmt::skip]
    unsafe {
        gemm::gemm(
            height, width, depth,
            product.as_mut_ptr(), 1, width as isize, false,
            a.as_ptr(), 1, pitch as isize,
            b.as_ptr(), pitch as isize, 1,
            F::zeroed(), F::from_f64(1.0), false, false, false, gemm::Parallelism::None,
        );
    };
}
