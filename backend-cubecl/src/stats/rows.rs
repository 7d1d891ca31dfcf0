//! A strided array, seen as rows.

use std::cmp::Reverse;

use cubecl::prelude::*;
use ogive_core::stats::kernel::split_rows;
use ogive_core::{Dims, Error, ErrorKind, Layout, Result};

use crate::memory::MAX_ELEMENTS;

/// Where rows lie in memory, on the host.
#[derive(Clone, Debug)]
pub(super) struct RowLayout {
    starts: Layout,
    steps: Layout,
}

impl RowLayout {
    pub fn new(layout: &Layout, axes: &[usize]) -> Result<Self> {
        if layout.len() > MAX_ELEMENTS {
            let message =
                format!("the shape {:?} is too large: a GPU takes {MAX_ELEMENTS} elements", layout.shape());
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let [starts, steps] = split_rows(layout, axes);
        Ok(Self { starts, steps })
    }

    /// Rows that follow each other with no gaps.
    pub fn dense(count: usize, length: usize) -> Self {
        Self { starts: Layout::new(&[count], &[length as isize], 0), steps: Layout::contiguous(&[length]) }
    }

    /// The rows of a dense array of shape `[length, count]`.
    pub fn columns(count: usize, length: usize) -> Self {
        Self { starts: Layout::contiguous(&[count]), steps: Layout::new(&[length], &[count as isize], 0) }
    }

    /// Visits each row in the order of memory, for callers that do not care about positions.
    pub fn in_memory_order(self) -> Self {
        let mut axes: Dims = (0..self.steps.shape().len()).collect();
        axes.sort_by_key(|&axis| Reverse(self.steps.strides()[axis].unsigned_abs()));
        let mut steps = [self.steps.with_axes(&axes)];
        Layout::coalesce(&mut steps);
        let [steps] = steps;
        Self { steps, ..self }
    }

    /// Visits each row from its far end.
    pub fn reversed(self) -> Self {
        let last = self.steps.position(self.length() - 1).wrapping_sub(self.steps.offset());
        let strides: Vec<_> = self.steps.strides().iter().map(|stride| -stride).collect();
        let offset = self.starts.offset().wrapping_add(last);
        Self {
            starts: Layout::new(self.starts.shape(), self.starts.strides(), offset),
            steps: Layout::new(self.steps.shape(), &strides, offset),
        }
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    pub fn length(&self) -> usize {
        self.steps.len()
    }

    /// How many rows in succession lie closer together than the elements of one row. 1 if none do.
    pub fn interleaved(&self) -> usize {
        let nearest = |layout: &Layout| layout.strides().last().map(|stride| stride.unsigned_abs());
        let closer = nearest(&self.starts) < nearest(&self.steps);
        self.starts.shape().last().copied().filter(|_| closer).unwrap_or(1)
    }

    pub fn arg(&self) -> RowsLaunch {
        // Starts are seldom worked out, so a spare axis there costs little and saves kernel variants.
        let starts = walk(&self.starts, 2);
        let interleaved = u32::from(self.interleaved() > 1);
        RowsLaunch::new(
            self.count(),
            self.length(),
            self.starts.offset(),
            interleaved,
            starts,
            walk(&self.steps, 1),
        )
    }
}

fn walk(layout: &Layout, least_rank: usize) -> WalkLaunch {
    let spare = std::iter::repeat_n((1, 0), least_rank.saturating_sub(layout.shape().len()));
    let axes = layout.shape().iter().copied().zip(layout.strides().iter().copied()).rev().chain(spare);
    // A negative stride wraps, as the device's arithmetic does.
    let (lengths, strides): (Vec<_>, Vec<_>) =
        axes.map(|(length, stride): (usize, isize)| (length, stride as u32 as usize)).unzip();
    WalkLaunch::new(lengths.into_iter().collect(), strides.into_iter().collect())
}

/// Some axes, innermost first.
#[derive(CubeType, CubeLaunch)]
pub(super) struct Walk {
    lengths: Sequence<usize>,
    strides: Sequence<usize>,
}

#[cube]
impl Walk {
    fn distance(&self, index: usize) -> usize {
        let last = comptime![self.strides.len() - 1];
        let mut rest = index;
        let mut distance = 0usize;
        #[unroll]
        for axis in 0..last {
            let outer = rest / self.lengths[axis];
            distance += (rest - outer * self.lengths[axis]) * self.strides[axis];
            rest = outer;
        }
        distance + rest * self.strides[last]
    }
}

/// Where rows lie in memory, on the device.
#[derive(CubeType, CubeLaunch)]
pub(super) struct Rows {
    pub count: usize,
    pub length: usize,
    offset: usize,
    interleaved: u32,
    starts: Walk,
    steps: Walk,
}

#[cube]
impl Rows {
    /// The address of a row's first element.
    pub fn start(&self, row: usize) -> usize {
        self.offset + self.starts.distance(row)
    }

    /// The address of an element, from the start of its row.
    pub fn at(&self, start: usize, position: usize) -> usize {
        start + self.steps.distance(position)
    }

    /// Counts through the elements of `rows` rows so that neighbours are near in memory: a row and a position.
    pub fn visit(&self, index: usize, rows: usize) -> (usize, usize) {
        self.visit_block(index, rows, self.length)
    }

    /// The same for only `width` elements of each row.
    pub fn visit_block(&self, index: usize, rows: usize, width: usize) -> (usize, usize) {
        let across = self.interleaved != 0;
        let run = select(across, rows, width);
        let outer = index / run;
        let inner = index - outer * run;
        (select(across, inner, outer), select(across, outer, inner))
    }
}
