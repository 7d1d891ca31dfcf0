//! Matrix products: tiles through shared memory, or the map pattern where nothing would be reused.

use ogive_core::{Array, DType, Layout, Memory, Result, Typed, View};

use ogive_core::real::select;

use crate::batch;
use crate::code::{
    Float, Int, Recorded, Slice, Strided, VECTOR_BYTES, Variable, barrier, cube, for_range, unit, unravel,
    when, words,
};
use crate::expression::Expression;
use crate::kernel::{Arguments, Kernel};
use crate::sum::{Partials, Sum};
use crate::{Buffer, Gpu, map};

/// A cube is a square of this many units a side, and takes this many terms of each sum in a step.
const SIDE: usize = 16;

/// The most rows, or columns, of the product that a unit takes.
const MOST_REPEATS: usize = 8;

/// The most bytes of the product that a unit takes, on hardware and on a software driver. Each needs twice that in registers.
const TILE_BYTES: [usize; 2] = [256, 64];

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
    let mut repeats = [m, n].map(|len| len.div_ceil(SIDE).next_power_of_two().min(MOST_REPEATS));
    let bytes = |[rows, columns]: [usize; 2]| rows * columns * dtype.size();
    let shared = |repeats: [usize; 2]| {
        repeats.map(|count| Panel::len(dtype, count) * dtype.size()).iter().sum::<usize>()
    };
    let room = gpu.properties().hardware.max_shared_memory_size;
    while bytes(repeats) > TILE_BYTES[usize::from(!gpu.unrolls())] || shared(repeats) > room {
        repeats[usize::from(repeats[1] > repeats[0])] /= 2;
    }
    let tiles = [&batches[..], &[m.div_ceil(SIDE * repeats[0]), n.div_ceil(SIDE * repeats[1])]].concat();
    let count: usize = tiles.iter().product();
    let most = gpu.quirks()?.max_rounds / (SIDE + 2) * SIDE;
    // With fewer tiles than the device runs at once, sums are cut into parts.
    let at_once = gpu.processors() * (TILE_BYTES[0] / bytes(repeats)).min(4);
    let terms = k.div_ceil((at_once / count).max(1)).max(MIN_TERMS).next_multiple_of(SIDE).min(most);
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
        // A row's last run must be whole too.
        let run = gpu.run_length(product.memory().data(), dtype, &layout).min(1 << n.trailing_zeros().min(8));
        let (batch_rank, unrolled) = (batches.len(), if gpu.unrolls() { SIDE } else { 1 });
        gpu.run(
            Matmul { dtype, batch_rank, repeats, unrolled, direct: (parts == 1).then_some(run) },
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
    /// The terms in each round of the inner loop.
    unrolled: usize,
    /// If a cube has all the terms, and writes the product itself and not a partial sum: the length of its aligned runs.
    direct: Option<usize>,
}

/// The rows of `a` or the columns of `b` that a cube needs: its lines.
struct Panel {
    dtype: DType,
    array: Strided,
    lines: Int,
    first_line: Int,
    repeats: usize,
    /// The neighbouring lines among a unit's, which it reads as one vector.
    width: usize,
    /// The term that this unit fetches in each step, and the first of the lines. Neighbouring units are near in memory.
    fetched: [Int; 2],
    /// A step's terms of all lines, by term.
    shared: Slice,
}

impl Panel {
    fn width(dtype: DType, repeats: usize) -> usize {
        repeats.min(VECTOR_BYTES / dtype.size())
    }

    /// Its elements of shared memory.
    fn len(dtype: DType, repeats: usize) -> usize {
        SIDE * (SIDE * repeats + Self::width(dtype, repeats))
    }

    /// Takes the kernel's next buffer and words.
    fn next(dtype: DType, rank: usize, tile: Int, repeats: usize) -> Self {
        let (array, [lines, is_contiguous]) = (Strided::next(rank), words());
        let (row, column, width) = (unit() / SIDE, unit() % SIDE, Self::width(dtype, repeats));
        let fetched = [(column, row), (row, column)].map(|(a, b)| is_contiguous.eq(1).select(a, b));
        let shared = Slice::shared(dtype, Self::len(dtype, repeats));
        Self { dtype, array, lines, first_line: tile * (SIDE * repeats), repeats, width, fetched, shared }
    }

    /// Each term has a spare vector, which spreads a line over the banks of shared memory.
    fn slot(&self, term: Int, line: Int) -> Int {
        term * (SIDE * self.repeats + self.width) + line
    }

    /// This unit's share of the step from `start` on. Nothing is read past `end`.
    fn fetch(&self, batch: &[Int], start: Int, end: Int) -> Vec<Float> {
        let [term, lane] = self.fetched;
        let line = |repeat: usize| (self.first_line + lane + SIDE * repeat).min(self.lines - 1);
        let load = |repeat| {
            self.array.load(&[batch, &[line(repeat), (start + term).min(end - 1)]].concat(), self.dtype)
        };
        (0..self.repeats).map(load).collect()
    }

    /// Shows the cube what was fetched, with zeros from `end` on.
    fn post(&self, fetched: &[Float], start: Int, end: Int) {
        let [term, lane] = self.fetched;
        for (repeat, &number) in fetched.iter().enumerate() {
            self.shared.store(
                self.slot(term, lane + SIDE * repeat),
                (start + term).lt(end).choose(number, number.lit(0.0)),
            );
        }
    }

    /// The first line of each of a unit's vectors, within the tile.
    fn vectors(&self, lane: Int) -> impl Iterator<Item = Int> {
        (0..self.repeats / self.width).map(move |vector| (lane + vector * SIDE) * self.width)
    }

    /// One term of each of a unit's lines.
    fn read(&self, term: Int, lane: Int) -> Vec<Float> {
        let load = |line| self.shared.load_run(self.slot(term, line), self.width, self.width);
        self.vectors(lane).flat_map(load).map(|element| element.float(self.dtype)).collect()
    }
}

impl Kernel for Matmul {
    fn name(&self) -> String {
        "matmul".into()
    }

    fn record(&self) {
        let (dtype, rank) = (self.dtype, self.batch_rank + 2);
        let place = unravel(cube(), rank + 1);
        let (batch, &[tile_row, tile_column, part]) =
            place.split_last_chunk().expect("three axes were added");
        let [k, terms, len] = words();
        let a = Panel::next(dtype, rank, tile_row, self.repeats[0]);
        let b = Panel::next(dtype, rank, tile_column, self.repeats[1]);
        let (product, row, column) = (Strided::next(rank), unit() / SIDE, unit() % SIDE);
        let zeros = vec![Recorded::literal(dtype, 0.0); a.repeats * b.repeats];
        // A step's sum starts from the rounding error of the total, as in Kahan's method, which saves a third register.
        let (totals, sums) = (Variable::new(zeros.clone()), Variable::new(zeros));

        let (first, end) = (part * terms, k.min(part * terms + terms));
        let fetch = |start| (a.fetch(batch, start, end), b.fetch(batch, start, end));
        let fetched = Variable::new(fetch(first));
        for_range(first, end, SIDE, |start| {
            let (of_a, of_b) = fetched.get();
            a.post(&of_a, start, end);
            b.post(&of_b, start, end);
            barrier();
            // The next step's loads are under way while this one is computed.
            fetched.set(fetch(start + SIDE));
            for_range(0, SIDE, self.unrolled, |term| {
                sums.set((0..self.unrolled).fold(sums.get(), |sums, at| {
                    let (a, b) = (a.read(term + at, row), b.read(term + at, column));
                    let cells = a.iter().flat_map(|a| b.iter().map(move |&b| (a, b)));
                    cells.zip(sums).map(|((a, b), sum)| a.mul_add(b, sum)).collect()
                }));
            });
            let add = |(total, sum): (Float, Float)| {
                let high = total + sum;
                let low = (total - high) + sum;
                (high, select(low.is_finite(), low, 0.0))
            };
            let (highs, lows) = totals.get().into_iter().zip(sums.get()).map(add).unzip();
            totals.set(highs);
            sums.set(lows);
            barrier();
        });

        let cells: Vec<_> =
            totals.get().into_iter().zip(sums.get()).map(|(high, low)| Sum { high, low }).collect();
        let rows = a.vectors(row).flat_map(|first| (0..a.width).map(move |at| first + at));
        let run = self.direct.unwrap_or(1).min(b.width);
        for (row, cells) in rows.map(|row| a.first_line + row).zip(cells.chunks(b.repeats)) {
            let columns =
                b.vectors(column).flat_map(|first| (0..b.width).step_by(run).map(move |at| first + at));
            for (column, cells) in columns.map(|column| b.first_line + column).zip(cells.chunks(run)) {
                when(row.lt(a.lines) & column.lt(b.lines), || {
                    let position = product.position(&[batch, &[row, column]].concat());
                    if self.direct.is_some() {
                        let numbers: Vec<_> = cells.iter().map(|cell| cell.high + cell.low).collect();
                        product.slice.store_run(position, &numbers, run);
                    } else {
                        cells[0].store(product.slice, position + part * len);
                    }
                });
            }
        }
    }
}
