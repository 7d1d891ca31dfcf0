//! Writes an output a block at a time, from any thread.

use std::{borrow::Cow, mem::MaybeUninit, ops::Range, slice};

use bytemuck::Pod;
use ogive_core::{DType, Element};

use super::convert::is_same;
use super::{Block, Buffers, Collector, Grid, Output, transfer::Transfer};

/// The sole right to write a rectangle of an [`Output`]. It is split for each task, and written from its first column on.
pub(crate) struct Target<'a> {
    output: &'a Output<'a>,
    grid: Cow<'a, Grid>,
    /// The rectangle that is left.
    rows: Range<usize>,
    columns: Range<usize>,
    /// The number of elements written, which goes to the output's count on drop.
    written: usize,
}

impl<'a> Target<'a> {
    /// # Safety
    /// The grid must reach only elements of the output, each once, and none that another target has had.
    pub(super) unsafe fn new(output: &'a Output<'a>, grid: Cow<'a, Grid>) -> Self {
        debug_assert!(grid.fits(output.len));
        Self { output, rows: 0..grid.rows.len, columns: 0..grid.columns.len, grid, written: 0 }
    }

    /// The number of columns that are left.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Splits off the first `count` rows.
    pub fn take_rows(&mut self, count: usize) -> Self {
        let (rows, columns) = (take(&mut self.rows, count), self.columns.clone());
        Self { output: self.output, grid: self.grid.clone(), rows, columns, written: 0 }
    }

    /// Splits off the first `count` columns.
    pub fn take_columns(&mut self, count: usize) -> Self {
        let (rows, columns) = (self.rows.clone(), take(&mut self.columns, count));
        Self { output: self.output, grid: self.grid.clone(), rows, columns, written: 0 }
    }

    /// Writes the next columns of every row. `values` has their lines one after another, as the bits of the type `work`.
    ///
    /// A line holds a column if `across`, and otherwise a row.
    pub fn write<T: Pod>(&mut self, work: DType, across: bool, values: &[T], buffers: &mut Buffers) {
        self.write_bytes(work, across, bytemuck::cast_slice(values), buffers);
    }

    fn write_bytes(&mut self, work: DType, across: bool, values: &[u8], buffers: &mut Buffers) {
        let columns = take(&mut self.columns, values.len() / (work.size() * self.rows.len()));
        let block = Block { rows: self.rows.clone(), columns, across };
        let (walk, range) = self.grid.locate(&block, &mut buffers.lines);
        let (array, dtype, lines) = (self.output.start, self.output.dtype, &buffers.lines);
        // SAFETY: the block is inside the output (invariant 1), and was this target's alone (invariant 2).
        unsafe { Transfer { array, dtype, lines, walk, range }.write(work, values, &mut buffers.staging) };
        self.written += block.len();
    }

    /// Writes the next columns of a single row.
    #[inline]
    pub fn append<T: Element>(&mut self, values: &[T], buffers: &mut Buffers) {
        let Some(own) = self.lend(T::DTYPE, values.len()) else {
            return self.write(T::DTYPE, false, values, buffers);
        };
        own.write_copy_of_slice(values);
        // SAFETY: they were just written.
        unsafe { self.assume_written(values.len()) };
    }

    /// Whether this is a single row, whose next `len` columns are consecutive and hold the type `work` as it is.
    #[inline]
    pub fn can_lend(&self, work: DType, len: usize) -> bool {
        let Range { start, end } = self.columns;
        self.rows.len() == 1
            && len <= end - start
            && (work == self.output.dtype || is_same(work, self.output.dtype))
            && self.grid.columns.is_dense(&(start..start + len))
    }

    /// The next `len` columns, to write in place as the bits of the type `work`, if [`can_lend`](Self::can_lend).
    /// They stay the next ones until [`assume_written`](Self::assume_written).
    #[inline]
    pub fn lend<T: Element>(&mut self, work: DType, len: usize) -> Option<&mut [MaybeUninit<T>]> {
        assert_eq!(work.size(), size_of::<T>());
        // SAFETY: the elements are consecutive, inside the output and this target's alone, and have the size of a `T`.
        self.can_lend(work, len).then(|| unsafe { slice::from_raw_parts_mut(self.next().cast(), len) })
    }

    /// Moves on by `len` columns.
    ///
    /// # Safety
    /// They must all have been written, through [`lend`](Self::lend).
    #[inline]
    pub unsafe fn assume_written(&mut self, len: usize) {
        self.written += take(&mut self.columns, len).len();
    }

    /// Lets `fill` push the next `len` values from any threads, and then lends them to be put in order.
    ///
    /// # Panics
    /// Unless [`can_lend`](Self::can_lend), and `fill` pushes just so many.
    pub fn collect<T: Element>(
        &mut self,
        work: DType,
        len: usize,
        fill: impl FnOnce(&Collector<'_, T>),
    ) -> &mut [T] {
        let mut collector = Collector::new(self.lend(work, len).expect("the row is dense"));
        fill(&collector);
        assert!(collector.is_full(), "too few values were collected");
        let start = self.next().cast();
        // SAFETY: the collector has written them all, and they stay borrowed from this target.
        unsafe {
            self.assume_written(len);
            slice::from_raw_parts_mut(start, len)
        }
    }

    /// Fills a single dense row with zeros.
    pub fn zero(mut self) {
        let (dtype, len) = (self.output.dtype, self.width());
        assert!(self.can_lend(dtype, len));
        // SAFETY: the elements are consecutive, inside the output and this target's alone.
        unsafe {
            self.next().write_bytes(0, len * dtype.size());
            self.assume_written(len);
        }
    }

    /// The address and number of the bytes to prefetch for `len` columns of the first row. They may lie past its end.
    #[inline]
    pub fn upcoming(&self, column: usize, len: usize) -> (*const u8, usize) {
        let ((position, len), size) = (self.grid.upcoming(column, len), self.output.dtype.size());
        (self.output.start.wrapping_add(position.wrapping_mul(size)), len * size)
    }

    /// The address of the first element that is left.
    #[inline]
    fn next(&self) -> *mut u8 {
        let position = self.grid.position(self.rows.start, self.columns.start);
        self.output.start.wrapping_add(position.wrapping_mul(self.output.dtype.size()))
    }
}

impl Drop for Target<'_> {
    fn drop(&mut self) {
        if self.written > 0 {
            // SAFETY: this target wrote them, and no other had them (invariant 2).
            unsafe { self.output.count_written(self.written) };
        }
    }
}

/// Splits the first `count` indices off `range`.
#[inline]
fn take(range: &mut Range<usize>, count: usize) -> Range<usize> {
    assert!(count <= range.len(), "a write is outside its target");
    range.start += count;
    range.start - count..range.start
}
