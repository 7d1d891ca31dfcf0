//! Reads an input a block at a time.

use bytemuck::Pod;
use ogive_core::{DType, Typed, View};

use super::convert::{convert, is_same};
use super::{Block, Buffers, Grid, bytes, transfer::Transfer};

pub(in crate::stats) struct Source<'a> {
    data: &'a [u8],
    pub dtype: DType,
    size: usize,
    grid: Grid,
}

/// The values of a [`Block`].
#[derive(Clone, Copy)]
pub(in crate::stats) struct Tile<'a, T> {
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

impl<'a> Source<'a> {
    pub fn new(x: &View<'a>, axes: &[usize]) -> Self {
        let (data, dtype) = (x.data(), x.dtype());
        Self {
            data: &data[..data.len() - data.len() % dtype.size()],
            dtype,
            size: dtype.size(),
            grid: Grid::new(x.layout(), axes),
        }
    }

    /// With each row's elements in the order of memory, for a result that does not depend on their order.
    pub fn unordered(x: &View<'a>, axes: &[usize]) -> Self {
        let mut axes = axes.to_vec();
        axes.sort_by_key(|&axis| std::cmp::Reverse(x.layout().strides()[axis].unsigned_abs()));
        Self::new(x, &axes)
    }

    pub fn reversed(self) -> Self {
        Self { grid: self.grid.reversed(), ..self }
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The block's values in the type `work`, whose bits `T` holds. They are borrowed where they can be.
    pub fn tile<'b, T: Pod>(&'b self, work: DType, block: &Block, buffers: &'b mut Buffers) -> Tile<'b, T> {
        assert_eq!(work.size(), size_of::<T>());
        let (data, lines) = self.read(work, block, buffers);
        Tile { data: bytemuck::cast_slice(data), lines, width: block.width(), across: block.across }
    }

    /// Where an element lies, to prefetch it.
    #[inline]
    pub fn address(&self, row: usize, column: usize) -> *const u8 {
        self.data.as_ptr().wrapping_add(self.grid.position(row, column).wrapping_mul(self.size))
    }

    /// One value, as [`tile`](Self::tile) gives it.
    #[inline]
    pub fn get<T: Pod>(&self, work: DType, row: usize, column: usize) -> T {
        let (position, mut value) = (self.grid.position(row, column), T::zeroed());
        if self.dtype == work || is_same(self.dtype, work) {
            return bytemuck::cast_slice(self.data)[position];
        }
        assert_eq!(work.size(), size_of::<T>());
        let size = self.size;
        // SAFETY: there is one element, and `value` has its size.
        unsafe { convert(self.dtype, &self.data[position * size..][..size], work, (&raw mut value).cast()) };
        value
    }

    fn read<'b>(&'b self, work: DType, block: &Block, buffers: &'b mut Buffers) -> (&'b [u8], &'b [usize]) {
        let (walk, range) = self.grid.locate(block, buffers);
        let Buffers { lines, offsets, raw, converted } = buffers;
        let (size, width, same) = (self.size, range.len(), is_same(self.dtype, work));
        let data = if walk.is_dense(&range) && (same || width >= 64) {
            let first = walk.offset(range.start);
            lines.iter_mut().for_each(|line| *line = line.wrapping_add(first));
            if same {
                return (self.data, lines);
            }
            let converted = bytes(converted, block.len() * work.size());
            for (line, to) in lines.iter().zip(converted.chunks_exact_mut(width * work.size())) {
                // SAFETY: `to` is aligned, and holds a line.
                unsafe {
                    convert(self.dtype, &self.data[line * size..][..width * size], work, to.as_mut_ptr())
                };
            }
            converted
        } else {
            let raw = bytes(raw, block.len() * size);
            let (strided, dense) = (self.data.as_ptr().cast_mut(), raw.as_mut_ptr());
            // SAFETY: the grid is that of a view, which lies inside its data; that side is only read.
            unsafe { Transfer { strided, dense, size, lines, walk, range }.run::<false>(offsets) };
            if same {
                raw
            } else {
                let converted = bytes(converted, block.len() * work.size());
                // SAFETY: `converted` is aligned, and holds the block.
                unsafe { convert(self.dtype, raw, work, converted.as_mut_ptr()) };
                converted
            }
        };
        lines.iter_mut().enumerate().for_each(|(index, line)| *line = index * width);
        (data, lines)
    }
}
