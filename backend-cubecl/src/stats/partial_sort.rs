//! The first elements of each sorted row: all of them for a sort, and `k` for `topk`.

use ogive_core::{Array, Layout, Result, Typed, View};

use super::order::Keying;
use super::records::RecordBuffers;
use super::rows::RowLayout;
use super::select::element_at_rank;
use super::sort::{fits_tile, partition, sort_rows};
use super::{require_shared_memory, transpose};
use crate::{Buffer, Gpu};

pub(crate) fn sort(
    gpu: &Gpu,
    x: &View<'_, Buffer>,
    axis: usize,
    descending: bool,
    values: Option<&Array<Buffer>>,
    indices: Option<&Array<Buffer>>,
) -> Result<()> {
    let Some(shape) = values.or(indices).map(Typed::shape) else { return Ok(()) };
    require_shared_memory(gpu)?;
    let keying = Keying::new(gpu, x.dtype(), descending);
    let from = RecordBuffers::input(RowLayout::new(x.layout(), &[axis])?, keying.element, x.data());
    let to = RecordBuffers::output(
        RowLayout::new(&Layout::contiguous(shape), &[axis])?,
        keying.element,
        values,
        indices,
    );
    let (count, length, kept) = (from.rows.count(), from.rows.length(), to.rows.length());
    if kept == length || fits_tile(gpu, keying, length) {
        return sort_rows(gpu, keying, &from, &to);
    }
    // The last element that is kept is the pivot that brings the rest of them to the front.
    let from = transpose::packed(gpu, &from)?;
    let pivots = element_at_rank(gpu, keying, &from, kept - 1)?;
    let front = RecordBuffers::scratch(gpu, keying.element, count, kept, to.positions.is_some())?;
    partition(gpu, keying, &pivots, &from, &front)?;
    sort_rows(gpu, keying, &front, &to)
}
