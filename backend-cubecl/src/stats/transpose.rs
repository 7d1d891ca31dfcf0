//! Copies between interleaved and dense rows, so that kernels that make many passes read whole cache lines.

use cubecl::prelude::*;
use ogive_core::Result;

use super::records::{RecordBuffers, Records};
use super::rows::Rows;
use super::types::{E, Types};
use super::{UNITS, unit};
use crate::Gpu;
use crate::launch::launch;

/// The rows of a full tile.
const SIDE: usize = 32;
const AREA: usize = SIDE * SIDE;

/// Whether rows are so interleaved that a unit would use one element of each sector that it fetches.
pub(super) fn is_worthwhile(records: &RecordBuffers) -> bool {
    records.rows.interleaved() >= 8
}

/// The same values in dense rows, if that is worthwhile.
pub(super) fn packed(gpu: &Gpu, types: Types, from: &RecordBuffers) -> Result<RecordBuffers> {
    if !is_worthwhile(from) {
        return Ok(from.clone());
    }
    let to = RecordBuffers::scratch(gpu, types, from.rows.count(), from.rows.length(), false)?;
    copy(gpu, types, from, &to)?;
    Ok(to)
}

pub(super) fn copy(gpu: &Gpu, types: Types, from: &RecordBuffers, to: &RecordBuffers) -> Result<()> {
    let height = from.rows.count().next_power_of_two().min(SIDE);
    let cubes = from.rows.count().div_ceil(height) * from.rows.length().div_ceil(AREA / height);
    launch!(gpu, copy_tile, cubes, UNITS as u32, types, from.arg(gpu, types)?, to.arg(gpu, types)?, height);
    Ok(())
}

#[cube(launch, create_dummy_kernel)]
fn copy_tile(_types: Types, from: &Records, to: &mut Records, height: usize) {
    // Each row of the tile has a spare place, against bank conflicts.
    let mut values = Shared::<[E]>::new_slice(comptime![AREA + SIDE]);
    let mut origins = Shared::<[usize]>::new_slice(comptime![AREA + SIDE]);
    for index in range_stepped(unit(), AREA, UNITS) {
        let (row, position, place) = locate(&from.rows, index, height);
        if row < from.rows.count && position < from.rows.length {
            let start = from.rows.start(row);
            values[place] = from.value(start, position);
            origins[place] = from.origin(start, position);
        }
    }
    sync_cube();
    for index in range_stepped(unit(), AREA, UNITS) {
        let (row, position, place) = locate(&to.rows, index, height);
        if row < to.rows.count && position < to.rows.length {
            let start = to.rows.start(row);
            to.store(start, position, values[place], origins[place]);
        }
    }
}

/// The row, position and place in the tile of the cube's element `index`, in the order of memory.
#[cube]
fn locate(rows: &Rows, index: usize, height: usize) -> (usize, usize, usize) {
    let (width, groups) = (AREA / height, rows.count.div_ceil(height));
    let (row, column) = rows.visit_block(index, height, width);
    (CUBE_POS % groups * height + row, CUBE_POS / groups * width + column, row * (width + 1) + column)
}
