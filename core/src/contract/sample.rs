//! The contracts of the kernels for draws.

use super::{COMPUTED, input, output, typed};
use crate::{Array, DType, Memory, Program, Result, Typed, View, error::fail};

/// See [`Backend::random`](crate::Backend::random).
pub fn random<M: Memory>(key: &View<'_, M>, uniforms: &Array<M>) -> Result<()> {
    digits(key)?;
    if uniforms.shape().len() != 2 {
        fail!(Shape, "an array has shape {:?}, but the kernel needs 2 axes", uniforms.shape());
    }
    output(uniforms, uniforms.shape())?;
    typed(uniforms, COMPUTED)
}

/// See `Backend::map_random`.
pub fn map_random<M: Memory>(
    program: &Program,
    key: &View<'_, M>,
    inputs: &[View<'_, M>],
    outputs: &[Array<M>],
) -> Result<()> {
    digits(key)?;
    let stand_ins = inputs.iter().take(1).cycle().take(program.inputs().saturating_sub(inputs.len()));
    super::map(program, &Vec::from_iter(stand_ins.chain(inputs).cloned()), outputs)
}

fn digits<M: Memory>(key: &View<'_, M>) -> Result<()> {
    input(key, &[4])?;
    typed(key, &[DType::F32])
}

/// See [`Backend::join_counts`](crate::Backend::join_counts).
pub fn join_counts<M: Memory>(high: &View<'_, M>, low: &View<'_, M>, counts: &Array<M>) -> Result<()> {
    [high, low].into_iter().try_for_each(|part| input(part, counts.shape()))?;
    if !(high.layout().is_contiguous() && low.layout().is_contiguous()) {
        fail!(Shape, "the parts of counts must be contiguous");
    }
    typed(high, COMPUTED)?;
    typed(low, &[high.dtype()])?;
    output(counts, counts.shape())?;
    typed(counts, &[DType::I32, DType::I64])
}
