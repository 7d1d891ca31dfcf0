//! The multinomial families, in steps and unrolled. Their arguments are `y`, `n` and a parameter for each class.

use super::Family;
use super::call::{Call, with_rows_of};
use super::dirichlet::{sums_of_others, whole_rows};
use super::row::{Row, Unrolled, sum};
use crate::density::rows::multinomial::{ChanceTerm, LogitTerm};
use crate::density::rows::{dirichlet_multinomial, slack};
use crate::map_step::{MapStep, X};
use crate::op::formula::scaled;
use crate::op::{Op, Outputs, arrays};
use crate::stats::{Kind, Statistic};
use crate::{Array, Memory, Result, Typed, View};

const PARAMETER: usize = 2;

/// A class's odds and their tangent, from its logit, the largest logit, and its tangent.
static ODDS: MapStep<[X; 2]> = MapStep::new("multinomial_odds", |x| {
    let odds = (x[0] - x[1]).exp();
    [odds, scaled(odds, x[2])]
});

pub(super) fn run<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let [y, n, parameter] = [0, 1, PARAMETER].map(|index| call.required(index));
    let (whole, zero) = (whole_rows(call, &parameter), call.number(0.0)?);
    let tangent = call.tangent(PARAMETER).unwrap_or(zero.view());
    let (extra, odds) = if call.family == Family::MultinomialLogit {
        let largest = Statistic::new(Kind::Max).axes(&[-1]).keepdims(true).run(call.backend, &whole)?.value;
        let inputs = [whole.clone(), largest.view(), tangent.clone()];
        let odds = ODDS.run_all(call.backend, &inputs, call.dtype, whole.shape())?;
        (largest, Some(odds))
    } else {
        (call.number(slack(parameter.dtype()))?, None)
    };
    let [sizes, tangent] = odds.as_ref().map_or([whole, tangent], |odds| [odds[0].view(), odds[1].view()]);
    let total = |x: &View<'_, M>| arrays::convert(call.backend, x, call.dtype, &with_rows_of(x.shape(), 1));
    let (trials, total) = (total(&y)?, total(&sizes)?);
    let (term, others) = match call.family {
        Family::Multinomial => (Op::density::<ChanceTerm, _>(), Vec::new()),
        Family::MultinomialLogit => {
            (Op::density::<LogitTerm, _>(), sums_of_others(call, sizes, &total, tangent)?)
        }
        _ => (Op::density::<dirichlet_multinomial::Term, _>(), sums_of_others(call, sizes, &total, tangent)?),
    };
    let [others, others_tangent] = [0, 1].map(|part| others.get(part).map(Array::view));

    let own = [(Some(y), &[0][..]), (Some(parameter), &[PARAMETER]), (Some(n), &[1])];
    let derived = [&trials, &total, &extra].map(|array| (Some(array.view()), &[][..]));
    let inputs = [&own[..], &derived, &[(others, &[])]].concat();
    let tangents = [None, call.tangent(PARAMETER), None, None, None, None, others_tangent];
    let mut outputs = call.differentiate(term, &inputs, &tangents, || Ok(()))?;
    outputs.gradients.swap(1, PARAMETER);
    outputs.gradients.drain(3..7);
    Ok(outputs)
}

pub(super) fn unrolled(row: &Row) -> Unrolled {
    let (y, n, parameter, mut rules) = (row.along(0), row.at(1, 0), row.along(PARAMETER), Vec::new());
    let (extra, sizes) = if row.family == Family::MultinomialLogit {
        let largest = parameter.iter().copied().reduce(|a, b| a.max(b)).expect("a row is not empty");
        (largest, parameter.iter().map(|&logit| (logit - largest).exp()).collect())
    } else {
        (n.lit(slack(row.dtypes[PARAMETER])), parameter.clone())
    };
    let (trials, total) = (sum(y.clone()), sum(sizes.clone()));
    let term = |i: usize| {
        // In these orders, the classes share their partial sums.
        let add = |sum: X, &size: &X| sum + size;
        let others = sizes[..i].iter().fold(n.lit(0.0), add) + sizes[i + 1..].iter().rfold(n.lit(0.0), add);
        let term = match row.family {
            Family::Multinomial => Row::term::<ChanceTerm, _>,
            Family::MultinomialLogit => Row::term::<LogitTerm, _>,
            _ => Row::term::<dirichlet_multinomial::Term, _>,
        };
        term(row, [y[i], parameter[i], n, trials, total, extra, others], [&[0], &[PARAMETER]], &mut rules)
    };
    let terms: Vec<_> = (0..row.len).map(term).collect();
    let part = |index: usize| terms.iter().map(|term| term[index]).collect::<Vec<_>>();
    Unrolled { value: sum(part(0)), partials: vec![Vec::new(), Vec::new(), part(2)], rules }
}
