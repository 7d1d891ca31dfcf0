//! Elements together with the positions that they came from.

use cubecl::server::Handle;
use ogive_core::{Array, DType, Memory, Result, Typed};

use super::rows::{RowAxes, RowLayout, Rows};
use super::scratch;
use crate::code::{Element, Int, Slice};
use crate::kernel::{Access, Arguments};
use crate::{Buffer, Gpu};

/// Values, positions or both, in one layout.
#[derive(Clone)]
pub(super) struct RecordBuffers {
    pub rows: RowLayout,
    /// The type that kernels read values as.
    pub element: DType,
    pub values: Option<Handle>,
    /// With the number of u32 words in each. As a source, none means that each element is where it began.
    pub positions: Option<(Handle, usize)>,
}

impl RecordBuffers {
    pub fn input(rows: RowLayout, element: DType, values: &Handle) -> Self {
        Self { rows, element, values: Some(values.clone()), positions: None }
    }

    pub fn output(
        rows: RowLayout,
        element: DType,
        values: Option<&Array<Buffer>>,
        positions: Option<&Array<Buffer>>,
    ) -> Self {
        let handle = |array: &Array<Buffer>| array.memory().data().clone();
        let positions = positions.map(|array| (handle(array), array.dtype().size() / size_of::<u32>()));
        Self { rows, element, values: values.map(handle), positions }
    }

    pub fn scratch(gpu: &Gpu, element: DType, count: usize, length: usize, positions: bool) -> Result<Self> {
        let values = Some(scratch(gpu, element, count * length)?);
        let positions = positions.then(|| scratch(gpu, DType::U32, count * length)).transpose()?;
        let rows = RowLayout::dense(count, length);
        Ok(Self { rows, element, values, positions: positions.map(|words| (words, 1)) })
    }

    /// The length of the aligned runs that the rows of values lie in.
    pub fn run_length(&self, gpu: &Gpu) -> usize {
        self.values.as_ref().map_or(1, |values| self.rows.run_length(gpu, values, self.element))
    }

    /// Adds the buffers and words that [`Records::next`] takes.
    pub fn pass(&self, arguments: &mut Arguments, access: Access) -> Fields {
        self.values.iter().for_each(|values| self.rows.bind(arguments, values, self.element, 1, access));
        self.positions
            .iter()
            .for_each(|(handle, words)| self.rows.bind(arguments, handle, DType::U32, *words, access));
        let words = self.positions.as_ref().map_or(0, |&(_, words)| words);
        Fields { axes: self.rows.pass(arguments), has_values: self.values.is_some(), words }
    }
}

/// What a kernel's code needs to know of [`RecordBuffers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fields {
    axes: RowAxes,
    has_values: bool,
    /// In a position, or 0.
    words: usize,
}

impl Fields {
    pub fn has_positions(self) -> bool {
        self.words > 0
    }
}

/// [`RecordBuffers`] on the device. A value is the bits of an element.
pub(super) struct Records {
    pub rows: Rows,
    values: Option<Slice>,
    positions: Option<Slice>,
    words: usize,
}

impl Records {
    /// Takes the kernel's next buffers and words.
    pub fn next(fields: Fields) -> Self {
        let (values, positions) =
            (fields.has_values.then(Slice::next), fields.has_positions().then(Slice::next));
        Self { rows: Rows::next(fields.axes), values, positions, words: fields.words }
    }

    pub fn value(&self, start: Int, position: Int) -> Int {
        self.values(start, position, 1, 1)[0]
    }

    /// See [`Rows::load`].
    pub fn values(&self, start: Int, position: Int, count: usize, run: usize) -> Vec<Int> {
        let values = self.values.expect("a source has values");
        self.rows.load(values, [start, position], count, run).into_iter().map(Element::bits).collect()
    }

    /// Where the element that is now at `position` came from.
    pub fn origin(&self, start: Int, position: Int) -> Int {
        self.positions
            .map_or(position, |positions| positions.get(self.rows.at(start, position) * self.words).bits())
    }

    /// `origin` is asked for only if positions are kept.
    pub fn store(&self, start: Int, position: Int, value: Int, origin: impl FnOnce() -> Int) {
        let at = self.rows.at(start, position);
        self.values.iter().for_each(|values| values.store_bits(at, value));
        if let Some(positions) = self.positions {
            positions.store_run(at * self.words, &[origin(), Int::index(0)][..self.words], self.words);
        }
    }
}
