//! Long rows: a radix sort from the lowest byte up, each pass by reduce-then-scan.
//!
//! A row is cut into spans of whole tiles, one for each cube. A pass counts the digits of each span, scans
//! the counts, and then sorts tile after tile in shared memory, so that each digit leaves as one run.

use cubecl::prelude::*;
use cubecl::server::Handle;
use ogive_core::{DType, Result};

use super::tile::{self, KEY_SHIFT, PLACE_MASK, Tile};
use crate::Gpu;
use crate::launch::{argument, launch};
use crate::stats::order::{Keying, Order, digit};
use crate::stats::records::{RecordBuffers, Records};
use crate::stats::rows::RowLayout;
use crate::stats::types::{E, K, Types};
use crate::stats::{BATCH, CUBES, UNITS, optional, scratch, transpose, unit};

/// The most tiles in a span, which keeps a unit within Mesa's limit on loop iterations.
const MOST_TILES: usize = 64;
/// The digits whose counts one cube scans: a sector of memory.
const SCANNED: usize = 8;

pub(super) fn sort(gpu: &Gpu, keying: Keying, from: &RecordBuffers, to: &RecordBuffers) -> Result<()> {
    let (types, count, length) = (keying.types, from.rows.count(), from.rows.length());
    // Steps alternate between scratch memory and the output's, and end in the output.
    let mut near = RecordBuffers { rows: RowLayout::dense(count, length), ..to.clone() };
    if near.values.is_none() {
        near.values = Some(scratch(gpu, types.element, count * length)?);
    }
    let far = RecordBuffers::scratch(gpu, types, count, length, to.positions.is_some())?;
    let passes = Passes::new(gpu, keying, &from.rows)?;
    // A step is a pass over one byte, or a copy.
    let copy = |records| transpose::is_worthwhile(records).then_some(None);
    let steps: Vec<_> =
        copy(from).into_iter().chain(keying.bits().step_by(8).map(Some)).chain(copy(to)).collect();
    let mut source = from;
    for (done, &step) in steps.iter().enumerate() {
        let target = match steps.len() - done {
            1 => to,
            left if left % 2 == 1 => &near,
            _ => &far,
        };
        match step {
            Some(shift) => passes.run(RadixDigit::At(shift), source, target)?,
            None => transpose::copy(gpu, types, source, target)?,
        }
        source = target;
    }
    Ok(())
}

/// What a pass sorts by.
#[derive(Clone, Copy)]
pub(super) enum RadixDigit<'a> {
    /// The byte of the key that starts at this bit.
    At(usize),
    /// Whether an element comes before its row's pivot, ties with it, or comes after.
    Around(&'a Handle),
}

/// What the passes over some rows share.
pub(super) struct Passes<'a> {
    gpu: &'a Gpu,
    keying: Keying,
    span: usize,
    spans: usize,
    /// Of shape `[rows, spans, 256]`.
    counts: Handle,
}

impl<'a> Passes<'a> {
    pub fn new(gpu: &'a Gpu, keying: Keying, rows: &RowLayout) -> Result<Self> {
        let capacity = tile::capacity(keying.types);
        let tiles = rows.length().div_ceil(capacity);
        let span = (tiles * rows.count()).div_ceil(CUBES).min(MOST_TILES) * capacity;
        let spans = rows.length().div_ceil(span);
        Ok(Self { gpu, keying, span, spans, counts: scratch(gpu, DType::U32, rows.count() * spans * UNITS)? })
    }

    /// One stable pass. What would land past the end of a row of `to` is dropped.
    pub fn run(&self, digits: RadixDigit<'_>, from: &RecordBuffers, to: &RecordBuffers) -> Result<()> {
        let Self { gpu, keying, span, spans, .. } = *self;
        let (types, rows) = (keying.types, from.rows.count());
        let (shift, pivots) = match digits {
            RadixDigit::At(shift) => (shift, None),
            RadixDigit::Around(pivots) => (0, Some(pivots)),
        };
        let pass = || -> Result<_> {
            let (pivoting, pivots) = (pivots.is_some().into(), optional(gpu, pivots, types.element)?);
            Ok(PassLaunch::new(keying.arg(), span, spans, shift, pivoting, pivots))
        };
        let counts = || argument(&self.counts, DType::U32);
        let (cubes, units) = (rows * spans, UNITS as u32);
        launch!(gpu, count_digits, cubes, units, types, pass()?, from.arg(gpu, types)?, counts());
        if spans > 1 {
            launch!(gpu, scan_spans, rows * UNITS / SCANNED, units, counts(), rows, spans);
        }
        let (from, to) = (from.arg(gpu, types)?, to.arg(gpu, types)?);
        launch!(gpu, distribute, cubes, units, types, pass()?, from, to, counts(), tile::items(types));
        Ok(())
    }
}

#[derive(CubeType, CubeLaunch)]
struct Pass {
    order: Order,
    span: usize,
    spans: usize,
    shift: usize,
    pivoting: u32,
    pivots: Box<[E]>,
}

#[cube]
impl Pass {
    fn pivot(&self, row: usize) -> K {
        self.order.key(self.pivots[select(self.pivoting != 0, row, 0usize)])
    }

    fn digit(&self, value: E, pivot: K) -> usize {
        let key = self.order.key(value);
        let side = usize::cast_from(key >= pivot) + usize::cast_from(key > pivot);
        select(self.pivoting != 0, side, digit(key, self.shift, 0xffu32))
    }

    /// This unit's place among the counts of a span.
    fn counter(&self, row: usize, span: usize) -> usize {
        (row * self.spans + span) * UNITS + unit()
    }
}

#[cube(launch, create_dummy_kernel)]
fn count_digits(_types: Types, pass: &Pass, from: &Records, counts: &mut [u32]) {
    // Cubes that run together take neighbouring rows, which share cache lines if they are interleaved.
    let (row, span) = (CUBE_POS % from.rows.count, CUBE_POS / from.rows.count);
    if span >= pass.spans {
        terminate!();
    }
    let histogram = Shared::<[Atomic<u32>]>::new_slice(UNITS);
    histogram[unit()].store(0u32);
    sync_cube();
    let (start, pivot) = (from.rows.start(row), pass.pivot(row));
    let end = min((span + 1) * pass.span, from.rows.length);
    let mut position = span * pass.span + unit();
    while position < end {
        let mut values = Array::<E>::new(BATCH);
        #[unroll]
        for item in 0..BATCH {
            values[item] = from.value(start, min(position + item * UNITS, end - 1));
        }
        #[unroll]
        for item in 0..BATCH {
            if position + item * UNITS < end {
                histogram[pass.digit(values[item], pivot)].fetch_add(1u32);
            }
        }
        position += BATCH * UNITS;
    }
    sync_cube();
    counts[pass.counter(row, span)] = histogram[unit()].load();
}

/// Adds to each count those of the same digit in the row's earlier spans.
#[cube(launch, create_dummy_kernel)]
fn scan_spans(counts: &mut [u32], rows: usize, spans: usize) {
    let lanes = comptime![UNITS / SCANNED];
    let row = CUBE_POS / lanes;
    if row >= rows {
        terminate!();
    }
    let (lane, column) = (unit() / SCANNED, unit() % SCANNED);
    let first = row * spans * UNITS + (CUBE_POS % lanes) * SCANNED + column;
    let share = spans.div_ceil(lanes);
    let (begin, end) = (lane * share, min((lane + 1) * share, spans));
    let mut totals = Shared::<[u32]>::new_slice(UNITS);
    let mut total = 0u32;
    for span in begin..end {
        total += counts[first + span * UNITS];
    }
    totals[unit()] = total;
    sync_cube();
    let mut running = 0u32;
    for earlier in 0..lane {
        running += totals[earlier * SCANNED + column];
    }
    for span in begin..end {
        running += counts[first + span * UNITS];
        counts[first + span * UNITS] = running;
    }
}

#[cube(launch, create_dummy_kernel)]
fn distribute(
    _types: Types,
    pass: &Pass,
    from: &Records,
    to: &mut Records,
    counts: &[u32],
    #[comptime] items: usize,
) {
    let (row, span) = (CUBE_POS % from.rows.count, CUBE_POS / from.rows.count);
    if span >= pass.spans {
        terminate!();
    }
    let capacity = comptime![items * UNITS];
    let mut values = Shared::<[E]>::new_slice(capacity);
    let mut offsets = Shared::<[usize]>::new_slice(comptime![UNITS + 1]);
    let mut tile = Tile::new(items);
    let mut any_kept = Shared::<[u32]>::new_slice(1usize);
    if unit() == 0 {
        any_kept[0] = 0u32;
    }

    // Each unit keeps track of where the next element with its digit goes.
    let before = select(span == 0, 0u32, counts[pass.counter(row, max(span, 1usize) - 1)]) as usize;
    let (smaller, _) = tile.scan(counts[pass.counter(row, pass.spans - 1)] as usize);
    let mut next = smaller + before;
    // In a top-k, most spans have nothing that is kept.
    if counts[pass.counter(row, span)] as usize > before && next < to.rows.length {
        any_kept[0] = 1u32;
    }
    let begin = span * pass.span;
    let end = min(begin + pass.span, from.rows.length);
    let tiles = select(workgroup_uniform_load(&any_kept[0]) == 0, 0usize, (end - begin).div_ceil(capacity));

    let (start, target, pivot) = (from.rows.start(row), to.rows.start(row), pass.pivot(row));
    for number in 0..tiles {
        let first = begin + number * capacity;
        let filled = min(end - first, capacity);
        #[unroll]
        for item in 0..items {
            let place = item * UNITS + unit();
            values[place] = from.value(start, first + min(place, filled - 1));
        }
        for item in 0..items {
            let place = item * UNITS + unit();
            let digit = select(place < filled, pass.digit(values[place], pivot), 0xffusize);
            tile.tags[place] = (digit << KEY_SHIFT) | place;
        }
        tile.sort(select(pass.pivoting != 0, 2usize, 8usize));

        let run = first_at_least(&tile, unit() << KEY_SHIFT, filled);
        offsets[unit()] = run;
        if unit() == 0 {
            offsets[UNITS] = filled;
        }
        sync_cube();
        let run_end = offsets[unit() + 1];
        sync_cube();
        offsets[unit()] = next - run;
        next += run_end - run;
        sync_cube();

        for item in 0..items {
            let index = item * UNITS + unit();
            let tag = tile.tags[index];
            let position = offsets[tag >> KEY_SHIFT] + index;
            if index < filled && position < to.rows.length {
                let place = tag & PLACE_MASK;
                to.store(target, position, values[place], from.origin(start, first + place));
            }
        }
        sync_cube();
    }
}

/// The number of sorted tags below `bound`, among the first `filled`.
#[cube]
fn first_at_least(tile: &Tile, bound: usize, filled: usize) -> usize {
    let mut low = 0usize;
    let mut high = filled;
    while low < high {
        let middle = (low + high) / 2;
        let below = tile.tags[middle] < bound;
        low = select(below, middle + 1, low);
        high = select(below, high, middle);
    }
    low
}
