//! Reading and writing rectangles of any layout and type.

mod convert;
mod source;
mod target;
mod tiling;
mod transfer;
mod walk;

use std::ops::Range;

use ogive_core::{Layout, stats::kernel::split_rows};

use walk::Walk;
pub(super) use {source::Source, source::Tile, target::Target, tiling::Tiling};

/// An array as rows and columns.
#[derive(Clone)]
pub(super) struct Grid {
    pub rows: Walk,
    pub columns: Walk,
    origin: usize,
}

/// A rectangle of a [`Grid`], as *lines* of consecutive values.
#[derive(Clone)]
pub(super) struct Block {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// Whether a line holds a column, so that SIMD lanes are rows. Otherwise it holds a row.
    pub across: bool,
}

/// Scratch that one thread reuses from block to block.
#[derive(Default)]
pub(super) struct Buffers {
    lines: Vec<usize>,
    offsets: Vec<usize>,
    raw: Vec<u64>,
    converted: Vec<u64>,
}

impl Grid {
    /// Columns run over `axes`, in row-major order as they are listed.
    pub fn new(layout: &Layout, axes: &[usize]) -> Self {
        let [rows, columns] = split_rows(layout, axes).map(|part| Walk::new(&part));
        Self { rows, columns, origin: layout.offset() }
    }

    /// The same rows, each from its far end.
    pub fn reversed(self) -> Self {
        let origin = self.origin.wrapping_add(self.columns.offset(self.columns.len - 1));
        Self { columns: self.columns.reversed(), origin, ..self }
    }

    #[inline]
    pub fn position(&self, row: usize, column: usize) -> usize {
        self.origin.wrapping_add(self.rows.offset(row)).wrapping_add(self.columns.offset(column))
    }

    /// Whether neighbouring rows lie closer together than neighbouring columns.
    pub fn is_transposed(&self) -> bool {
        self.rows.len > 1 && self.rows.step().unsigned_abs() < self.columns.step().unsigned_abs()
    }

    /// Finds where a block lies: each value is at one of `buffers.lines` plus an offset of the returned walk.
    fn locate(&self, block: &Block, buffers: &mut Buffers) -> (&Walk, Range<usize>) {
        assert!(block.rows.end <= self.rows.len && block.columns.end <= self.columns.len);
        let (rows, columns) = ((&self.rows, block.rows.clone()), (&self.columns, block.columns.clone()));
        let (outer, inner) = if block.across { (columns, rows) } else { (rows, columns) };
        outer.0.offsets(outer.1, self.origin, &mut buffers.lines);
        inner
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

/// `len` bytes of a reused buffer, aligned for any element.
fn bytes(buffer: &mut Vec<u64>, len: usize) -> &mut [u8] {
    &mut bytemuck::cast_slice_mut(super::room(buffer, len.div_ceil(8)))[..len]
}
