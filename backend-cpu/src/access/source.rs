//! Reads an input a block at a time.

use std::ops::Range;

use bytemuck::Pod;
use ogive_core::{DType, Element, Host, Memory, Typed, View};

use super::convert::{convert, is_same};
use super::transfer::{Staging, Transfer};
use super::{Block, Buffers, Grid, Walk, bytes};

pub(crate) struct Source<'a> {
    data: &'a [u8],
    dtype: DType,
    grid: Grid,
}

/// The values of a [`Block`].
#[derive(Clone, Copy)]
pub(crate) struct Tile<'a, T> {
    pub data: &'a [T],
    /// Where each line starts.
    pub lines: &'a [usize],
    pub width: usize,
    pub across: bool,
}

impl<'a, T: Pod> Tile<'a, T> {
    #[inline(always)]
    pub fn line(&self, index: usize) -> &'a [T] {
        &self.data[self.lines[index]..][..self.width]
    }

    pub fn rows(&self) -> usize {
        if self.across { self.width } else { self.lines.len() }
    }
}

/// Fills `values` with the elements of `view` from `start` on in row-major order, converted.
pub(crate) fn load<T: Element>(view: &View<'_>, start: usize, values: &mut [T]) {
    Source::flat(view).load(0, start, values, &mut Buffers::default());
}

/// All the elements of `view` in row-major order, converted.
pub(crate) fn loaded<T: Element>(view: &View<'_>) -> Vec<T> {
    let mut values = vec![T::zeroed(); view.layout().len()];
    load(view, 0, &mut values);
    values
}

impl<'a> Source<'a> {
    /// With a row's elements along `axes`.
    pub fn new(x: &View<'a>, axes: &[usize]) -> Self {
        Self::checked(x, Grid::new(x.layout(), axes))
    }

    /// With all the elements in one row.
    #[inline]
    pub fn flat(x: &View<'a>) -> Self {
        Self::checked(x, Grid::flat(x.layout()))
    }

    /// With each row's elements in the order of memory, for a result that does not depend on their order.
    pub fn unordered(x: &View<'a>, axes: &[usize]) -> Self {
        let mut axes = axes.to_vec();
        axes.sort_by_key(|&axis| std::cmp::Reverse(x.layout().strides()[axis].unsigned_abs()));
        Self::new(x, &axes)
    }

    #[inline]
    fn checked(x: &View<'a>, grid: Grid) -> Self {
        let (data, dtype) = (x.data(), x.dtype());
        let (len, size) = (data.len() >> dtype.size().ilog2(), dtype.size());
        assert!(grid.fits(len), "an input reaches outside its memory");
        assert!(len == 0 || Host::is_aligned(data, dtype), "an input is not aligned");
        Self { data: &data[..len * size], dtype, grid }
    }

    /// Makes each row start from its far end.
    pub fn reverse(&mut self) {
        self.grid.reverse();
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Part of a row without a copy, if its elements are consecutive and have the type `T`.
    #[inline]
    pub fn lend<T: Element>(&self, row: usize, columns: Range<usize>) -> Option<&'a [T]> {
        (self.dtype == T::DTYPE && self.grid.columns.is_dense(&columns)).then(|| {
            &bytemuck::cast_slice(self.data)[self.grid.position(row, columns.start)..][..columns.len()]
        })
    }

    /// Fills `values` with part of a row, converted.
    #[inline]
    pub fn load<T: Element>(&self, row: usize, start: usize, values: &mut [T], buffers: &mut Buffers) {
        let columns = start..start + values.len();
        match self.lend(row, columns.clone()) {
            Some(own) => values.copy_from_slice(own),
            None => self.read_row(row, columns, T::DTYPE, bytemuck::cast_slice_mut(values), buffers),
        }
    }

    /// One value in the type `work`, whose bits `T` holds.
    #[inline]
    pub fn get<T: Pod>(&self, work: DType, row: usize, column: usize) -> T {
        if self.dtype == work || is_same(self.dtype, work) {
            return bytemuck::cast_slice(self.data)[self.grid.position(row, column)];
        }
        assert_eq!(work.size(), size_of::<T>());
        let (size, mut value) = (self.dtype.size(), T::zeroed());
        let own = &self.data[self.grid.position(row, column) * size..][..size];
        // SAFETY: there is one element, and `value` has its size.
        unsafe { convert(self.dtype, own, work, (&raw mut value).cast()) };
        value
    }

    /// The block's values in the type `work`, whose bits `T` holds. They are borrowed where they can be.
    pub fn tile<'b, T: Pod>(&'b self, work: DType, block: &Block, buffers: &'b mut Buffers) -> Tile<'b, T> {
        assert_eq!(work.size(), size_of::<T>());
        let (data, lines) = self.read_block(work, block, buffers);
        Tile { data: bytemuck::cast_slice(data), lines, width: block.width(), across: block.across }
    }

    /// Where an element lies, to prefetch it.
    #[inline]
    pub fn address(&self, row: usize, column: usize) -> *const u8 {
        self.data.as_ptr().wrapping_add(self.grid.position(row, column).wrapping_mul(self.dtype.size()))
    }

    /// The address and number of the bytes to prefetch for `len` columns of the first row. They may lie past its end.
    #[inline]
    pub fn upcoming(&self, column: usize, len: usize) -> (*const u8, usize) {
        let ((position, len), size) = (self.grid.upcoming(column, len), self.dtype.size());
        (self.data.as_ptr().wrapping_add(position.wrapping_mul(size)), len * size)
    }

    fn read_row(&self, row: usize, columns: Range<usize>, work: DType, to: &mut [u8], buffers: &mut Buffers) {
        assert!(row < self.grid.rows.len && columns.end <= self.grid.columns.len);
        let line = [self.grid.position(row, 0)];
        // SAFETY: the block was just checked against the grid.
        unsafe { self.read(&line, (&self.grid.columns, columns), work, to, &mut buffers.staging) };
    }

    fn read_block<'b>(
        &'b self,
        work: DType,
        block: &Block,
        buffers: &'b mut Buffers,
    ) -> (&'b [u8], &'b [usize]) {
        let Buffers { lines, values, staging } = buffers;
        let (walk, range) = self.grid.locate(block, lines);
        if is_same(self.dtype, work) && walk.is_dense(&range) {
            let first = walk.offset(range.start);
            lines.iter_mut().for_each(|line| *line = line.wrapping_add(first));
            return (self.data, lines);
        }
        let (values, width) = (bytes(values, block.len() * work.size()), range.len());
        // SAFETY: `locate` checked the block against the grid.
        unsafe { self.read(lines, (walk, range), work, values, staging) };
        lines.iter_mut().enumerate().for_each(|(index, line)| *line = index * width);
        (values, lines)
    }

    /// # Safety
    /// The block must be part of the grid.
    unsafe fn read(
        &self,
        lines: &[usize],
        (walk, range): (&Walk, Range<usize>),
        work: DType,
        to: &mut [u8],
        staging: &mut Staging,
    ) {
        let transfer =
            Transfer { array: self.data.as_ptr().cast_mut(), dtype: self.dtype, lines, walk, range };
        // SAFETY: the grid lies inside the data, which is aligned (invariant 1).
        unsafe { transfer.read(work, to, staging) };
    }
}
