//! Stable sorts: by counting for tiny rows, in shared memory for short ones, by radix passes for long ones.

mod long;
mod short;
mod tile;

use ogive_core::{Array, Layout, Result, Typed, View};

use super::order::Keying;
use super::records::RecordBuffers;
use super::rows::RowLayout;
use super::select::element_at_rank;
use super::types::Types;
use super::{require_shared_memory, transpose};
use crate::{Buffer, Gpu};
use long::Digits;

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
    let keying = Keying::new(Types::stored(gpu, x.dtype()), x.dtype(), descending);
    let from = RecordBuffers::input(RowLayout::new(x.layout(), &[axis])?, x.data());
    let to = RecordBuffers::output(RowLayout::new(&Layout::contiguous(shape), &[axis])?, values, indices);
    sort_rows(gpu, keying, &from, &to)
}

/// Fills the rows of `to` with the start of the sorted rows of `from`.
pub(super) fn sort_rows(gpu: &Gpu, keying: Keying, from: &RecordBuffers, to: &RecordBuffers) -> Result<()> {
    let (count, length, kept) = (from.rows.count(), from.rows.length(), to.rows.length());
    if length <= tile::capacity(keying.types) {
        return short::sort(gpu, keying, from, to);
    }
    if kept == length {
        return long::sort(gpu, keying, from, to);
    }
    let from = &transpose::packed(gpu, keying.types, from)?;
    // One stable pass around the last element that is kept brings the rest of them to the front.
    let pivots = element_at_rank(gpu, keying, from, kept - 1)?;
    let front = RecordBuffers::scratch(gpu, keying.types, count, kept, to.positions.is_some())?;
    long::Passes::new(gpu, keying, &from.rows)?.run(Digits::Around(&pivots), from, &front)?;
    sort_rows(gpu, keying, &front, to)
}
