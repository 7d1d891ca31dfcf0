//! `dirichlet_lpdf`, in steps and unrolled.

use super::call::{Call, with_rows_of};
use super::row::{Row, Unrolled, sum};
use crate::density::rows::dirichlet::Term;
use crate::density::rows::slack;
use crate::map_step::{MapStep, X};
use crate::op::formula::first;
use crate::op::{Op, Outputs, arrays};
use crate::program::Traced;
use crate::real::{Mask, select};
use crate::{Array, Memory, Result, Typed, View};

pub(super) fn run<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let (y, alpha) = (call.required(0), call.required(1));
    let total = |x: &View<'_, M>| {
        arrays::convert(call.backend, &whole_rows(call, x), call.dtype, &with_rows_of(x.shape(), 1))
    };
    let (mass, concentration) = (total(&y)?, total(&alpha)?);
    let slack = call.number(slack(y.dtype()))?;
    let others = |tangent| sums_of_others(call, whole_rows(call, &alpha), &concentration, tangent);
    let others = call.tangent(1).map(others).transpose()?;
    let [others, others_tangent] = [0, 1].map(|part| others.as_ref().map(|both| both[part].view()));

    let derived = [&mass, &concentration, &slack].map(|array| (Some(array.view()), &[][..]));
    let inputs = [&[(Some(y), &[0][..]), (Some(alpha), &[1])], &derived[..], &[(others, &[])]].concat();
    let tangents = [call.tangent(0), call.tangent(1), None, None, None, others_tangent];
    let mut outputs = call.differentiate(Op::density::<Term, _>(), &inputs, &tangents, || Ok(()))?;
    outputs.gradients.drain(2..6);
    Ok(outputs)
}

/// An array whose last axis may have length 1, with a number for each place in a row.
pub(super) fn whole_rows<'a, M: Memory>(call: &Call<'_, M>, x: &View<'a, M>) -> View<'a, M> {
    x.broadcast_to(&with_rows_of(x.shape(), call.len))
}

/// Whether taking this element from its row's total would cancel. That holds for at most one in a row.
fn is_dominant(alpha: X, total: X) -> Mask<Traced> {
    alpha.gt(0.75 * total)
}

/// Summed, these are `alpha` and its tangent without any dominant element, then the whole tangent.
static MINOR: MapStep<[X; 3]> = MapStep::new("dirichlet_minor", |x| {
    let [alpha, total, tangent] = first(x);
    let minor = |x: X| select(is_dominant(alpha, total), 0.0, x);
    [minor(alpha), minor(tangent), tangent]
});

static OTHERS: MapStep<[X; 2]> = MapStep::new("dirichlet_others", |x| {
    let [alpha, total, tangent, minor, minor_tangent, total_tangent] = first(x);
    let pairs = [[minor, total - alpha], [minor_tangent, total_tangent - tangent]];
    pairs.map(|[sum, difference]| select(is_dominant(alpha, total), sum, difference))
});

/// For each element of `alpha` the sum of the others in its row, and the same for its `tangent`.
pub(super) fn sums_of_others<M: Memory>(
    call: &Call<'_, M>,
    alpha: View<'_, M>,
    total: &Array<M>,
    tangent: View<'_, M>,
) -> Result<Vec<Array<M>>> {
    let inputs = [alpha.clone(), total.view(), tangent];
    let sums = MINOR.run_all(call.backend, &inputs, call.dtype, total.shape())?;
    let inputs: Vec<_> = inputs.into_iter().chain(sums.iter().map(Array::view)).collect();
    OTHERS.run_all(call.backend, &inputs, call.dtype, alpha.shape())
}

pub(super) fn unrolled(row: &Row) -> Unrolled {
    let (y, alpha, mut rules) = (row.along(0), row.along(1), Vec::new());
    let (mass, concentration, slack) = (sum(y.clone()), sum(alpha.clone()), y[0].lit(slack(row.dtypes[0])));
    let unused = slack.lit(0.0);
    let term = |(y, alpha)| {
        row.term::<Term, _>([y, alpha, mass, concentration, slack, unused], [&[0], &[1]], &mut rules)
    };
    let terms: Vec<_> = y.into_iter().zip(alpha).map(term).collect();
    let part = |index: usize| terms.iter().map(|term| term[index]).collect::<Vec<_>>();
    Unrolled { value: sum(part(0)), partials: vec![part(1), part(2)], rules }
}
