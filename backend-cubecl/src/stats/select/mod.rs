//! Order statistics: by radix histograms, or from a sort where rows are short or the picks are many.

mod histogram;
mod ranks;
mod search;

use cubecl::prelude::*;
use cubecl::server::Handle;
use ogive_core::stats::kernel::{Picks, SelectJob};
use ogive_core::{Result, Typed};

use super::order::{Keying, Order};
use super::records::{RecordBuffers, Records};
use super::rows::RowLayout;
use super::sort::sort_rows;
use super::types::Types;
use super::{UNITS, require_shared_memory, scratch, transpose, unit};
use crate::launch::launch;
use crate::{Buffer, Gpu};
use ranks::{RankTable, Ranks};
use search::SLOTS;

/// A row needs this many elements for each batch of picks to repay the work on the histograms themselves.
const LEAST_LENGTH: usize = 1024;
/// Each batch of picks reads the row once for each byte. Past this many, a sort moves less memory.
const MOST_BATCHES: usize = 4;

pub(crate) fn pick(gpu: &Gpu, job: &SelectJob<'_, Buffer>, picks: &mut Picks<Buffer>) -> Result<()> {
    require_shared_memory(gpu)?;
    let dtype = job.x.dtype();
    let mut types = Types::stored(gpu, dtype);
    types.accumulator = picks.weights.as_ref().map_or(types.accumulator, Typed::dtype);
    let (keying, sorting) = (Keying::new(types, dtype, false), Types::stored(gpu, dtype));
    let rows = RowLayout::new(job.x.layout(), job.axes)?;
    let rows = if picks.positions.is_some() { rows } else { rows.in_memory_order() };
    let (count, length) = (rows.count(), rows.length());
    let ranks = RankTable::quantiles(gpu, job, length, picks.weights.as_ref())?;
    let from = RecordBuffers::input(rows, job.x.data());
    let to = RowLayout::columns(count, ranks.picks);
    let to = RecordBuffers::output(to, Some(&picks.values), picks.positions.as_ref());

    let batches = ranks.picks.div_ceil(SLOTS);
    if batches <= MOST_BATCHES && length >= batches * LEAST_LENGTH {
        return histogram::pick(gpu, keying, &ranks, &transpose::packed(gpu, sorting, &from)?, &to);
    }
    let sorted = RecordBuffers::scratch(gpu, types, count, length, to.positions.is_some())?;
    sort_rows(gpu, Keying::new(sorting, dtype, false), &from, &sorted)?;
    let (sorted, to) = (sorted.arg(gpu, types)?, to.arg(gpu, types)?);
    let cubes = (count * ranks.picks).div_ceil(UNITS);
    launch!(
        gpu,
        pick_from_sorted,
        cubes,
        UNITS as u32,
        types,
        keying.arg(),
        ranks.arg(gpu, types)?,
        sorted,
        to
    );
    Ok(())
}

/// For each row, the element that a sort would put at `rank`.
pub(super) fn element_at_rank(
    gpu: &Gpu,
    keying: Keying,
    from: &RecordBuffers,
    rank: usize,
) -> Result<Handle> {
    let count = from.rows.count();
    let elements = scratch(gpu, keying.types.element, count)?;
    let to = RecordBuffers::input(RowLayout::columns(count, 1), &elements);
    histogram::pick(gpu, keying, &RankTable::single(gpu, rank)?, from, &to)?;
    Ok(elements)
}

#[cube(launch, create_dummy_kernel)]
fn pick_from_sorted(_types: Types, order: &Order, ranks: &mut Ranks, sorted: &Records, to: &mut Records) {
    let index = CUBE_POS * UNITS + unit();
    let (row, pick) = (index % to.rows.count, index / to.rows.count);
    if pick < to.rows.length {
        let start = sorted.rows.start(row);
        // Bisects for the first NaN, trying the last element first as there is seldom one.
        let mut numbers = 0usize;
        let mut high = sorted.rows.length;
        let mut middle = high - 1;
        while numbers < high {
            let nan = order.is_nan(order.key(sorted.value(start, middle)));
            numbers = select(nan, numbers, middle + 1);
            high = select(nan, middle, high);
            middle = (numbers + high) / 2;
        }
        let rank = ranks.rank(pick, row, to.rows.count, numbers, sorted.rows.length);
        let target = to.rows.start(row);
        to.store(target, pick, sorted.value(start, rank), sorted.origin(start, rank));
    }
}
