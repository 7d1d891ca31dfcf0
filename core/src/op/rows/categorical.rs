//! The steps of `categorical_logit_glm_lpmf`.

use super::{Call, with_rows_of};
use crate::density::rows::categorical::{Chosen, Rival, Term};
use crate::op::linear::Linear;
use crate::op::{Op, Outputs};
use crate::stats::{Kind, Statistic};
use crate::{Memory, Result};

pub(super) fn run<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let linear = Linear::new(call.backend, &call.required(1), &call.required(3), call.dtype)?;
    let (product, indices, zero) = (linear.product()?, call.indices()?, call.number(0.0)?);
    let logits = [
        call.required(0),
        indices.view(),
        product.view(),
        call.required(2),
        call.arg(4).unwrap_or(zero.view()),
    ];
    let shape = [&call.plan.terms[..], &[call.len]].concat();
    let chosen = call.apply(Op::function::<Chosen, _>(), logits.clone(), &with_rows_of(&shape, 1))?;
    let rivals = call.apply(Op::function::<Rival, _>(), logits, &shape)?;
    let rivals =
        Statistic::new(Kind::LogSumExp).axes(&[-1]).keepdims(true).run(call.backend, &rivals.view())?.value;

    let classes = call.number(call.len as f64)?;
    let derived = [&indices, &classes, &chosen, &rivals].map(|array| (Some(array.view()), &[][..]));
    let own = [(call.arg(0), &[0][..]), (Some(product.view()), &[1, 3]), (call.arg(2), &[2])];
    let inputs = [&own[..], &derived, &[(call.arg(4), &[4])]].concat();
    let mut outputs = call.sum(Op::density::<Term, _>(), &inputs, || Ok(()))?;
    let factors = outputs.gradients[1]
        .take()
        .map(|slope| linear.gradients(slope, [1, 3].map(|i| call.wants(i)), call.masks()));
    let [d_x, d_beta] = factors.transpose()?.unwrap_or_default();
    outputs.gradients[1] = d_x;
    outputs.gradients.splice(3..7, [d_beta]);
    Ok(outputs)
}
