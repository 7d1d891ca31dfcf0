//! Matrix products: tiles through shared memory, or the map pattern where nothing would be reused.

use ogive_core::{Array, DType, Layout, Real, Result, Typed, View};

use crate::batch;
use crate::code::{
    Flag, Int, Recorded, Slice, Strided, Variable, barrier, cube, for_range, unit, unravel, when, words,
};
use crate::expression::Expression;
use crate::kernel::{Arguments, Kernel};
use crate::sum::{Accumulator, Partials};
use crate::{Buffer, Gpu, map};

/// A cube is a square of this many units a side, and takes this many terms of each sum in a step.
const SIDE: usize = 16;

/// The rows, and the columns, for each unit if the matrix has enough of them.
const REPEAT: usize = 4;

/// With fewer tiles than this, sums are cut into parts.
const CUBES: usize = 512;

/// The fewest terms that are worth a part of their own.
const MIN_TERMS: usize = 256;

pub(crate) fn run(
    gpu: &Gpu,
    a: &View<'_, Buffer>,
    b: &View<'_, Buffer>,
    product: &Array<Buffer>,
) -> Result<()> {
    let (dtype, rank) = (product.dtype(), product.shape().len());
    let (m, k, n) = (a.shape()[rank - 2], a.shape()[rank - 1], b.shape()[rank - 1]);
    if m.min(k).min(n) == 1 || m * n < SIDE * SIDE / 4 {
        // The terms as `[.., M, K, N]`, summed over K.
        let terms = [a.shape(), &[n]].concat();
        let a = a.with(|layout| layout.with_new_axis(rank).broadcast_to(&terms));
        let b = b.with(|layout| layout.with_new_axis(rank - 2).broadcast_to(&terms));
        let shape = [&terms[..rank - 1], &[1, n]].concat();
        let product = Array::new(Buffer::from(product.view().data().clone()), dtype, &shape);
        return map::run(gpu, Expression::Product(dtype), &[a, b], &[&product]);
    }
    let layouts = [a.layout().clone(), b.layout().transposed(), Layout::contiguous(product.shape())];
    let (batches, [a_layout, b_layout, layout]) = batch::coalesce(layouts, rank - 2);
    let repeats = [m, n].map(|len| if len > 2 * SIDE { REPEAT } else { 1 });
    let tiles = [&batches[..], &[m.div_ceil(SIDE * repeats[0]), n.div_ceil(SIDE * repeats[1])]].concat();
    let count: usize = tiles.iter().product();
    let most = gpu.quirks()?.max_rounds / (SIDE + 2) * SIDE;
    let terms = k.div_ceil(CUBES.div_ceil(count)).max(MIN_TERMS).next_multiple_of(SIDE).min(most);
    let parts = k.div_ceil(terms);

    let (mut arguments, mut partials) = (Arguments::default(), Partials::default());
    arguments.words(tiles.into_iter().chain([parts, k, terms, product.len()]));
    for (view, layout, len) in [(a, &a_layout, m), (b, &b_layout, n)] {
        let &[.., across, along] = layout.strides() else { unreachable!("these are matrices") };
        arguments.input(view, layout);
        arguments.words([len, (along.unsigned_abs() <= across.unsigned_abs()).into()]);
    }
    arguments.layout(&layout);
    if parts > 1 {
        partials.reserve(product, parts);
    }
    partials.gather(gpu, dtype, |scratch| {
        arguments.output(scratch.unwrap_or(product));
        gpu.run(
            Matmul { dtype, batch_rank: batches.len(), repeats, direct: parts == 1 },
            count * parts,
            arguments,
        )
    })
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Matmul {
    dtype: DType,
    batch_rank: usize,
    /// The rows and the columns for each unit.
    repeats: [usize; 2],
    /// Whether a cube has all the terms, and writes the product itself and not a partial sum.
    direct: bool,
}

/// The rows of `a` or the columns of `b` that a cube needs: its lines.
struct Panel {
    array: Strided,
    lines: Int,
    /// Whether the terms of a line lie closer together than the lines do.
    contiguous: Flag,
    first_line: Int,
    repeats: usize,
    /// Where it starts in shared memory.
    offset: usize,
}

impl Panel {
    /// The place in shared memory of a term of line `lane + SIDE * repeat`. The pitch is odd, to spread the banks.
    fn slot(&self, term: Int, lane: Int, repeat: usize) -> Int {
        term * (SIDE * self.repeats + 1) + lane + (self.offset + SIDE * repeat)
    }
}

impl Kernel for Matmul {
    fn name(&self) -> String {
        "matmul".into()
    }

    fn record(&self) {
        let (dtype, zero) = (self.dtype, Recorded::literal(self.dtype, 0.0));
        let place = unravel(cube(), self.batch_rank + 3);
        let (batch, &[tile_row, tile_column, part]) =
            place.split_last_chunk().expect("three axes were added");
        let [k, terms, len] = words();
        let mut reserved = 0;
        let [a, b] = [(tile_row, self.repeats[0]), (tile_column, self.repeats[1])].map(|(tile, repeats)| {
            let (array, [lines, contiguous], offset) =
                (Strided::next(self.batch_rank + 2), words(), reserved);
            reserved += SIDE * (SIDE * repeats + 1);
            Panel {
                array,
                lines,
                contiguous: contiguous.eq(1),
                first_line: tile * (SIDE * repeats),
                repeats,
                offset,
            }
        });
        let (product, shared) = (Strided::next(self.batch_rank + 2), Slice::shared(dtype, reserved));
        let (row, column) = (unit() / SIDE, unit() % SIDE);
        let cells: Vec<_> = (0..a.repeats).flat_map(|i| (0..b.repeats).map(move |j| (i, j))).collect();
        let totals: Vec<_> = cells.iter().map(|_| Accumulator::new(dtype)).collect();

        let (first, end) = (part * terms, k.min(part * terms + terms));
        for_range(first, end, SIDE, |start| {
            for panel in [&a, &b] {
                let (term, lane) =
                    (panel.contiguous.select(column, row), panel.contiguous.select(row, column));
                for repeat in 0..panel.repeats {
                    let line = (panel.first_line + lane + SIDE * repeat).min(panel.lines - 1);
                    let value =
                        panel.array.load(&[batch, &[line, (start + term).min(k - 1)]].concat(), dtype);
                    let value = Recorded::select((start + term).lt(end), value.0, zero.0);
                    shared.store(panel.slot(term, lane, repeat), ogive_core::Num(value));
                }
            }
            barrier();
            let sums: Vec<_> = cells.iter().map(|_| Variable::new(zero)).collect();
            for_range(0, SIDE, 1, |term| {
                let [a, b] = [(&a, row), (&b, column)].map(|(panel, lane)| {
                    Vec::from_iter(
                        (0..panel.repeats).map(|repeat| shared.load(panel.slot(term, lane, repeat), dtype)),
                    )
                });
                cells.iter().zip(&sums).for_each(|(&(i, j), sum)| sum.set(a[i].mul_add(b[j], sum.get())));
            });
            totals.iter().zip(sums).for_each(|(total, sum)| total.add(sum.get()));
            barrier();
        });

        for (&(i, j), total) in cells.iter().zip(totals) {
            let (row, column) = (a.first_line + row + SIDE * i, b.first_line + column + SIDE * j);
            when(row.lt(a.lines) & column.lt(b.lines), || {
                let position = product.position(&[batch, &[row, column]].concat());
                if self.direct {
                    product.slice.store(position, total.get().total());
                } else {
                    total.get().store(product.slice, position + part * len);
                }
            });
        }
    }
}
