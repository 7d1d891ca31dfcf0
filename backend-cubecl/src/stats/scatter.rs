//! Adds gradients at the positions that a sort or a selection picked.

use ogive_core::stats::kernel::ScatterJob;
use ogive_core::{Array, DType, Layout, Memory, Result, Typed};

use super::rows::{RowAxes, RowLayout, Rows};
use super::{clear, global_unit};
use crate::code::{Int, Slice, UNITS, for_range, when, words};
use crate::kernel::{Access, Arguments, Kernel};
use crate::{Buffer, Gpu};

/// The terms that one unit adds in one launch, well within Mesa's limit on loop iterations.
const MOST_TERMS: usize = 16_384;

pub(crate) fn scatter(gpu: &Gpu, job: &ScatterJob<'_, Buffer>, output: &mut Array<Buffer>) -> Result<()> {
    let (dtype, words) = (output.dtype(), job.positions.dtype().size() / size_of::<u32>());
    let position_rows = RowLayout::new(job.positions.layout(), &[0])?;
    let arrays = [
        (RowLayout::new(job.values.layout(), &[0])?, job.values.data(), dtype, 1, Access::Read),
        (position_rows.clone(), job.positions.data(), DType::U32, words, Access::Read),
        (
            RowLayout::new(&Layout::contiguous(output.shape()), job.axes)?,
            output.memory().data(),
            dtype,
            1,
            Access::Write,
        ),
    ];
    let (rows, terms) = (position_rows.count(), position_rows.length());
    clear(gpu, output)?;
    // Terms that may collide are added by one unit for each row.
    let (units, batch) = if job.distinct { (rows * terms, terms) } else { (rows, MOST_TERMS) };
    for first in (0..terms).step_by(batch) {
        let mut arguments = Arguments::default();
        arguments.words([
            units,
            first,
            terms.min(first + batch),
            words,
            (position_rows.interleaved() > 1).into(),
        ]);
        let axes = arrays.each_ref().map(|(rows, handle, dtype, words, access)| {
            rows.bind(&mut arguments, handle, *dtype, *words, *access);
            rows.pass(&mut arguments)
        });
        gpu.run(
            Scatter { dtype: dtype.computed_in(), axes, distinct: job.distinct },
            units.div_ceil(UNITS),
            arguments,
        )?;
    }
    Ok(())
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Scatter {
    dtype: DType,
    /// Of the terms, the positions and the output.
    axes: [RowAxes; 3],
    distinct: bool,
}

impl Kernel for Scatter {
    fn name(&self) -> String {
        "scatter".into()
    }

    fn record(&self) {
        let [units, first, end, words_per_position, is_interleaved] = words();
        let [terms, positions, output] = self.axes.map(|axes| (Slice::next(), Rows::next(axes)));
        let add = |row: Int, term: Int| {
            let at = |(_, rows): &(Slice, Rows), position| rows.at(rows.start(row), position);
            let position = positions.0.get(at(&positions, term) * words_per_position).bits();
            when(position.lt(output.1.length), || {
                let (term, target) = (terms.0.load(at(&terms, term), self.dtype), at(&output, position));
                output.0.store(
                    target,
                    if self.distinct { term } else { output.0.load(target, self.dtype) + term },
                );
            });
        };
        when(global_unit().lt(units), || {
            if self.distinct {
                let (row, term) = positions.1.visit(global_unit(), is_interleaved.eq(1));
                add(row, term);
            } else {
                for_range(first, end, 1, |term| add(global_unit(), term));
            }
        });
    }
}
