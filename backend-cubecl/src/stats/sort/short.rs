//! Rows that fit a tile, sorted in one launch.

use cubecl::prelude::*;
use ogive_core::Result;

use super::tile::{self, KEY_SHIFT, PLACE_MASK, Tile};
use crate::Gpu;
use crate::launch::launch;
use crate::stats::order::{Keying, Order, digit};
use crate::stats::records::{RecordBuffers, Records};
use crate::stats::types::{E, Types};
use crate::stats::{UNITS, unit};

/// Up to this length, comparing all pairs takes fewer instructions than the rounds of a tile.
const TINY: usize = 32;

pub(super) fn sort(gpu: &Gpu, keying: Keying, from: &RecordBuffers, to: &RecordBuffers) -> Result<()> {
    let (types, count, length) = (keying.types, from.rows.count(), from.rows.length());
    let (from, to) = (from.arg(gpu, types)?, to.arg(gpu, types)?);
    if length <= TINY {
        let cubes = (count * length).div_ceil(UNITS);
        launch!(gpu, sort_by_counting, cubes, UNITS as u32, types, keying.arg(), from, to);
    } else {
        let rows = (tile::capacity(types) / length).min(count);
        let row_bits = rows.next_power_of_two().ilog2() as usize;
        let (cubes, items) = (count.div_ceil(rows), tile::items(types));
        launch!(gpu, sort_in_tile, cubes, UNITS as u32, types, keying.arg(), from, to, rows, row_bits, items);
    }
    Ok(())
}

/// Each unit counts the elements that come before its own.
#[cube(launch, create_dummy_kernel)]
fn sort_by_counting(_types: Types, order: &Order, from: &Records, to: &mut Records) {
    let index = CUBE_POS * UNITS + unit();
    if index < from.rows.count * from.rows.length {
        let (row, position) = from.rows.visit(index, from.rows.count);
        let start = from.rows.start(row);
        let value = from.value(start, position);
        let key = order.key(value);
        let mut rank = 0usize;
        for other in 0..from.rows.length {
            let rival = order.key(from.value(start, other));
            rank += usize::cast_from(select(rival == key, other < position, rival < key));
        }
        if rank < to.rows.length {
            let target = to.rows.start(row);
            to.store(target, rank, value, from.origin(start, position));
        }
    }
}

/// Sorts `rows_per_tile` rows as one, by key and then by row.
#[cube(launch, create_dummy_kernel)]
fn sort_in_tile(
    _types: Types,
    order: &Order,
    from: &Records,
    to: &mut Records,
    rows_per_tile: usize,
    row_bits: usize,
    #[comptime] items: usize,
) {
    let first_row = CUBE_POS * rows_per_tile;
    if first_row >= from.rows.count {
        terminate!();
    }
    let rows = min(rows_per_tile, from.rows.count - first_row);
    let length = from.rows.length;
    let filled = rows * length;
    let mut values = Shared::<[E]>::new_slice(comptime![items * UNITS]);
    let mut tile = Tile::new(items);
    for item in 0..items {
        let index = item * UNITS + unit();
        tile.tags[index] = index;
        if index < filled {
            let (row, position) = from.rows.visit(index, rows);
            values[row * length + position] = from.value(from.rows.start(first_row + row), position);
        }
    }
    sync_cube();

    let key_stages = (order.end_bit - order.low_bit).div_ceil(16);
    for stage in 0..key_stages + usize::cast_from(row_bits != 0) {
        let shift = order.low_bit + 16 * stage;
        for item in 0..items {
            let index = item * UNITS + unit();
            let place = tile.tags[index] & PLACE_MASK;
            // Empty places begin last and have the largest key, so they stay last.
            let mut key = 0xffffusize;
            if place < filled {
                if stage < key_stages {
                    key = digit(order.key(values[place]), shift, 0xffffu32);
                } else {
                    key = place / length;
                }
            }
            tile.tags[index] = (key << KEY_SHIFT) | place;
        }
        tile.sort(select(stage < key_stages, min(order.end_bit - shift, 16usize), row_bits));
    }

    for item in 0..items {
        let index = item * UNITS + unit();
        if index < rows * to.rows.length {
            let (row, rank) = to.rows.visit(index, rows);
            let place = tile.tags[row * length + rank] & PLACE_MASK;
            let origin = from.origin(from.rows.start(first_row + row), place - row * length);
            let target = to.rows.start(first_row + row);
            to.store(target, rank, values[place], origin);
        }
    }
}
