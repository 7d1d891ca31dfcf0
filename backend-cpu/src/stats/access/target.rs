//! Writes an output a block at a time, from any thread.

use std::{marker::PhantomData, mem::MaybeUninit, ops::Range};

use bytemuck::Pod;
use ogive_core::{Array, DType, Layout, Typed, with_element};

use super::convert::{convert, is_same};
use super::{Block, Buffers, Grid, bytes, transfer::Transfer};

/// An output of a type that is known only at run time. Tasks write disjoint parts of it.
pub(in crate::stats) struct Target<'a> {
    start: *mut u8,
    len: usize,
    dtype: DType,
    size: usize,
    grid: Grid,
    array: PhantomData<&'a mut Array>,
}

// SAFETY: all access is through unsafe methods, whose callers keep to disjoint parts.
unsafe impl Sync for Target<'_> {}

impl<'a> Target<'a> {
    /// # Safety
    /// Every element must be written before the array is read.
    pub unsafe fn new(array: &'a mut Array, axes: &[usize]) -> Self {
        let (len, dtype, grid) =
            (array.len(), array.dtype(), Grid::new(&Layout::contiguous(array.shape()), axes));
        let start = with_element!(dtype, T => {
            // SAFETY: passed on to the caller.
            unsafe { array.memory_mut().overwrite::<T>(len).as_mut_ptr().cast() }
        });
        Self { start, len, dtype, size: dtype.size(), grid, array: PhantomData }
    }

    pub fn reversed(self) -> Self {
        Self { grid: self.grid.reversed(), ..self }
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Where a row lies, if it is dense and can hold the type `work` as it is.
    pub fn dense_row(&self, work: DType, row: usize) -> Option<Range<usize>> {
        let (start, len) = (self.grid.position(row, 0), self.grid.columns.len);
        (is_same(work, self.dtype) && self.grid.columns.is_dense(&(0..len))).then(|| start..start + len)
    }

    /// The elements at these positions, as any type of their size.
    ///
    /// # Safety
    /// They must not be in other use.
    pub unsafe fn part<T: Pod>(&self, range: Range<usize>) -> &'a mut [MaybeUninit<T>] {
        assert!(range.start <= range.end && range.end <= self.len && size_of::<T>() == self.size);
        // SAFETY: the range was checked, and the caller has it to itself.
        unsafe {
            std::slice::from_raw_parts_mut(self.start.cast::<MaybeUninit<T>>().add(range.start), range.len())
        }
    }

    /// All the elements, as atomic integers of their size.
    ///
    /// # Safety
    /// They must have been written, and be in no other kind of use.
    pub unsafe fn shared<A>(&self) -> &'a [A] {
        let start = self.start.cast::<A>();
        assert!(size_of::<A>() == self.size && start.is_aligned());
        // SAFETY: the size and alignment were checked, and the rest is passed on to the caller.
        unsafe { std::slice::from_raw_parts(start, self.len) }
    }

    /// # Safety
    /// The elements at these positions must not be in other use.
    pub unsafe fn zero(&self, range: Range<usize>) {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the range was checked, and the caller has it to itself.
        unsafe { self.start.add(range.start * self.size).write_bytes(0, range.len() * self.size) };
    }

    /// Stores the lines of a block, which follow each other in `values` as the bits of the type `work`.
    ///
    /// # Safety
    /// No other task may use this block.
    pub unsafe fn write<T: Pod>(&self, work: DType, block: &Block, values: &[T], buffers: &mut Buffers) {
        // SAFETY: passed on to the caller.
        unsafe { self.write_bytes(work, block, bytemuck::cast_slice(values), buffers) }
    }

    unsafe fn write_bytes<'b>(
        &self,
        work: DType,
        block: &Block,
        mut values: &'b [u8],
        buffers: &'b mut Buffers,
    ) {
        assert_eq!(values.len(), block.len() * work.size());
        let (walk, range) = self.grid.locate(block, buffers);
        let (Buffers { lines, offsets, raw, .. }, size) = (buffers, self.size);
        if walk.is_dense(&range) && range.len() >= 16 {
            for (line, values) in lines.iter().zip(values.chunks_exact(range.len() * work.size())) {
                let to = self.start.wrapping_add(line.wrapping_add(walk.offset(range.start)) * size);
                // SAFETY: the grid is the array's own, and the caller has the block to itself.
                unsafe { convert(work, values, self.dtype, to) };
            }
            return;
        }
        if !is_same(work, self.dtype) {
            let raw = bytes(raw, block.len() * size);
            // SAFETY: `raw` is aligned, and holds the block.
            unsafe { convert(work, values, self.dtype, raw.as_mut_ptr()) };
            values = raw;
        }
        let dense = values.as_ptr().cast_mut();
        // SAFETY: as above; the dense side is only read.
        unsafe { Transfer { strided: self.start, dense, size, lines, walk, range }.run::<true>(offsets) };
    }
}
