//! The kernels that run a program, and those for matrices.

use super::{COMPUTED, FLOATS, input, output, typed};
use crate::{Array, Dims, GlmJob, Memory, Program, Result, RowJob, Typed, View, error::fail};
use crate::{Classes, LongRowJob, MomentJob, Summary, SummaryGradients};

/// See [`Backend::map`](crate::Backend::map).
pub fn map<M: Memory>(program: &Program, inputs: &[View<'_, M>], outputs: &[Array<M>]) -> Result<()> {
    let shape = first(inputs)?.shape();
    arity(program, inputs.len(), outputs.len())?;
    inputs.iter().try_for_each(|array| input(array, shape))?;
    outputs.iter().try_for_each(|array| sum(array, shape))
}

/// See [`Backend::glm`](crate::Backend::glm).
pub fn glm<M: Memory>(job: &GlmJob<'_, M>, outputs: &[Array<M>], d_beta: Option<&Array<M>>) -> Result<()> {
    let [n, k] = last_axes(&job.x)?;
    first(&job.inputs)?;
    arity(job.program, 1 + job.inputs.len(), outputs.len() + usize::from(d_beta.is_some()))?;
    design(job.program, [&job.x, &job.beta], d_beta, n, &[k])?;
    job.inputs.iter().try_for_each(|array| input(array, &[n]))?;
    outputs.iter().try_for_each(|array| sum(array, &[n]))
}

/// See [`Backend::rows`](crate::Backend::rows).
pub fn rows<M: Memory>(job: &RowJob<'_, M>, outputs: &[Array<M>], d_beta: Option<&Array<M>>) -> Result<()> {
    let [n, _] = last_axes(first(&job.inputs)?)?;
    let predictors = match &job.design {
        Some([x, beta]) => {
            let [k, predictors] = last_axes(beta)?;
            design(job.program, [x, beta], d_beta, n, &[k, predictors])?;
            predictors
        }
        None if d_beta.is_some() => fail!(Argument, "there is a d_beta, but no design"),
        None => 0,
    };
    let (mut taken, mut given) = (predictors, d_beta.map_or(0, |_| predictors));
    for array in &job.inputs {
        let [width] = last_axes(array)?;
        input(array, &[n, width])?;
        taken = taken.saturating_add(width);
    }
    let mut by_class = None;
    if let Some(Classes { table, summed }) = &job.classes {
        let [classes, width] = last_axes(table)?;
        input(table, &[classes, width])?;
        if classes > Classes::<M>::MOST {
            fail!(TooLarge, "a table has {classes} classes, but the kernel takes {}", Classes::<M>::MOST);
        }
        (taken, by_class) = (taken.saturating_add(width), summed.map(|index| (index, classes)));
    }
    for (index, array) in outputs.iter().enumerate() {
        let [width] = last_axes(array)?;
        match by_class.filter(|&(summed, _)| summed == index) {
            Some((_, classes)) => output(array, &[classes, width]).and_then(|()| typed(array, FLOATS))?,
            None => sum(array, &[n, width])?,
        }
        given = given.saturating_add(width);
    }
    arity(job.program, taken, given)
}

/// See [`Backend::moments`](crate::Backend::moments).
pub fn moments<M: Memory>(job: &MomentJob<'_, M>) -> Result<()> {
    let (shape @ [n, responses], columns) = (last_axes(first(&job.inputs)?)?, job.design.factors.len());
    job.inputs.iter().try_for_each(|array| input(array, &shape))?;
    super::copy(&job.x)?;
    arity(job.program, 1 + job.inputs.len() + job.scalars, job.orders.len())?;
    let are_listed = job.responses.is_sorted() && job.responses.last().is_some_and(|&last| last < responses);
    let width = job.design.width() + job.scalars;
    let has_design =
        job.x.shape() == [n, columns] && job.design.centres.len() == columns && job.design.width() > 0;
    if !(are_listed && has_design && job.points.len() == job.responses.len() * width) {
        fail!(Shape, "the responses, their points and the design do not fit together");
    }
    Ok(())
}

/// See [`Backend::long_rows`](crate::Backend::long_rows).
pub fn long_rows<M: Memory>(
    job: &LongRowJob<'_, M>,
    outputs: &[Array<M>],
    gradients: &SummaryGradients<M>,
) -> Result<()> {
    let [n, len] = match &job.summary {
        Summary::LogOdds { .. } if gradients.outer.is_some() => fail!(Argument, "odds have no outer product"),
        Summary::LogOdds { y, terms } => {
            let shape = last_axes(first(terms)?)?;
            terms.iter().try_for_each(|term| input(term, &shape))?;
            input(y, &shape[..1]).map(|()| shape)?
        }
        Summary::HalfSquaredDistance { y, mu, lower } => {
            let shape = last_axes(y)?;
            [y, mu].into_iter().try_for_each(|array| input(array, &shape))?;
            input(lower, &[shape[1]; 2]).map(|()| shape)?
        }
    };
    first(&job.inputs)?;
    arity(job.program, 1 + job.inputs.len(), outputs.len() + usize::from(gradients.is_wanted()))?;
    job.inputs.iter().try_for_each(|array| input(array, &[n]))?;
    for (gradient, height) in [(&gradients.each, n), (&gradients.total, 1), (&gradients.outer, len)] {
        gradient.iter().try_for_each(|array| output(array, &[height, len]))?;
    }
    let gradients = [&gradients.each, &gradients.total, &gradients.outer].into_iter().flatten();
    outputs.iter().chain(gradients).try_for_each(|array| typed(array, &[job.program.dtype()]))?;
    outputs.iter().try_for_each(|array| sum(array, &[n]))
}

/// See [`Backend::gather`](crate::Backend::gather).
pub fn gather<M: Memory>(table: &View<'_, M>, positions: &View<'_, M>, windows: &Array<M>) -> Result<()> {
    input(positions, positions.shape())?;
    input(table, &[positions.shape(), &last_axes::<1>(table)?].concat())?;
    output(windows, &[positions.shape(), &last_axes::<1>(windows)?].concat())?;
    alike(table, table, windows)
}

/// See [`Backend::scatter_add`](crate::Backend::scatter_add).
pub fn scatter_add<M: Memory>(
    windows: &View<'_, M>,
    positions: &View<'_, M>,
    table: &Array<M>,
) -> Result<()> {
    input(positions, positions.shape())?;
    input(windows, &[positions.shape(), &last_axes::<1>(windows)?].concat())?;
    sum(table, &[positions.shape(), &last_axes::<1>(table)?].concat())?;
    alike(windows, windows, table)
}

/// See [`Backend::matmul`](crate::Backend::matmul).
pub fn matmul<M: Memory>(a: &View<'_, M>, b: &View<'_, M>, product: &Array<M>) -> Result<()> {
    let ([m, k], [n]) = (last_axes(a)?, last_axes(b)?);
    let batch = &a.shape()[..a.shape().len() - 2];
    input(a, a.shape())?;
    input(b, &[batch, &[k, n]].concat())?;
    output(product, &[batch, &[m, n]].concat())?;
    alike(a, b, product)
}

/// See [`Backend::solve_triangular`](crate::Backend::solve_triangular).
pub fn solve_triangular<M: Memory>(lower: &View<'_, M>, b: &View<'_, M>, solution: &Array<M>) -> Result<()> {
    let [k] = last_axes(b)?;
    input(lower, &[b.shape(), &[k]].concat())?;
    input(b, b.shape())?;
    output(solution, b.shape())?;
    alike(lower, b, solution)
}

/// See [`Backend::cholesky`](crate::Backend::cholesky).
pub fn cholesky<M: Memory>(a: &View<'_, M>, lower: &Array<M>) -> Result<()> {
    let [_, k] = last_axes(a)?;
    input(a, &[&a.shape()[..a.shape().len() - 2], &[k, k]].concat())?;
    output(lower, a.shape())?;
    alike(a, a, lower)
}

fn first<T>(inputs: &[T]) -> Result<&T> {
    let Some(first) = inputs.first() else { fail!(Argument, "the kernel needs an input") };
    Ok(first)
}

fn last_axes<const N: usize>(array: &impl Typed) -> Result<[usize; N]> {
    let Some(&lengths) = array.shape().last_chunk() else {
        fail!(Shape, "an array has shape {:?}, but the kernel needs {N} axes", array.shape());
    };
    Ok(lengths)
}

fn arity(program: &Program, inputs: usize, outputs: usize) -> Result<()> {
    let (name, takes, gives) = (program.name(), program.inputs(), program.outputs());
    if (inputs, outputs) != (takes, gives) {
        fail!(Argument, "{name} has {takes} inputs and {gives} outputs, not {inputs} and {outputs}");
    }
    Ok(())
}

/// An output of terms of this shape, which may be summed over any axes.
fn sum<M: Memory>(array: &Array<M>, terms: &[usize]) -> Result<()> {
    let kept = |(axis, &len)| if array.shape().get(axis) == Some(&1) { 1 } else { len };
    output(array, &terms.iter().enumerate().map(kept).collect::<Dims>())?;
    typed(array, FLOATS)
}

fn design<M: Memory>(
    program: &Program,
    [x, beta]: [&View<'_, M>; 2],
    d_beta: Option<&Array<M>>,
    n: usize,
    coefficients: &[usize],
) -> Result<()> {
    input(x, &[n, coefficients[0]])?;
    input(beta, coefficients)?;
    [x, beta].into_iter().try_for_each(|array| typed(array, &[program.dtype()]))?;
    d_beta.map_or(Ok(()), |d_beta| output(d_beta, coefficients).and_then(|()| typed(d_beta, FLOATS)))
}

/// All f32 or all f64.
fn alike(a: &impl Typed, b: &impl Typed, result: &impl Typed) -> Result<()> {
    typed(a, COMPUTED)?;
    typed(b, &[a.dtype()])?;
    typed(result, &[a.dtype()])
}
