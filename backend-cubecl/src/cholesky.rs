//! Cholesky factors, a few columns in each launch, with a unit for each row of each matrix.
//!
//! A unit reads only what earlier launches wrote. It factors the columns' block on the diagonal for itself, so that it
//! never waits for another.

use ogive_core::linalg::root_of_pivot;
use ogive_core::{Array, DType, Layout, Num, Real, Result, Typed, View};

use crate::code::{Float, Recorded, Strided, UNITS, cube, for_range, unit, unravel, when, words};
use crate::kernel::{Arguments, Kernel};
use crate::sum::Accumulator;
use crate::{Buffer, Gpu, batch};

/// The columns of one launch.
const COLUMNS: usize = 4;

pub(crate) fn run(gpu: &Gpu, a: &View<'_, Buffer>, lower: &Array<Buffer>) -> Result<()> {
    let rank = a.shape().len() - 2;
    let (size, layouts) = (a.shape()[rank], [a.layout().clone(), Layout::contiguous(a.shape())]);
    let ((batches, layouts), rows) = (batch::coalesce(layouts, rank), lower.len() / size);
    // A unit's one loop makes a round for each earlier column.
    if size > gpu.quirks()?.max_rounds {
        return Err(gpu.too_large());
    }
    for first in (0..size).step_by(COLUMNS) {
        let mut arguments = Arguments::default();
        arguments.words([rows, size, first]);
        arguments.words(batches.iter().copied());
        arguments.input(a, &layouts[0]);
        arguments.output(lower);
        arguments.layout(&layouts[1]);
        gpu.run(Cholesky { dtype: a.dtype(), batch_rank: batches.len() }, rows.div_ceil(UNITS), arguments)?;
    }
    Ok(())
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Cholesky {
    dtype: DType,
    batch_rank: usize,
}

impl Kernel for Cholesky {
    fn name(&self) -> String {
        "cholesky".into()
    }

    fn record(&self) {
        let (dtype, [count, size, first], place) = (self.dtype, words(), cube() * UNITS + unit());
        let (batch, own) = (unravel(place / size, self.batch_rank), place % size);
        let [a, lower] = [(); 2].map(|()| Strided::next(self.batch_rank + 2));
        let at = |row, column| [&batch[..], &[row, column]].concat();
        // The block's rows, of which those past the matrix repeat its last, and then this unit's own.
        let rows: Vec<_> = (0..COLUMNS).map(|i| (first + i).min(size - 1)).chain([own]).collect();
        let cells: Vec<_> =
            (0..=COLUMNS).flat_map(|i| (0..COLUMNS.min(i + 1)).map(move |j| (i, j))).collect();
        when(place.lt(count), || {
            let sums: Vec<_> = cells.iter().map(|_| Accumulator::empty(dtype)).collect();
            for_range(0, own.lt(first).select(0, first), 1, |column| {
                let known: Vec<_> = rows.iter().map(|&row| lower.load(&at(row, column), dtype)).collect();
                cells.iter().zip(&sums).for_each(|(&(i, j), sum)| sum.add(known[i] * known[j]));
            });
            let mut found: Vec<Vec<Float>> = vec![Vec::new(); COLUMNS + 1];
            for (&(i, j), sum) in cells.iter().zip(&sums) {
                let given = a.load(&at(rows[i], rows[j].min(rows[i])), dtype);
                let sum = (0..j).fold(sum.get(), |sum, k| sum.plus(found[i][k] * found[j][k]));
                let rest = -sum.plus(-given).total();
                let entry = if i == j { root_of_pivot(rest) } else { rest / found[j][j] };
                found[i].push(entry);
            }
            for (j, off_diagonal) in found[COLUMNS].iter().enumerate() {
                let (column, zero) = (first + j, Recorded::literal(dtype, 0.0));
                let entry = Recorded::select(own.eq(column), found[j][j].0, off_diagonal.0);
                let entry = Num(Recorded::select(own.lt(column), zero.0, entry));
                when(column.lt(size), || lower.store(&at(own, column), entry));
            }
        });
    }
}
