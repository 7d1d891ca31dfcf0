//! Triangular systems, by substitution. A group of units shares each system's dot products.

use ogive_core::{Array, DType, Layout, Result, Typed, View};

use crate::code::{Int, Strided, UNITS, cube, for_range, unit, unravel, when, words};
use crate::kernel::{Arguments, Kernel};
use crate::sum::{Accumulator, Group, across_groups, tree};
use crate::{Buffer, Gpu, batch};

/// The terms of the longest dot product that a unit should add by itself.
const TERMS_PER_UNIT: usize = 8;

/// The most rounds that a row spends in the tree over its group, and around it.
const TREE_ROUNDS: usize = 13;

pub(crate) fn run(
    gpu: &Gpu,
    lower: &View<'_, Buffer>,
    transposed: bool,
    b: &View<'_, Buffer>,
    solution: &Array<Buffer>,
) -> Result<()> {
    let rank = b.shape().len() - 1;
    let (k, mut layouts) =
        (b.shape()[rank], [lower.layout(), b.layout(), solution.view().layout()].map(Layout::clone));
    if transposed {
        // An upper triangle is a lower one from the other end.
        layouts[0] = reversed(&layouts[0].transposed(), rank + 1);
        layouts = layouts.map(|layout| reversed(&layout, rank));
    }
    let (batches, layouts) = batch::coalesce(layouts, rank);
    let (systems, lanes) = (solution.len() / k, k.div_ceil(TERMS_PER_UNIT).next_power_of_two().min(UNITS));
    let rows_per_launch = gpu.quirks()?.max_rounds / (k / lanes + TREE_ROUNDS);
    if rows_per_launch == 0 {
        return Err(gpu.too_large());
    }
    for first in (0..k).step_by(rows_per_launch) {
        let mut arguments = Arguments::default();
        arguments.words([systems, lanes, first, k.min(first + rows_per_launch)]);
        arguments.words(tree(&[[lanes, 1]]));
        arguments.words(batches.iter().copied());
        arguments.input(lower, &layouts[0]);
        arguments.input(b, &layouts[1]);
        arguments.output(solution);
        arguments.layout(&layouts[2]);
        let kernel = Solve { dtype: solution.dtype(), batch_rank: batches.len() };
        gpu.run(kernel, systems.div_ceil(UNITS / lanes), arguments)?;
    }
    Ok(())
}

fn reversed(layout: &Layout, axis: usize) -> Layout {
    let mut strides = layout.strides().to_vec();
    let last = layout.offset().wrapping_add_signed((layout.shape()[axis] as isize - 1) * strides[axis]);
    strides[axis] = -strides[axis];
    Layout::new(layout.shape(), &strides, last)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Solve {
    dtype: DType,
    batch_rank: usize,
}

impl Kernel for Solve {
    fn name(&self) -> String {
        "solve_triangular".into()
    }

    fn record(&self) {
        let (dtype, [systems, lanes, first, end], tree) = (self.dtype, words(), words());
        let group = Group { place: unit() % lanes, stride: Int::index(1), count: lanes };
        let system = cube() * (Int::index(UNITS) / lanes) + unit() / lanes;
        let (active, batch) = (system.lt(systems), unravel(system, self.batch_rank));
        let [lower, b, solution] = [2, 1, 1].map(|own| Strided::next(self.batch_rank + own));
        let at = |index: &[Int]| [&batch, index].concat();
        for_range(first, end, 1, |row| {
            let known = Accumulator::empty(dtype);
            for_range(group.place, active.select(row, 0), lanes, |column| {
                known.add(lower.load(&at(&[row, column]), dtype) * solution.load(&at(&[column]), dtype));
            });
            let known = across_groups(&[(known.get(), group)], tree)[0];
            // The unit that will read an element writes it, so no other needs to see the write.
            when(active & (row % lanes).eq(group.place), || {
                let rest = -known.plus(-b.load(&at(&[row]), dtype)).total();
                solution.store(&at(&[row]), rest / lower.load(&at(&[row, row]), dtype));
            });
        });
    }
}
