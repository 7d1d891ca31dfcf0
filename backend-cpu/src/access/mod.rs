//! Reads and writes arrays of any layout and type, for every kernel.
//!
//! An array is seen as a [`Grid`] of rows and columns. A [`Source`] reads a block of it in the type that a kernel
//! works in, and a [`Target`] writes one. Outputs are not zeroed first, and several threads write to each.
//!
//! The `unsafe` code for that is all in this module, and rests on four invariants:
//!
//! 1. **A grid lies inside its memory.** That is checked when a `Source` or an [`Output`] is made, and each block is
//!    checked against its grid. The copying loops then need no checks of their own.
//! 2. **An element of an output has one writer.** An output's grid reaches each element once. Its `Target` cannot be
//!    cloned, but only split, and it gives up each block as it writes it.
//! 3. **An output is empty until it is whole.** Targets count what they write, and the `Output` sets the array's length
//!    only if that comes to every element. A kernel that fails, panics or skips a part leaves nothing to read.
//! 4. **Unwritten memory is never read.** It is reached only through raw pointers and `MaybeUninit`.

mod boxes;
mod convert;
mod output;
mod shared;
mod source;
mod target;
#[cfg(test)]
mod tests;
mod tiling;
mod transfer;
mod walk;

use std::ops::Range;

use ogive_core::Layout;

pub(crate) use boxes::{BoxedOutput, Boxes, Region};
pub(crate) use output::{Output, allocate};
pub(crate) use shared::{Atomics, Collector};
pub(crate) use source::{Source, Tile, load, loaded};
pub(crate) use {target::Target, tiling::Tiling, walk::Walk};

/// An array as rows and columns.
#[derive(Clone)]
pub(crate) struct Grid {
    pub rows: Walk,
    pub columns: Walk,
    origin: usize,
}

/// A rectangle of a [`Grid`], as *lines* of consecutive values.
#[derive(Clone)]
pub(crate) struct Block {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// Whether a line holds a column, so that SIMD lanes are rows. Otherwise it holds a row.
    pub across: bool,
}

/// Scratch that one thread reuses from block to block.
#[derive(Clone, Default)]
pub(crate) struct Buffers {
    /// The position of each line of a block.
    lines: Vec<usize>,
    /// The values of a block that could not be borrowed.
    values: Vec<u64>,
    staging: transfer::Staging,
}

impl Grid {
    /// Columns run over `axes`, in row-major order as they are listed, and rows over the other axes.
    pub fn new(layout: &Layout, axes: &[usize]) -> Self {
        let others = (0..layout.shape().len()).filter(|axis| !axes.contains(axis));
        let (rows, columns) = (Walk::along(layout, others), Walk::along(layout, axes.iter().copied()));
        Self { rows, columns, origin: layout.offset() }
    }

    /// One row, of all the elements in row-major order.
    #[inline]
    fn flat(layout: &Layout) -> Self {
        Self { rows: Walk::along(layout, 0..0), columns: Walk::new(layout), origin: layout.offset() }
    }

    /// The same rows, each from its far end.
    fn reverse(&mut self) {
        self.origin = self.origin.wrapping_add(self.columns.offset(self.columns.len - 1));
        self.columns.reverse();
    }

    /// Whether every position is below `len`.
    #[inline]
    fn fits(&self, len: usize) -> bool {
        let [mut low, mut high] = [self.origin as i128; 2];
        for reach in self.rows.reaches().chain(self.columns.reaches()) {
            (low, high) = (low.saturating_add(reach.min(0)), high.saturating_add(reach.max(0)));
        }
        self.rows.len == 0 || self.columns.len == 0 || (low >= 0 && high < len as i128)
    }

    #[inline]
    pub fn position(&self, row: usize, column: usize) -> usize {
        self.origin.wrapping_add(self.rows.offset(row)).wrapping_add(self.columns.offset(column))
    }

    /// Whether neighbouring rows lie closer together than neighbouring columns.
    pub fn is_transposed(&self) -> bool {
        self.rows.len > 1 && self.rows.step().unsigned_abs() < self.columns.step().unsigned_abs()
    }

    /// Finds where a block lies: each value is at one of `lines` plus the offset of an index in the returned range.
    fn locate(&self, block: &Block, lines: &mut Vec<usize>) -> (&Walk, Range<usize>) {
        assert!(block.rows.end <= self.rows.len && block.columns.end <= self.columns.len);
        let (rows, columns) = ((&self.rows, block.rows.clone()), (&self.columns, block.columns.clone()));
        let (outer, inner) = if block.across { (columns, rows) } else { (rows, columns) };
        outer.0.offsets(outer.1, self.origin, lines);
        inner
    }

    /// Where the next `len` columns of the first row start, and their number if they are likely to be consecutive.
    #[inline]
    fn upcoming(&self, column: usize, len: usize) -> (usize, usize) {
        (self.position(0, column), if self.columns.step() == 1 && self.columns.run >= len { len } else { 0 })
    }
}

impl Block {
    /// Part of one row.
    pub fn of_row(row: usize, columns: Range<usize>) -> Self {
        Self { rows: row..row + 1, columns, across: false }
    }

    pub fn len(&self) -> usize {
        self.rows.len() * self.columns.len()
    }

    /// The number of values in a line.
    pub fn width(&self) -> usize {
        if self.across { self.rows.len() } else { self.columns.len() }
    }
}

/// The first `len` elements of a reused buffer, with any contents.
pub(crate) fn room<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        buffer.reserve_exact(len - buffer.len());
        buffer.resize(len, T::default());
    }
    &mut buffer[..len]
}

/// `len` bytes of a reused buffer, aligned for any element.
fn bytes(buffer: &mut Vec<u64>, len: usize) -> &mut [u8] {
    &mut bytemuck::cast_slice_mut(room(buffer, len.div_ceil(8)))[..len]
}
