//! Looks up a window in each row of a table, and adds windows back.
//!
//! No two units add to one number. Each takes some windows in order, into a table of its own, and a map sums those.

use ogive_core::{Array, Backend, DType, Layout, Result, Typed, View, by_rows_of_table};

use crate::code::{Flag, Int, Recorded, Slice, Strided, UNITS, cube, for_range, unit, unravel, when, words};
use crate::expression::Expression;
use crate::kernel::{Arguments, Kernel};
use crate::sum::Sum;
use crate::{Buffer, Gpu, batch, map, stats};

/// The fewest windows that a unit adds.
const WINDOWS_PER_UNIT: usize = 16;

pub(crate) fn gather(
    gpu: &Gpu,
    table: &View<'_, Buffer>,
    positions: &View<'_, Buffer>,
    windows: &Array<Buffer>,
) -> Result<()> {
    let (rank, count) = (positions.shape().len(), positions.layout().len());
    let (shape, layouts) = batch::coalesce([table, positions].map(|view| view.layout().clone()), rank);
    let mut arguments = Arguments::default();
    arguments.words([count, table.shape()[rank]].into_iter().chain(shape.iter().copied()));
    arguments.input(table, &layouts[0]);
    arguments.input(positions, &layouts[1]);
    arguments.output(windows);
    let kernel = Gather(Windows { dtype: table.dtype(), rank: shape.len(), width: windows.shape()[rank] });
    gpu.run(kernel, count.div_ceil(UNITS), arguments)
}

pub(crate) fn scatter_add(
    gpu: &Gpu,
    windows: &View<'_, Buffer>,
    positions: &View<'_, Buffer>,
    table: &Array<Buffer>,
) -> Result<()> {
    let (rank, dtype) = (positions.shape().len(), table.dtype());
    let (len, width) = (table.shape()[rank], windows.shape()[rank]);
    let layouts = by_rows_of_table(windows, positions, table.shape()).map(|view| view.layout().clone());
    let (shape, layouts) = batch::coalesce(layouts, rank);
    let rows = table.len() / len;
    let members = positions.layout().len() / rows;
    // So the units' own tables take a few numbers for each window.
    let parts = members.div_ceil((len / 2).max(WINDOWS_PER_UNIT).min(gpu.quirks()?.max_rounds / 2));

    let sums = gpu.allocate(dtype, &[rows, parts, len, 2])?;
    stats::clear(gpu, &sums)?;
    let mut arguments = Arguments::default();
    arguments.words([rows * parts, len, parts, members]);
    arguments.input(windows, &layouts[0]);
    arguments.input(positions, &layouts[1]);
    arguments.output(&sums);
    arguments.words(shape.iter().copied());
    gpu.run(
        ScatterAdd(Windows { dtype, rank: shape.len(), width }),
        (rows * parts).div_ceil(UNITS),
        arguments,
    )?;

    let summed_first: Vec<_> = [rank, rank + 2].into_iter().chain(0..rank).chain([rank + 1]).collect();
    let layout =
        Layout::contiguous(&[&table.shape()[..rank], &[parts, len, 2]].concat()).with_axes(&summed_first);
    map::run(gpu, Expression::Copy(dtype), &[sums.view().with(|_| layout)], &[table])
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Windows {
    dtype: DType,
    rank: usize,
    width: usize,
}

impl Windows {
    /// For each place in the window at `index`, its place in a row of `len`, and whether the row has that.
    fn places(&self, positions: &Strided, index: &[Int], len: Int) -> Vec<(Int, Flag)> {
        let end = positions.slice.load_index(positions.position(index), self.dtype, len + (self.width - 1));
        (0..self.width).rev().map(|lag| (end - lag, (end - lag).lt(len))).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Gather(Windows);

impl Kernel for Gather {
    fn name(&self) -> String {
        "gather".into()
    }

    fn record(&self) {
        let (Windows { dtype, rank, width }, [count, len]) = (self.0.clone(), words());
        let window = cube() * UNITS + unit();
        let index = unravel(window, rank);
        let (table, positions, windows) = (Strided::next(rank + 1), Strided::next(rank), Slice::next());
        when(window.lt(count), || {
            for (place, (at, is_inside)) in self.0.places(&positions, &index, len).into_iter().enumerate() {
                windows.store(window * width + place, Recorded::literal(dtype, 0.0));
                when(is_inside, || {
                    windows.store(window * width + place, table.load(&[&index[..], &[at]].concat(), dtype))
                });
            }
        });
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct ScatterAdd(Windows);

impl Kernel for ScatterAdd {
    fn name(&self) -> String {
        "scatter_add".into()
    }

    fn record(&self) {
        let (Windows { dtype, rank, .. }, [units, len, parts, members]) = (self.0.clone(), words());
        let (windows, positions, sums) = (Strided::next(rank + 1), Strided::next(rank), Slice::next());
        let own = cube() * UNITS + unit();
        for_range(own % parts, own.lt(units).select(members, 0), parts, |member| {
            let index = unravel(own / parts * members + member, rank);
            for (place, (at, is_inside)) in self.0.places(&positions, &index, len).into_iter().enumerate() {
                when(is_inside, || {
                    let term = windows.load(&[&index[..], &[Int::index(place)]].concat(), dtype);
                    Sum::load(sums, own * len + at, dtype).plus(term).tidied().store(sums, own * len + at);
                });
            }
        });
    }
}
