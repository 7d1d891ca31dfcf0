//! Cuts a shape along all its axes, for kernels whose arrays broadcast against each other.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ogive_core::{Array, Dims, Layout};

use super::{Grid, Output, Target};

/// Boxes of equal extents that cover a shape, in row-major order. The last along an axis may be shorter.
pub(crate) struct Boxes {
    whole: Layout,
    extents: Dims,
}

/// The elements in one of the [`Boxes`].
pub(crate) struct Region {
    start: Dims,
    pub shape: Dims,
}

impl Boxes {
    pub fn new(shape: &[usize], extents: Dims) -> Self {
        Self { whole: Layout::contiguous(shape), extents }
    }

    pub fn extents(&self) -> &[usize] {
        &self.extents
    }

    pub fn len(&self) -> usize {
        self.whole
            .shape()
            .iter()
            .zip(self.extents())
            .map(|(length, &extent)| length.div_ceil(extent))
            .product()
    }

    pub fn region(&self, mut index: usize) -> Region {
        let mut region = Region { start: self.extents.clone(), shape: self.extents.clone() };
        for (axis, &length) in self.whole.shape().iter().enumerate().rev() {
            let (extent, count) = (self.extents[axis], length.div_ceil(self.extents[axis]));
            (region.start[axis], index) = (index % count * extent, index / count);
            region.shape[axis] = extent.min(length - region.start[axis]);
        }
        region
    }
}

impl Region {
    /// Narrows a layout of the whole shape to this box.
    pub fn of(&self, layout: &Layout) -> Layout {
        let moved: isize =
            self.start.iter().zip(layout.strides()).map(|(&start, stride)| start as isize * stride).sum();
        Layout::new(&self.shape, layout.strides(), layout.offset().wrapping_add_signed(moved))
    }
}

/// An [`Output`] that gives a target for each box, once, to any thread.
pub(crate) struct BoxedOutput<'a> {
    output: Output<'a>,
    boxes: &'a Boxes,
    taken: Vec<AtomicBool>,
}

impl<'a> BoxedOutput<'a> {
    pub fn new(array: &'a mut Array, boxes: &'a Boxes) -> Self {
        assert_eq!(array.len(), boxes.whole.len(), "the boxes do not cover the output");
        let taken = (0..boxes.len()).map(|_| AtomicBool::new(false)).collect();
        Self { output: Output::flat(array), boxes, taken }
    }

    /// A box as one row, in row-major order.
    pub fn target(&self, index: usize) -> Target<'_> {
        assert!(!self.taken[index].swap(true, Relaxed), "a box is written twice");
        let grid = Grid::flat(&self.boxes.region(index).of(&self.boxes.whole));
        // SAFETY: the boxes are disjoint parts of the output, and this one had not been taken.
        unsafe { Target::new(&self.output, Cow::Owned(grid)) }
    }
}
