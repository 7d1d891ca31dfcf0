//! Elements together with the positions that they came from.

use cubecl::prelude::*;
use cubecl::server::Handle;
use ogive_core::{Array, DType, Memory, Result, Typed};

use super::rows::{RowLayout, Rows};
use super::types::{E, Types};
use super::{optional, scratch};
use crate::{Buffer, Gpu};

/// Values, positions or both, in one layout.
#[derive(Clone)]
pub(super) struct RecordBuffers {
    pub rows: RowLayout,
    pub values: Option<Handle>,
    /// With the number of u32 words in each. As a source, none means that each element is where it began.
    pub positions: Option<(Handle, usize)>,
}

impl RecordBuffers {
    pub fn input(rows: RowLayout, values: &Handle) -> Self {
        Self { rows, values: Some(values.clone()), positions: None }
    }

    pub fn output(
        rows: RowLayout,
        values: Option<&Array<Buffer>>,
        positions: Option<&Array<Buffer>>,
    ) -> Self {
        let handle = |array: &Array<Buffer>| array.memory().data().clone();
        let positions = positions.map(|array| (handle(array), array.dtype().size() / size_of::<u32>()));
        Self { rows, values: values.map(handle), positions }
    }

    pub fn scratch(gpu: &Gpu, types: Types, count: usize, length: usize, positions: bool) -> Result<Self> {
        let values = Some(scratch(gpu, types.element, count * length)?);
        let positions = positions.then(|| scratch(gpu, DType::U32, count * length)).transpose()?;
        Ok(Self {
            rows: RowLayout::dense(count, length),
            values,
            positions: positions.map(|words| (words, 1)),
        })
    }

    pub fn arg(&self, gpu: &Gpu, types: Types) -> Result<RecordsLaunch> {
        Ok(RecordsLaunch::new(
            self.rows.arg(),
            optional(gpu, self.values.as_ref(), types.element)?,
            optional(gpu, self.positions.as_ref().map(|(handle, _)| handle), DType::U32)?,
            self.values.is_some().into(),
            self.positions.as_ref().map_or(0, |&(_, words)| words),
        ))
    }
}

/// [`RecordBuffers`] on the device. Positions are words, so that i32 and i64 share a kernel.
#[derive(CubeType, CubeLaunch)]
pub(super) struct Records {
    pub rows: Rows,
    values: Box<[E]>,
    positions: Box<[u32]>,
    has_values: u32,
    words: usize,
}

#[cube]
impl Records {
    pub fn value(&self, start: usize, position: usize) -> E {
        self.values[self.rows.at(start, position)]
    }

    /// Where the element that is now at `position` came from.
    pub fn origin(&self, start: usize, position: usize) -> usize {
        let mut origin = position;
        if self.words != 0 {
            origin = self.positions[self.rows.at(start, position) * self.words] as usize;
        }
        origin
    }

    pub fn store(&mut self, start: usize, position: usize, value: E, origin: usize) {
        let at = self.rows.at(start, position);
        if self.has_values != 0 {
            self.values[at] = value;
        }
        if self.words != 0 {
            self.positions[at * self.words] = origin as u32;
        }
        if self.words == 2 {
            self.positions[at * 2 + 1] = 0u32;
        }
    }
}
