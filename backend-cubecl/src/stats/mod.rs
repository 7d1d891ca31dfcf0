//! Reductions, running sums, sorts and selection.
//!
//! The kernels use no float atomic, never wait for another cube, and fit 32 KiB of shared memory.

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

use cubecl::server::Handle;
use ogive_core::{Array, Backend, DType, Error, ErrorKind, Memory, Result, Typed};

use crate::code::{Int, Slice, UNITS, cube, unit, when, word};
use crate::kernel::{Access, Arguments, Kernel};
use crate::{Buffer, Gpu};
pub(crate) use partial_sort::sort;
pub(crate) use reduce::{cumsum, reduce};
pub(crate) use scatter::scatter;
pub(crate) use search::search;
pub(crate) use select::pick;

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

/// How kernels that only compare and move elements see them: as raw bits, so that types of one size share a kernel.
/// A device may have f16 but no u16.
fn stored_as(gpu: &Gpu, dtype: DType) -> DType {
    let bits = [DType::U8, DType::U16, DType::U32, DType::U64][dtype.size().ilog2() as usize];
    if gpu.supports(bits) { bits } else { dtype }
}

/// The position of this unit in the launch.
fn global_unit() -> Int {
    cube() * UNITS + unit()
}

pub(crate) fn clear(gpu: &Gpu, array: &Array<Buffer>) -> Result<()> {
    let mut arguments = Arguments::default();
    arguments.words([array.len()]);
    arguments.buffer(array.memory().data(), stored_as(gpu, array.dtype()), array.len() - 1, Access::Write);
    gpu.run(Clear, array.len().div_ceil(UNITS), arguments)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Clear;

impl Kernel for Clear {
    fn name(&self) -> String {
        "clear".into()
    }

    fn record(&self) {
        let (len, array) = (word(), Slice::next());
        when(global_unit().lt(len), || array.store(global_unit(), Int::index(0)));
    }
}
