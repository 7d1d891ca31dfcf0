//! What each kernel of a [`Backend`](crate::Backend) asks of its arguments.
//!
//! An `Op` or a `Statistic` never breaks these rules. But the methods of `Backend` are safe for anyone to call, and
//! kernels index without checks, so each of Ogive's backends first calls the function here that has its kernel's name.

mod formulas;
mod sample;
mod stats;

use crate::{Array, DType, Memory, Result, Typed, View, array::count, error::fail};
pub use formulas::{
    cholesky, gather, glm, long_rows, map, matmul, moments, rows, scatter_add, solve_triangular,
};
pub use sample::{join_counts, map_random, random};
pub use stats::{cumsum, reduce, scatter, search, select, sort};

/// For `upload` and `download`. The view of an array may reach outside its memory, as when nothing has written it yet.
pub fn copy<M: Memory>(array: &View<'_, M>) -> Result<()> {
    array.layout().require_within(M::size(array.data()) / array.dtype().size())?;
    if !array.layout().is_empty() && !M::is_aligned(array.data(), array.dtype()) {
        fail!(Shape, "an array is not aligned for {}", array.dtype());
    }
    Ok(())
}

fn input<M: Memory>(array: &View<'_, M>, shape: &[usize]) -> Result<()> {
    shaped(array, shape)?;
    copy(array)
}

fn output<M: Memory>(array: &Array<M>, shape: &[usize]) -> Result<()> {
    shaped(array, shape)?;
    let room = array.memory().capacity(array.dtype());
    if array.len() > room {
        fail!(Shape, "an output has shape {shape:?}, but its memory holds {room} elements");
    }
    if !M::is_aligned(array.memory().data(), array.dtype()) {
        fail!(Shape, "an output is not aligned for {}", array.dtype());
    }
    Ok(())
}

fn shaped(array: &impl Typed, shape: &[usize]) -> Result<()> {
    if array.shape() != shape {
        fail!(Shape, "an array has shape {:?}, but the kernel needs {shape:?}", array.shape());
    }
    if !count(shape).is_some_and(|len| (1..=isize::MAX as usize).contains(&len)) {
        fail!(Shape, "a kernel cannot take an array of shape {shape:?}");
    }
    Ok(())
}

const FLOATS: &[DType] = &[DType::F16, DType::BF16, DType::F32, DType::F64];
const COMPUTED: &[DType] = &[DType::F32, DType::F64];

fn typed(array: &impl Typed, dtypes: &[DType]) -> Result<()> {
    if !dtypes.contains(&array.dtype()) {
        let names: Vec<_> = dtypes.iter().map(DType::to_string).collect();
        fail!(
            Argument,
            "an array has the type {}, but the kernel needs {}",
            array.dtype(),
            names.join(" or ")
        );
    }
    Ok(())
}
