//! The kernels of the statistics.

use super::{COMPUTED, FLOATS, input, output, typed};
use crate::stats::kernel::{Picks, Reduction, ScatterJob, SelectJob};
use crate::{Array, DType, Dims, Memory, Result, Typed, View, error::fail};

const POSITIONS: &[DType] = &[DType::I32, DType::I64];

/// See [`Backend::reduce`](crate::Backend::reduce).
pub fn reduce<M: Memory>(
    reduction: Reduction,
    x: &View<'_, M>,
    axes: &[usize],
    result: &Array<M>,
) -> Result<()> {
    input(x, x.shape())?;
    output(result, &pooled(x.shape(), axes)?)?;
    let length = x.layout().len() / result.len();
    match reduction {
        Reduction::Var { ddof } | Reduction::Std { ddof } if ddof >= length => {
            fail!(Argument, "ddof is {ddof}, but a row has {length} elements")
        }
        Reduction::Mean | Reduction::Var { .. } | Reduction::Std { .. } | Reduction::LogSumExp => {
            typed(result, FLOATS)
        }
        Reduction::Sum => total(x, result),
        Reduction::Min | Reduction::Max => typed(result, &[x.dtype()]),
        Reduction::ArgMin | Reduction::ArgMax => typed(result, POSITIONS),
    }
}

/// See [`Backend::cumsum`](crate::Backend::cumsum).
pub fn cumsum<M: Memory>(x: &View<'_, M>, axis: usize, result: &Array<M>) -> Result<()> {
    input(x, x.shape())?;
    pooled(x.shape(), &[axis])?;
    output(result, x.shape())?;
    total(x, result)
}

/// See [`Backend::sort`](crate::Backend::sort). Gives the number of elements that are kept of each row, unless
/// there is no output.
pub fn sort<M: Memory>(
    x: &View<'_, M>,
    axis: usize,
    values: Option<&Array<M>>,
    indices: Option<&Array<M>>,
) -> Result<Option<usize>> {
    input(x, x.shape())?;
    let mut shape = pooled(x.shape(), &[axis])?;
    let Some(first) = values.or(indices) else { return Ok(None) };
    shape[axis] = first.shape().get(axis).map_or(1, |&count| count.clamp(1, x.shape()[axis]));
    optional(values, &shape, &[x.dtype()])?;
    optional(indices, &shape, POSITIONS)?;
    Ok(Some(shape[axis]))
}

/// See [`Backend::select`](crate::Backend::select).
pub fn select<M: Memory>(job: &SelectJob<'_, M>, picks: &Picks<M>) -> Result<()> {
    input(&job.x, job.x.shape())?;
    let top = if job.rule.percent { 100.0 } else { 1.0 };
    if let Some(q) = job.q.iter().find(|q| !(0.0..=top).contains(*q)) {
        fail!(Argument, "a q is {q}, but must be in [0, {top}]");
    }
    let (rows, count) = (pooled(job.x.shape(), job.axes)?, job.q.len());
    let shape = stacked(if job.rule.interpolates() { 2 * count } else { count }, &rows);
    optional(Some(&picks.values), &shape, &[job.x.dtype()])?;
    optional(picks.positions.as_ref(), &shape, POSITIONS)?;
    optional(picks.weights.as_ref(), &stacked(count, &rows), COMPUTED)
}

/// See [`Backend::search`](crate::Backend::search).
pub fn search<M: Memory>(sorted: &View<'_, M>, values: &View<'_, M>, positions: &Array<M>) -> Result<()> {
    let (Some(&len), Some((_, rows))) = (sorted.shape().last(), values.shape().split_last()) else {
        fail!(Shape, "a search needs arrays with at least one axis");
    };
    input(sorted, &[rows, &[len]].concat())?;
    input(values, values.shape())?;
    typed(values, &[sorted.dtype()])?;
    optional(Some(positions), values.shape(), POSITIONS)
}

/// See [`Backend::scatter`](crate::Backend::scatter). The positions are data, so the kernels skip one that is outside its row.
pub fn scatter<M: Memory>(job: &ScatterJob<'_, M>, result: &Array<M>) -> Result<()> {
    let count = job.values.shape().first().copied().unwrap_or(1);
    let shape = stacked(count, &pooled(result.shape(), job.axes)?);
    input(&job.values, &shape)?;
    input(&job.positions, &shape)?;
    optional(Some(result), result.shape(), FLOATS)?;
    typed(&job.values, &[result.dtype()])?;
    typed(&job.positions, POSITIONS)
}

fn optional<M: Memory>(array: Option<&Array<M>>, shape: &[usize], dtypes: &[DType]) -> Result<()> {
    array.map_or(Ok(()), |array| output(array, shape).and_then(|()| typed(array, dtypes)))
}

/// The type of a sum.
fn total(x: &impl Typed, result: &impl Typed) -> Result<()> {
    use DType::*;
    match (x.dtype().is_float() || result.dtype().is_float(), x.dtype().size()) {
        (true, _) => typed(result, FLOATS),
        (false, 8) => typed(result, &[I64, U64]),
        (false, _) => typed(result, &[I32, I64, U32, U64]),
    }
}

/// `shape` with `axes` at length 1.
fn pooled(shape: &[usize], axes: &[usize]) -> Result<Dims> {
    if !axes.iter().chain([&shape.len()]).is_sorted_by(|a, b| a < b) {
        fail!(Shape, "{axes:?} are not rising axes of the shape {shape:?}");
    }
    let mut rows = Dims::from(shape);
    axes.iter().for_each(|&axis| rows[axis] = 1);
    Ok(rows)
}

fn stacked(count: usize, rows: &[usize]) -> Dims {
    [count].iter().chain(rows).copied().collect()
}
