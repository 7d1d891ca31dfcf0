//! The offsets of a set of axes, in row-major order.

use std::ops::Range;

use ogive_core::Layout;
use smallvec::SmallVec;

/// Negative offsets wrap around. A *run* is a stretch along the innermost axis.
#[derive(Clone)]
pub(in crate::stats) struct Walk {
    /// Length and stride, from the inside out, of all axes but the innermost.
    outer: SmallVec<[(usize, isize); 4]>,
    step: isize,
    pub run: usize,
    pub len: usize,
}

impl Walk {
    pub(super) fn new(layout: &Layout) -> Self {
        let mut axes = layout.shape().iter().copied().zip(layout.strides().iter().copied()).rev();
        let (run, step) = axes.next().expect("a coalesced layout has an axis");
        Self { outer: axes.collect(), step: if run == 1 { 1 } else { step }, run, len: layout.len() }
    }

    pub(super) fn reversed(&self) -> Self {
        let outer = self.outer.iter().map(|&(length, stride)| (length, -stride)).collect();
        Self { outer, step: -self.step, ..*self }
    }

    /// The stride within a run.
    pub fn step(&self) -> isize {
        self.step
    }

    #[inline]
    pub fn offset(&self, index: usize) -> usize {
        if index < self.run {
            return index.wrapping_mul(self.step as usize);
        }
        let (mut offset, mut rest) = ((index % self.run) as isize * self.step, index / self.run);
        for &(length, stride) in &self.outer {
            (offset, rest) = (offset + (rest % length) as isize * stride, rest / length);
        }
        offset as usize
    }

    /// Whether these elements are consecutive in memory.
    pub fn is_dense(&self, range: &Range<usize>) -> bool {
        self.step == 1 && range.start % self.run + range.len() <= self.run
    }

    /// `range`, cut where runs end.
    pub(super) fn runs(&self, mut range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let run = range.start..range.end.min((range.start / self.run + 1) * self.run);
            range.start = run.end;
            (!run.is_empty()).then_some(run)
        })
    }

    pub(super) fn offsets(&self, range: Range<usize>, base: usize, offsets: &mut Vec<usize>) {
        offsets.clear();
        for run in self.runs(range) {
            let (first, step) = (base.wrapping_add(self.offset(run.start)), self.step as usize);
            offsets.extend((0..run.len()).map(|i| first.wrapping_add(i.wrapping_mul(step))));
        }
    }
}
