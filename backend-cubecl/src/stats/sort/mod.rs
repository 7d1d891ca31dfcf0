//! Stable sorts: by counting for tiny rows, in one tile for short ones, by radix passes for long ones.

mod long;
mod pass;
mod short;
mod tile;

use cubecl::server::Handle;
use ogive_core::Result;

use super::order::Keying;
use super::records::RecordBuffers;
use crate::Gpu;
use pass::{Passes, RadixDigit};
use tile::Tile;

/// Whether rows of this length are sorted in one launch.
pub(super) fn fits_tile(gpu: &Gpu, keying: Keying, length: usize) -> bool {
    length <= Tile::new(gpu, keying.key()).capacity()
}

/// Fills the rows of `to` with the sorted rows of `from`. They may be shorter only if those [fit a tile](fits_tile).
pub(super) fn sort_rows(gpu: &Gpu, keying: Keying, from: &RecordBuffers, to: &RecordBuffers) -> Result<()> {
    if fits_tile(gpu, keying, from.rows.length()) {
        short::sort(gpu, keying, from, to)
    } else {
        long::sort(gpu, keying, from, to)
    }
}

/// Fills each row of `to` with the elements of `from` that a sort puts up to that row's pivot, in one stable pass.
pub(super) fn partition(
    gpu: &Gpu,
    keying: Keying,
    pivots: &Handle,
    from: &RecordBuffers,
    to: &RecordBuffers,
) -> Result<()> {
    Passes::new(gpu, keying, &from.rows)?.run(RadixDigit::Around(pivots), from, to)
}
