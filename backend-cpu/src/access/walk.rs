//! The offsets of a set of axes, in row-major order.

use std::ops::Range;

use ogive_core::Layout;
use smallvec::SmallVec;

/// Negative offsets wrap around. A *run* is a stretch along the innermost axis.
#[derive(Clone)]
pub(crate) struct Walk {
    /// Length and stride, from the inside out, of all axes but the innermost.
    outer: SmallVec<[(usize, isize); 4]>,
    step: isize,
    /// The length of a run.
    pub run: usize,
    pub len: usize,
}

impl Walk {
    /// Over all axes.
    #[inline]
    pub fn new(layout: &Layout) -> Self {
        Self::along(layout, 0..layout.shape().len())
    }

    /// Over some axes. Those that continue each other in memory are joined, so that runs are as long as can be.
    #[inline]
    pub(super) fn along(layout: &Layout, axes: impl DoubleEndedIterator<Item = usize>) -> Self {
        let mut walk = Self { outer: SmallVec::new(), step: 1, run: 1, len: 1 };
        for (length, stride) in axes.rev().map(|axis| (layout.shape()[axis], layout.strides()[axis])) {
            let (inner_length, inner_stride) = match walk.outer.last_mut() {
                Some((length, stride)) => (length, *stride),
                None => (&mut walk.run, walk.step),
            };
            if length == 1 || stride as i128 == *inner_length as i128 * inner_stride as i128 {
                *inner_length = inner_length.saturating_mul(length);
            } else if walk.len == 1 {
                (walk.run, walk.step) = (length, stride);
            } else {
                walk.outer.push((length, stride));
            }
            walk.len = walk.len.saturating_mul(length);
        }
        walk
    }

    pub(super) fn reverse(&mut self) {
        self.outer.iter_mut().for_each(|(_, stride)| *stride = -*stride);
        self.step = -self.step;
    }

    /// For each axis, the offset from its first element to its last.
    #[inline]
    pub(super) fn reaches(&self) -> impl Iterator<Item = i128> {
        let axes = self.outer.iter().copied().chain([(self.run, self.step)]);
        axes.map(|(length, stride)| (length as i128 - 1) * stride as i128)
    }

    /// The stride within a run.
    pub fn step(&self) -> isize {
        self.step
    }

    #[inline]
    pub fn offset(&self, index: usize) -> usize {
        if index < self.run || self.outer.is_empty() {
            return index.wrapping_mul(self.step as usize);
        }
        let (mut offset, mut rest) = ((index % self.run) as isize * self.step, index / self.run);
        for &(length, stride) in &self.outer {
            (offset, rest) = (offset + (rest % length) as isize * stride, rest / length);
        }
        offset as usize
    }

    /// Whether these elements are consecutive in memory.
    #[inline]
    pub fn is_dense(&self, range: &Range<usize>) -> bool {
        self.step == 1 && (range.end <= self.run || range.start % self.run + range.len() <= self.run)
    }

    /// Cuts `range` where runs end, and calls `visit(offset, piece)` for each. `piece` counts from the start of `range`.
    #[inline(always)]
    pub fn runs(&self, range: Range<usize>, mut visit: impl FnMut(usize, Range<usize>)) {
        // An odometer, so that only the first run needs divisions.
        let (mut skip, mut rest) = if range.start < self.run {
            (range.start, 0)
        } else {
            (range.start % self.run, range.start / self.run)
        };
        let (mut digits, mut offset) = (SmallVec::<[usize; 4]>::new(), 0_usize);
        for &(length, stride) in &self.outer {
            offset = offset.wrapping_add_signed((rest % length) as isize * stride);
            digits.push(rest % length);
            rest /= length;
        }
        let (mut done, digits, outer) = (0, &mut digits[..], &self.outer[..]);
        while done < range.len() {
            let end = range.len().min(done + self.run - skip);
            visit(offset.wrapping_add_signed(skip as isize * self.step), done..end);
            (done, skip) = (end, 0);
            for (digit, &(length, stride)) in digits.iter_mut().zip(outer) {
                (*digit, offset) = (*digit + 1, offset.wrapping_add_signed(stride));
                if *digit < length {
                    break;
                }
                (*digit, offset) = (0, offset.wrapping_sub(length.wrapping_mul(stride as usize)));
            }
        }
    }

    /// Lists the offset of each element in `range`, plus `base`.
    pub(super) fn offsets(&self, range: Range<usize>, base: usize, offsets: &mut Vec<usize>) {
        offsets.clear();
        self.runs(range, |offset, piece| {
            let (first, step) = (base.wrapping_add(offset), self.step as usize);
            offsets.extend((0..piece.len()).map(|i| first.wrapping_add(i.wrapping_mul(step))));
        });
    }
}
