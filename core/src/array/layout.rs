//! Strides, and the changes of view that need no copy.

use smallvec::SmallVec;

use super::{Dims, count};
use crate::{Result, error::fail};

/// Where an array's elements lie in its memory. Strides and offset count elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    shape: Dims,
    strides: SmallVec<[isize; 6]>,
    offset: usize,
}

impl Layout {
    /// Strides may be zero or negative.
    ///
    /// # Panics
    /// Unless there is one stride for each axis.
    pub fn new(shape: &[usize], strides: &[isize], offset: usize) -> Self {
        assert_eq!(shape.len(), strides.len(), "a layout needs one stride for each axis");
        Self { shape: shape.into(), strides: strides.into(), offset }
    }

    /// Row-major, with no gaps.
    pub fn contiguous(shape: &[usize]) -> Self {
        let mut strides = SmallVec::<[isize; 6]>::from_elem(1, shape.len());
        for axis in (1..shape.len()).rev() {
            strides[axis - 1] = strides[axis].saturating_mul(shape[axis].try_into().unwrap_or(isize::MAX));
        }
        Self { shape: shape.into(), strides, offset: 0 }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The step in memory along each axis.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    /// The position of the first element.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        count(&self.shape).unwrap_or(usize::MAX)
    }

    /// Whether some axis has length 0.
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// Whether the elements are consecutive, in row-major order.
    pub fn is_contiguous(&self) -> bool {
        let dense = Self::contiguous(&self.shape);
        (0..self.shape.len()).all(|axis| self.shape[axis] == 1 || self.strides[axis] == dense.strides[axis])
    }

    /// The position in memory of the element that comes at `index` in row-major order.
    pub fn position(&self, mut index: usize) -> usize {
        let mut position = self.offset;
        for (&length, &stride) in self.shape.iter().zip(&self.strides).rev() {
            position = position.wrapping_add_signed((index % length) as isize * stride);
            index /= length;
        }
        position
    }

    /// Whether every element lies among the first `capacity` of the memory.
    fn fits(&self, capacity: usize) -> bool {
        let (mut low, mut high) = (self.offset as i128, self.offset as i128);
        for (&length, &stride) in self.shape.iter().zip(&self.strides) {
            let reach = (length as i128 - 1) * stride as i128;
            (low, high) = (low.saturating_add(reach.min(0)), high.saturating_add(reach.max(0)));
        }
        self.is_empty() || (low >= 0 && high < capacity as i128)
    }

    /// Fails unless it [fits](Self::fits).
    pub(crate) fn require_within(&self, capacity: usize) -> Result<()> {
        if !self.fits(capacity) {
            fail!(Shape, "{self:?} reaches outside its {capacity} elements");
        }
        Ok(())
    }

    /// Repeats the elements to fill `shape`, as NumPy does.
    ///
    /// # Panics
    /// If this shape does not broadcast to that one.
    #[must_use]
    pub fn broadcast_to(&self, shape: &[usize]) -> Self {
        let mut strides = SmallVec::from_elem(0, shape.len());
        let added = shape.len().checked_sub(self.shape.len()).expect("broadcasting cannot drop axes");
        for (axis, &length) in self.shape.iter().enumerate().filter(|&(_, &length)| length != 1) {
            assert_eq!(length, shape[added + axis], "{:?} does not broadcast to {shape:?}", self.shape);
            strides[added + axis] = self.strides[axis];
        }
        Self { shape: shape.into(), strides, offset: self.offset }
    }

    /// The listed axes, in that order. An axis left out stays at its first element.
    #[must_use]
    pub fn with_axes(&self, axes: &[usize]) -> Self {
        let shape = axes.iter().map(|&axis| self.shape[axis]).collect();
        Self { shape, strides: axes.iter().map(|&axis| self.strides[axis]).collect(), offset: self.offset }
    }

    /// Swaps the last two axes.
    #[must_use]
    pub fn transposed(&self) -> Self {
        let mut axes: Dims = (0..self.shape.len()).collect();
        axes.swap(self.shape.len() - 2, self.shape.len() - 1);
        self.with_axes(&axes)
    }

    /// The diagonals of the square matrices in the last two axes.
    pub(crate) fn diagonal(&self) -> Self {
        let axis = self.shape.len() - 2;
        let mut layout = self.with_axes(&Dims::from_iter(0..=axis));
        layout.strides[axis] += self.strides[axis + 1];
        layout
    }

    /// Adds an axis of length 1 before `axis`.
    #[must_use]
    pub fn with_new_axis(&self, axis: usize) -> Self {
        let mut layout = self.clone();
        layout.shape.insert(axis, 1);
        layout.strides.insert(axis, 0);
        layout
    }

    /// Keeps `range` along `axis`.
    ///
    /// # Panics
    /// If the range ends past the axis.
    #[must_use]
    pub fn narrowed(&self, axis: usize, range: std::ops::Range<usize>) -> Self {
        assert!(range.end <= self.shape[axis], "{range:?} is outside axis {axis} of {:?}", self.shape);
        let mut layout = self.clone();
        layout.offset = self.offset.wrapping_add_signed(range.start as isize * self.strides[axis]);
        layout.shape[axis] = range.len();
        layout
    }

    /// Simplifies layouts of one shape together: drops axes of length 1, and joins neighbours that are
    /// consecutive in all of them. Row-major order is kept, and at least one axis remains.
    #[doc(hidden)]
    pub fn coalesce(layouts: &mut [Self]) {
        let mut axis = 0;
        while layouts.first().is_some_and(|first| axis < first.shape.len()) {
            let length = layouts[0].shape[axis];
            let joins =
                axis > 0 && layouts.iter().all(|l| l.strides[axis - 1] == l.strides[axis] * length as isize);
            if length != 1 && !joins {
                axis += 1;
                continue;
            }
            for layout in layouts.iter_mut() {
                layout.shape.remove(axis);
                let stride = layout.strides.remove(axis);
                if length != 1 {
                    layout.shape[axis - 1] *= length;
                    layout.strides[axis - 1] = stride;
                }
            }
        }
        for layout in layouts.iter_mut().filter(|layout| layout.shape.is_empty()) {
            *layout = layout.with_new_axis(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coalescing_keeps_every_position() {
        let shape = [2, 1, 3, 4];
        let before = [Layout::contiguous(&shape), Layout::contiguous(&[4]).broadcast_to(&shape)];
        let mut after = before.clone();
        Layout::coalesce(&mut after);
        assert_eq!(after[0].shape(), [6, 4]);
        for (before, after) in before.iter().zip(&after) {
            assert!((0..24).all(|index| before.position(index) == after.position(index)));
        }
    }

    #[test]
    fn a_layout_must_stay_inside_its_memory() {
        assert!(Layout::new(&[3], &[-2], 4).fits(5));
        assert!(!Layout::new(&[3], &[-2], 3).fits(5));
        assert!(!Layout::contiguous(&[2, 3]).fits(5));
    }
}
