//! A strided array, seen as rows.

use std::cmp::Reverse;

use cubecl::server::Handle;
use ogive_core::stats::kernel::split_rows;
use ogive_core::{DType, Dims, Error, ErrorKind, Layout, Result};

use crate::Gpu;
use crate::code::{Element, Flag, Int, Slice, words};
use crate::kernel::{Access, Arguments};
use crate::memory::{MAX_ELEMENTS, span};

/// The elements below which an array's time goes mostly to launches.
const SMALL: usize = 1 << 18;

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

    /// The highest position that a row reaches.
    fn last(&self) -> usize {
        span(&self.starts)[1] + span(&self.steps)[1].wrapping_sub(self.steps.offset())
    }

    /// Whether the elements of each row are neighbours.
    pub fn is_contiguous(&self) -> bool {
        self.steps.strides() == [1]
    }

    /// The length of the aligned runs that the rows lie in, within this buffer.
    pub fn run_length(&self, gpu: &Gpu, handle: &Handle, dtype: DType) -> usize {
        let Self { starts, steps } = self;
        let (shape, strides) =
            ([starts.shape(), steps.shape()].concat(), [starts.strides(), steps.strides()].concat());
        if self.is_contiguous() {
            gpu.run_length(handle, dtype, &Layout::new(&shape, &strides, starts.offset()))
        } else {
            1
        }
    }

    /// Adds the buffer, in which each element is `words` numbers of `dtype`.
    pub fn bind(
        &self,
        arguments: &mut Arguments,
        handle: &Handle,
        dtype: DType,
        words: usize,
        access: Access,
    ) {
        arguments.buffer(handle, dtype, (self.last() + 1) * words - 1, access);
    }

    /// Adds the words that [`Rows::next`] takes.
    pub fn pass(&self, arguments: &mut Arguments) -> RowAxes {
        arguments.words([self.count(), self.length(), self.starts.offset()]);
        // In a small array a spare axis costs little, and saves kernel variants.
        let least = if self.count() * self.length() < SMALL { 2 } else { 1 };
        let mut walk = |layout: &Layout, least_rank: usize| {
            let spare = std::iter::repeat_n((1, 0), least_rank.saturating_sub(layout.shape().len()));
            let axes =
                layout.shape().iter().copied().zip(layout.strides().iter().copied()).rev().chain(spare);
            axes.map(|(length, stride)| arguments.bits([length as u32, stride as u32])).count()
        };
        RowAxes { starts: walk(&self.starts, least), steps: walk(&self.steps, 1) }
    }
}

/// How many axes lead from row to row, and along a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct RowAxes {
    starts: usize,
    steps: usize,
}

/// The lengths and strides of some axes, innermost first.
struct Walk(Vec<[Int; 2]>);

impl Walk {
    fn distance(&self, mut index: Int) -> Int {
        let ([_, outermost], inner) = self.0.split_last().expect("there is an axis");
        let mut distance = Int::index(0);
        for &[length, stride] in inner {
            let outer = index / length;
            (distance, index) = (distance + (index - outer * length) * stride, outer);
        }
        distance + index * *outermost
    }
}

/// Where rows lie in memory, on the device.
pub(super) struct Rows {
    pub count: Int,
    pub length: Int,
    offset: Int,
    starts: Walk,
    steps: Walk,
}

impl Rows {
    /// Takes the kernel's next words.
    pub fn next(axes: RowAxes) -> Self {
        let [count, length, offset] = words();
        let [starts, steps] =
            [axes.starts, axes.steps].map(|rank| Walk((0..rank).map(|_| words()).collect()));
        Self { count, length, offset, starts, steps }
    }

    /// The address of a row's first element.
    pub fn start(&self, row: Int) -> Int {
        self.offset + self.starts.distance(row)
    }

    /// The address of an element, from the start of its row.
    pub fn at(&self, start: Int, position: Int) -> Int {
        start + self.steps.distance(position)
    }

    /// `count` elements of a row, from `position` on. If `run` is above 1, they lie in aligned runs of that length.
    pub fn load(&self, slice: Slice, [start, position]: [Int; 2], count: usize, run: usize) -> Vec<Element> {
        if run > 1 {
            return slice.load_run(start + position, count, run);
        }
        (0..count).map(|item| slice.get(self.at(start, position + item))).collect()
    }

    /// Counts through all elements so that neighbours are near in memory: a row and a position.
    pub fn visit(&self, index: Int, is_interleaved: Flag) -> (Int, Int) {
        let run = is_interleaved.select(self.count, self.length);
        let outer = index / run;
        let inner = index - outer * run;
        is_interleaved.choose((inner, outer), (outer, inner))
    }
}
