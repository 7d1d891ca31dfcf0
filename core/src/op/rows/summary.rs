//! Runs long rows in one pass, on a backend that can summarise them. See [`Backend::long_rows`].
//!
//! [`Backend::long_rows`]: crate::Backend::long_rows

use super::call::{Call, Input, lifted};
use crate::op::call::types_of;
use crate::op::glm::with_slope;
use crate::op::pointwise::Pass;
use crate::op::{Op, Outputs, arrays};
use crate::{Array, Dims, LongRowJob, Memory, Result, Summary, SummaryGradients, Typed, View};

/// An array that broadcasts to the terms and a row, as `[N, len]`.
pub(super) fn as_rows<'a, M: Memory>(call: &Call<'_, M>, array: &View<'a, M>) -> Option<View<'a, M>> {
    let terms = &call.plan.terms[..];
    call.as_matrix(&array.broadcast_to(&[terms, &[call.len]].concat()), terms.len())
}

/// An array that broadcasts to the terms and a last axis of 1, as `[N]`.
pub(super) fn as_vector<'a, M: Memory>(call: &Call<'_, M>, array: &View<'a, M>) -> Option<View<'a, M>> {
    Some(call.as_matrix(array, array.shape().len() - 1)?.with(|layout| layout.with_axes(&[0])))
}

/// Room for the gradients that those of the arguments at `indices` are made from.
pub(super) fn gradients_for<M: Memory>(call: &Call<'_, M>, indices: &[usize]) -> Result<SummaryGradients<M>> {
    let wanted = || indices.iter().filter(|&&index| call.wants(index));
    let allocate = |shared: bool, height| {
        let is_needed = wanted().any(|&index| is_shared(call, index) == shared);
        is_needed.then(|| call.backend.allocate(call.dtype, &[height, call.len])).transpose()
    };
    Ok(SummaryGradients { each: allocate(false, call.rows())?, total: allocate(true, 1)?, outer: None })
}

/// Whether one row of an argument serves all terms. No row of a design does.
fn is_shared<M: Memory>(call: &Call<'_, M>, index: usize) -> bool {
    let shape = Dims::from(call.required(index).shape());
    !call.family.design().is_some_and(|design| design.contains(&index))
        && shape[..shape.len() - 1].iter().all(|&len| len == 1)
}

/// If it is wanted, what sums to the gradient in an argument that is added to the rows.
pub(super) fn gradient_terms<'a, M: Memory>(
    call: &Call<'_, M>,
    gradients: &'a SummaryGradients<M>,
    index: usize,
) -> Option<View<'a, M>> {
    if !call.wants(index) {
        return None;
    }
    let (array, shape) = if is_shared(call, index) {
        (&gradients.total, vec![call.len])
    } else {
        (&gradients.each, [&call.plan.terms[..], &[call.len]].concat())
    };
    Some(array.as_ref()?.view().with(|_| crate::Layout::contiguous(&shape)))
}

/// The gradient in an argument that is added to the rows, if it is wanted.
pub(super) fn gradient<M: Memory>(
    call: &Call<'_, M>,
    gradients: &SummaryGradients<M>,
    index: usize,
) -> Result<Option<Array<M>>> {
    let sum = |terms| arrays::convert(call.backend, &terms, call.dtype, call.required(index).shape());
    gradient_terms(call, gradients, index).map(sum).transpose()
}

/// As [`Call::sum`], where the first input of `term` is the summary, and its gradient goes to `gradients`.
///
/// `None` if the call does not fit the pattern, or has met a bad value, which the steps can explain.
pub(super) fn run<'a, M: Memory>(
    call: &Call<'a, M>,
    term: &Op,
    summary: Summary<'a, M>,
    inputs: &[Input<'a, M>],
    gradients: &mut SummaryGradients<M>,
) -> Result<Option<Outputs<M>>> {
    let (args, mut options) = call.term_arguments(inputs);
    options.wanted = options.wanted.iter().filter(|&index| index != 0).collect();
    let mut types = types_of(&args);
    types[0] = Some((call.dtype, [&call.plan.terms[..], &[1]].concat().into()));
    let pass = Pass::new(term.formula(), &types, call.upstream.is_some(), &options)?;

    let upstream = call.upstream.map(lifted);
    let inputs = args.iter().flatten().chain(&upstream).map(|input| as_vector(call, input));
    let lengths: Vec<usize> = pass.shapes.iter().map(|shape| shape.iter().product()).collect();
    let fits = lengths.iter().all(|&len| len == 1 || len == call.rows());
    let Some(inputs) = inputs.collect::<Option<_>>().filter(|_| fits) else { return Ok(None) };
    if lengths.is_empty() && !gradients.is_wanted() {
        return Ok(None);
    }
    let outputs = lengths.iter().map(|&len| call.backend.allocate(call.dtype, &[len]));
    let mut outputs = outputs.collect::<Result<Vec<_>>>()?;
    let program = term.formula().program(with_slope(pass.variant, gradients.is_wanted()));
    call.backend.long_rows(&LongRowJob { program, summary, inputs }, &mut outputs, gradients)?;
    let (outputs, found_nan) = pass.finish(call.backend, outputs)?;
    Ok((!found_nan).then_some(outputs))
}
