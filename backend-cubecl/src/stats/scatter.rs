//! Adds gradients at the positions that a sort or a selection picked.

use cubecl::prelude::*;
use ogive_core::stats::kernel::ScatterJob;
use ogive_core::{Array, DType, Layout, Memory, Result, Typed};

use super::rows::{RowLayout, Rows};
use super::types::{A, E, Types};
use super::{UNITS, clear, unit};
use crate::launch::{argument, launch};
use crate::{Buffer, Gpu};

/// The terms that one unit adds in one launch, well within Mesa's limit on loop iterations.
const MOST_TERMS: usize = 16_384;

pub(crate) fn scatter(gpu: &Gpu, job: &ScatterJob<'_, Buffer>, output: &mut Array<Buffer>) -> Result<()> {
    let types = Types::summed(output.dtype(), output.dtype());
    let term_rows = RowLayout::new(job.values.layout(), &[0])?;
    let position_rows = RowLayout::new(job.positions.layout(), &[0])?;
    let output_rows = RowLayout::new(&Layout::contiguous(output.shape()), job.axes)?;
    let (rows, terms) = (term_rows.count(), term_rows.length());
    clear(gpu, output);
    // Terms that may collide are added by one unit for each row.
    let (units, batch) = if job.distinct { (rows * terms, terms) } else { (rows, MOST_TERMS) };
    for first in (0..terms).step_by(batch) {
        launch!(
            gpu,
            add_terms,
            units.div_ceil(UNITS),
            UNITS as u32,
            types,
            argument(job.values.data(), types.element),
            term_rows.arg(),
            argument(job.positions.data(), DType::U32),
            position_rows.arg(),
            argument(output.memory().data(), types.element),
            output_rows.arg(),
            BatchLaunch::new(
                first,
                terms.min(first + batch),
                job.positions.dtype().size() / size_of::<u32>(),
                job.distinct.into()
            ),
        );
    }
    Ok(())
}

#[derive(CubeType, CubeLaunch)]
struct Batch {
    first: usize,
    end: usize,
    words_per_position: usize,
    distinct: u32,
}

#[cube(launch, create_dummy_kernel)]
fn add_terms(
    _types: Types,
    terms: &[E],
    term_rows: &Rows,
    positions: &[u32],
    position_rows: &Rows,
    output: &mut [E],
    output_rows: &Rows,
    batch: &Batch,
) {
    let index = CUBE_POS * UNITS + unit();
    if batch.distinct != 0 {
        if index < position_rows.count * position_rows.length {
            let (row, term) = position_rows.visit(index, position_rows.count);
            let position =
                positions[position_rows.at(position_rows.start(row), term) * batch.words_per_position];
            if (position as usize) < output_rows.length {
                output[output_rows.at(output_rows.start(row), position as usize)] =
                    terms[term_rows.at(term_rows.start(row), term)];
            }
        }
    } else if index < position_rows.count {
        let term_start = term_rows.start(index);
        let position_start = position_rows.start(index);
        let output_start = output_rows.start(index);
        for term in batch.first..batch.end {
            let position = positions[position_rows.at(position_start, term) * batch.words_per_position];
            if (position as usize) < output_rows.length {
                let at = output_rows.at(output_start, position as usize);
                let sum = A::cast_from(output[at]) + A::cast_from(terms[term_rows.at(term_start, term)]);
                output[at] = E::cast_from(sum);
            }
        }
    }
}
