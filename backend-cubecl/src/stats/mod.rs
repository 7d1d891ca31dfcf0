//! Reductions, running sums, sorts and selection.
//!
//! The kernels are not generic: their [`types`] are bound at launch. They use no subgroup operation and no
//! float atomic, never wait for another cube, and fit 32 KiB of shared memory.

mod order;
mod partial_sort;
mod records;
mod reduce;
mod rows;
mod scatter;
mod search;
mod select;
mod sort;
mod transpose;
mod types;

use cubecl::prelude::*;
use cubecl::server::Handle;
use ogive_core::{Array, Backend, DType, Error, ErrorKind, Memory, Result, Typed, View};

use crate::launch::{argument, launch};
use crate::memory::MAX_ELEMENTS;
use crate::{Buffer, Gpu};
pub(crate) use partial_sort::sort;
pub(crate) use reduce::{cumsum, reduce};
pub(crate) use scatter::scatter;
pub(crate) use search::search;
pub(crate) use select::pick;
use types::{E, Types};

/// The units in every cube. It is also the number of values of a radix digit, so that each has a unit.
const UNITS: usize = 256;

/// Enough cubes to fill a large GPU a few times over. Rows are cut into spans until there are this many.
const CUBES: usize = 2048;

/// The loads that a unit starts before it uses any, to hide their latency.
const BATCH: usize = 4;

/// Fails unless the device passes its self-test and these kernels can address the input. They take the length of its
/// whole buffer as a u32, and a small view may lie in a huge one.
pub(crate) fn check_addressable(gpu: &Gpu, input: &View<'_, Buffer>) -> Result<()> {
    gpu.quirks()?;
    gpu.require(input.dtype())?;
    let len = Buffer::size(input.data()) / input.dtype().size();
    if len > MAX_ELEMENTS {
        let message = format!("the array lies in a buffer of {len} elements, but a GPU takes {MAX_ELEMENTS}");
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    Ok(())
}

/// Fails on a device whose cubes are too small to sort or select, as the least that Vulkan allows are.
fn require_shared_memory(gpu: &Gpu) -> Result<()> {
    let kibibytes = gpu.properties().hardware.max_shared_memory_size >> 10;
    if kibibytes >= 32 {
        return Ok(());
    }
    let message = format!("it needs 32 KiB of shared memory, but {} has {kibibytes} KiB", gpu.device());
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// Scratch memory, which is freed once the last kernel that uses it has run.
fn scratch(gpu: &Gpu, dtype: DType, len: usize) -> Result<Handle> {
    Ok(gpu.allocate(dtype, &[len])?.into_memory().into())
}

/// The argument for a buffer that a run-time flag may turn off, which must be bound all the same.
fn optional(gpu: &Gpu, handle: Option<&Handle>, dtype: DType) -> Result<BufferArg> {
    Ok(match handle {
        Some(handle) => argument(handle, dtype),
        None => argument(&scratch(gpu, dtype, 1)?, dtype),
    })
}

pub(crate) fn clear(gpu: &Gpu, array: &Array<Buffer>) {
    let (types, len) = (Types::stored(gpu, array.dtype()), array.len());
    let values = argument(array.memory().data(), types.element);
    launch!(gpu, write_zeros, len.div_ceil(UNITS), UNITS as u32, types, values, len);
}

#[cube(launch, create_dummy_kernel)]
fn write_zeros(_types: Types, values: &mut [E], len: usize) {
    let index = CUBE_POS * UNITS + unit();
    if index < len {
        values[index] = E::cast_from(0u32);
    }
}

#[cube]
fn unit() -> usize {
    UNIT_POS as usize
}
