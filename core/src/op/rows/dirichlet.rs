//! `dirichlet_lpdf`, in steps and unrolled.

use super::call::{Call, with_rows_of};
use super::row::{Row, Unrolled, sum};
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
    let slack = call.number(slack(y.dtype()))?;
    let derived = [&mass, &concentration, &slack].map(|array| (Some(array.view()), &[][..]));
    let inputs = [&[(Some(y), &[0][..]), (Some(alpha), &[1])], &derived[..]].concat();
    let mut outputs = call.sum(Op::density::<Term, _>(), &inputs, || Ok(()))?;
    outputs.gradients.drain(2..5);
    Ok(outputs)
}

pub(super) fn unrolled(row: &Row) -> Unrolled {
    let (y, alpha, mut rules) = (row.along(0), row.along(1), Vec::new());
    let (mass, concentration, slack) = (sum(y.clone()), sum(alpha.clone()), y[0].lit(slack(row.dtypes[0])));
    let term =
        |(y, alpha)| row.term::<Term, _>([y, alpha, mass, concentration, slack], [&[0], &[1]], &mut rules);
    let terms: Vec<_> = y.into_iter().zip(alpha).map(term).collect();
    let part = |index: usize| terms.iter().map(|term| term[index]).collect::<Vec<_>>();
    Unrolled { value: sum(part(0)), partials: vec![part(1), part(2)], rules }
}

/// How far from 1 the sum of y may be: Stan's allowance, or what the roundings of a narrower type need.
fn slack(dtype: DType) -> f64 {
    match dtype {
        DType::F16 | DType::BF16 => 1e-2,
        DType::F32 => 1e-4,
        _ => 1e-8,
    }
}
