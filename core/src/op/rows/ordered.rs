//! The steps of `ordered_logistic_lpmf` and its GLM.

use super::{Call, Input, lifted};
use crate::density::rows::ordered::Term;
use crate::op::arrays::{self, Cast};
use crate::op::linear::Linear;
use crate::op::{Op, Outputs};
use crate::{Layout, Memory, Result, Typed};

pub(super) fn run<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let mut outputs = terms(call, (call.arg(1), &[1]), 2, (None, &[]))?;
    outputs.gradients.drain(3..8);
    Ok(outputs)
}

pub(super) fn run_glm<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let linear = Linear::new(call.backend, &call.required(1), &call.required(2), call.dtype)?;
    let eta = linear.product()?;
    let mut outputs = terms(call, (Some(lifted(&eta.view())), &[1, 2]), 3, (call.arg(4), &[4]))?;
    outputs.gradients.drain(3..7);
    let factors = outputs.gradients[1]
        .take()
        .map(|slope| linear.gradients(slope, [1, 2].map(|i| call.wants(i)), call.masks()));
    outputs.gradients.splice(1..2, factors.transpose()?.unwrap_or_default());
    Ok(outputs)
}

fn terms<M: Memory>(
    call: &Call<'_, M>,
    eta: Input<'_, M>,
    cuts: usize,
    offset: Input<'_, M>,
) -> Result<Outputs<M>> {
    let (c, len) = (call.required(cuts), call.len);
    let matrix =
        Cast::new(call.backend, c.with(|layout| layout.with_new_axis(layout.shape().len() - 1)), call.dtype)?;
    // The gaps to the neighbours are products with a bidiagonal matrix, whose columns are windows on one vector.
    let steps = (0..=2 * len).map(|index| {
        if index == len {
            1.0
        } else if index == len - 1 {
            -1.0
        } else {
            0.0
        }
    });
    let steps = arrays::numbers(call.backend, call.dtype, steps)?;
    let gaps = |start: usize| {
        let differences = steps.view().with(|_| Layout::new(&[len, len], &[1, -1], start));
        arrays::product(call.backend, &matrix.view(), &differences).map(|gaps| gaps.reshaped(c.shape()))
    };
    let derived = [gaps(len)?, gaps(len - 1)?, call.indices()?, call.number(len as f64)?];
    let derived = derived.each_ref().map(|array| (Some(array.view()), &[][..]));
    let cuts = [cuts];
    let inputs =
        [&[(call.arg(0), &[0][..]), eta, (Some(c.clone()), &cuts)], &derived[..], &[offset]].concat();
    call.sum(Op::density::<Term, _>(), &inputs, || Ok(()))
}
