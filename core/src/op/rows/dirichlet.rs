//! The steps of `dirichlet_lpdf`.

use super::{Call, with_rows_of};
use crate::density::rows::dirichlet::Term;
use crate::op::{Op, Outputs, arrays};
use crate::{DType, Memory, Result, Typed, View};

pub(super) fn run<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let (y, alpha) = (call.required(0), call.required(1));
    let total = |x: &View<'_, M>| {
        let full = x.broadcast_to(&with_rows_of(x.shape(), call.len));
        arrays::convert(call.backend, &full, call.dtype, &with_rows_of(x.shape(), 1))
    };
    let (mass, concentration) = (total(&y)?, total(&alpha)?);
    // How far from 1 the sum of y may be: Stan's allowance, or what the roundings of a narrower type need.
    let slack = call.number(match y.dtype() {
        DType::F16 | DType::BF16 => 1e-2,
        DType::F32 => 1e-4,
        _ => 1e-8,
    })?;
    let derived = [&mass, &concentration, &slack].map(|array| (Some(array.view()), &[][..]));
    let inputs = [&[(Some(y), &[0][..]), (Some(alpha), &[1])], &derived[..]].concat();
    let mut outputs = call.sum(Op::density::<Term, _>(), &inputs, || Ok(()))?;
    outputs.gradients.drain(2..5);
    Ok(outputs)
}
