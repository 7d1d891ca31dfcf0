//! Binary searches in sorted rows, with a unit for each value.

use cubecl::prelude::*;
use ogive_core::stats::Side;
use ogive_core::{Array, DType, Memory, Result, Typed, View};

use super::order::{Keying, Order};
use super::rows::{RowLayout, Rows};
use super::types::{E, Types};
use super::{UNITS, unit};
use crate::launch::{argument, launch};
use crate::{Buffer, Gpu};

pub(crate) fn search(
    gpu: &Gpu,
    sorted: &View<'_, Buffer>,
    values: &View<'_, Buffer>,
    side: Side,
    positions: &mut Array<Buffer>,
) -> Result<()> {
    let (types, axis) = (Types::stored(gpu, sorted.dtype()), sorted.shape().len() - 1);
    // One row that is broadcast to many may stand for more elements than a `RowLayout` takes.
    let starts = RowLayout::new(&sorted.layout().narrowed(axis, 0..1), &[axis])?;
    let value_rows = RowLayout::new(values.layout(), &[axis])?;
    launch!(
        gpu,
        find_positions,
        positions.len().div_ceil(UNITS),
        UNITS as u32,
        types,
        argument(sorted.data(), types.element),
        starts.arg(),
        argument(values.data(), types.element),
        value_rows.arg(),
        argument(positions.memory().data(), DType::U32),
        Keying::new(types, sorted.dtype(), false).arg(),
        SearchLaunch::new(
            sorted.shape()[axis],
            // A negative stride wraps, as the device's arithmetic does.
            sorted.layout().strides()[axis] as u32 as usize,
            (side == Side::Right).into(),
            positions.dtype().size() / size_of::<u32>()
        ),
    );
    Ok(())
}

#[derive(CubeType, CubeLaunch)]
struct Search {
    length: usize,
    step: usize,
    passes_equal: u32,
    words_per_position: usize,
}

#[cube(launch, create_dummy_kernel)]
fn find_positions(
    _types: Types,
    sorted: &[E],
    starts: &Rows,
    values: &[E],
    value_rows: &Rows,
    positions: &mut [u32],
    order: &Order,
    search: &Search,
) {
    let index = CUBE_POS * UNITS + unit();
    if index < value_rows.count * value_rows.length {
        let row = index / value_rows.length;
        let wanted = order.key(values[value_rows.at(value_rows.start(row), index - row * value_rows.length)]);
        let start = starts.start(row);
        // The answer lies between `found` and `found + span`.
        let mut found = 0usize;
        let mut span = search.length;
        while span > 0 {
            let half = span - span / 2;
            let key = order.key(sorted[start + (found + half - 1) * search.step]);
            if key < wanted || (key == wanted && search.passes_equal != 0) {
                found += half;
            }
            span -= half;
        }
        positions[index * search.words_per_position] = found as u32;
        if search.words_per_position == 2 {
            positions[index * 2 + 1] = 0u32;
        }
    }
}
