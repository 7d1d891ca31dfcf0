//! `lkj_corr_cholesky_lpdf`, in steps and unrolled. Its terms lie along the diagonal of `y`.

use super::call::{Call, lifted, with_rows_of};
use super::row::{Row, Unrolled, sum};
use crate::density::rows::lkj::{Entry, Term, square};
use crate::density::rows::slack;
use crate::map_step::MapStep;
use crate::op::{Op, Outputs, arrays};
use crate::real::select;
use crate::{Layout, Memory, Result, Typed};

static SQUARE: MapStep = MapStep::new("lkj_square", |x| square(x[0], x[1]));
/// A diagonal matrix, from a number for each row and the bands.
static DIAGONAL: MapStep = MapStep::new("diagonal", |x| select(x[1].eq(0.0), x[0], 0.0));

pub(super) fn run<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let (y, bands) = (call.required(0), arrays::Bands::new(call.backend, call.dtype, call.len)?);
    let (diagonal, slack) = (y.with(Layout::diagonal), call.number(slack(y.dtype()))?);
    let squares = call.step(&SQUARE, &[y.clone(), bands.view()], &with_rows_of(y.shape(), 1))?;
    let (squares, indices, size) =
        (squares.reshaped(diagonal.shape()), call.indices()?, call.number(call.len as f64)?);

    let derived = [&indices, &size, &squares, &slack].map(|array| (Some(array.view()), &[][..]));
    let inputs = [&[(Some(diagonal), &[0][..]), (call.arg(1), &[1])], &derived[..]].concat();
    let tangents = [call.tangent(0).map(|tangent| tangent.with(Layout::diagonal)), call.tangent(1)];
    let entries = [y.clone(), bands.view(), lifted(&squares.view()), slack.view()];
    let explain = || call.check_rules(Op::density::<Entry, _>(), &entries, 2);
    let mut outputs = call.differentiate(Op::density::<Term, _>(), &inputs, &tangents, explain)?;
    if let Some(slopes) = outputs.gradients[0].take() {
        outputs.gradients[0] =
            Some(call.step(&DIAGONAL, &[lifted(&slopes.view()), bands.view()], y.shape())?);
    }
    outputs.gradients.drain(2..6);
    Ok(outputs)
}

pub(super) fn unrolled(row: &Row) -> Unrolled {
    let (len, eta, mut rules) = (row.len, row.at(1, 0), Vec::new());
    let term = |i: usize| {
        let squares = (0..len).map(|j| square(row.at(0, i * len + j), eta.lit(j as f64 - i as f64)));
        let [index, size, slack] = [i as f64, len as f64, slack(row.dtypes[0])].map(|x| eta.lit(x));
        let inputs = [row.at(0, i * len + i), eta, index, size, sum(squares), slack];
        row.term::<Term, _>(inputs, [&[0], &[1]], &mut rules)
    };
    let terms: Vec<_> = (0..len).map(term).collect();
    let part = |index: usize| terms.iter().map(|term| term[index]).collect::<Vec<_>>();
    let in_entry = |at: usize| if at / len == at % len { terms[at / len][1] } else { eta.lit(0.0) };
    Unrolled { value: sum(part(0)), partials: vec![(0..len * len).map(in_entry).collect(), part(2)], rules }
}
