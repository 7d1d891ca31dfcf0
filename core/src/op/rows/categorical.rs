//! `categorical_logit_glm_lpmf`, summarised, in steps and unrolled.

use super::call::{Call, Fused, with_rows_of};
use super::row::{Row, Unrolled, sum};
use super::summary;
use crate::density::rows::categorical::{Chosen, Outcome, Rival, Term, baseline, outcome};
use crate::op::{ArgRole, Density, Function, Op, Outputs};
use crate::real::select;
use crate::stats::{Kind, Statistic};
use crate::{Memory, Result, Summary, Typed};

const ROLES: [ArgRole; 5] =
    [ArgRole::Outcome, ArgRole::Design, ArgRole::Intercept, ArgRole::Coefficients, ArgRole::Offset];

/// From so many classes on, a summary is faster than an unrolled row, whose products cost more.
fn shortest_summarised(columns: usize) -> usize {
    (160 / columns.max(1)).clamp(10, 33)
}

pub(super) fn run<M: Memory>(call: &Call<'_, M>, fused: Fused<M>) -> Result<Outputs<M>> {
    if let Some(outputs) = summarised(call)? {
        return Ok(outputs);
    }
    fused(call)?.map_or_else(|| steps(call), Ok)
}

fn summarised<M: Memory>(call: &Call<'_, M>) -> Result<Option<Outputs<M>>> {
    let [y, x, alpha, beta, offset] = ROLES.map(|role| call.position(role));
    let (design, predictors) = (call.required(x), [x, alpha, beta, offset]);
    if !call.can_summarise(shortest_summarised(design.shape()[1])) || design.shape()[0] != call.rows() {
        return Ok(None);
    }
    let linear = &call.linear()?.expect("a GLM has a design");
    let product = linear.product()?;
    let terms = [Some(product.view()), call.arg(alpha), call.arg(offset)].into_iter().flatten();
    let terms = terms.map(|term| summary::as_rows(call, &term)).collect::<Option<_>>();
    let odds = summary::as_vector(call, &call.required(y)).zip(terms);
    let Some(odds) = odds.map(|(y, terms)| Summary::LogOdds { y, terms }) else { return Ok(None) };
    let mut slopes = summary::gradients_for(call, &predictors)?;
    let inputs = [(None, &predictors[..]), (call.arg(y), &[y])];
    let Some(mut outputs) = summary::run(call, Op::density::<Outcome, _>(), odds, &inputs, &mut slopes)?
    else {
        return Ok(None);
    };
    let (d_alpha, d_offset) =
        (summary::gradient(call, &slopes, alpha)?, summary::gradient(call, &slopes, offset)?);
    let [d_x, d_beta] = call.design_gradients(linear, slopes.each)?;
    outputs.gradients.splice(..2, [None, d_x, d_alpha, d_beta, d_offset]);
    Ok(Some(outputs))
}

fn steps<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let linear = &call.linear()?.expect("a GLM has a design");
    let (product, [y, x, alpha, beta, offset]) = (&linear.product()?, ROLES.map(|role| call.position(role)));
    let (indices, zero) = (call.indices()?, call.number(0.0)?);
    let logits = [
        call.required(y),
        indices.view(),
        product.view(),
        call.required(alpha),
        call.arg(offset).unwrap_or(zero.view()),
    ];
    let shape = [&call.plan.terms[..], &[call.len]].concat();
    let chosen = call.apply(Op::function::<Chosen, _>(), logits.clone(), &with_rows_of(&shape, 1))?;
    let rivals = call.apply(Op::function::<Rival, _>(), logits, &shape)?;
    let rivals =
        Statistic::new(Kind::LogSumExp).axes(&[-1]).keepdims(true).run(call.backend, &rivals.view())?.value;

    let classes = call.number(call.len as f64)?;
    let derived = [&indices, &classes, &chosen, &rivals].map(|array| (Some(array.view()), &[][..]));
    let own = [(call.arg(y), &[y][..]), (Some(product.view()), &[x, beta]), (call.arg(alpha), &[alpha])];
    let last = [(call.arg(offset), &[offset][..])];
    let inputs = [&own[..], &derived, &last].concat();
    let mut outputs = call.sum(Op::density::<Term, _>(), &inputs, || Ok(()))?;
    let [d_x, d_beta] = call.design_gradients(linear, outputs.gradients[1].take())?;
    outputs.gradients[1] = d_x;
    outputs.gradients.splice(3..7, [d_beta]);
    Ok(outputs)
}

pub(super) fn unrolled(row: &Row) -> Unrolled {
    let [y, product, alpha, _, offset] =
        ROLES.map(|role| row.family.position(role).expect("it has them all"));
    let (y, classes) = (row.at(y, 0), 0..row.len);
    let logits: Vec<_> = classes
        .clone()
        .map(|i| [y, y.lit(i as f64), row.at(product, i), row.at(alpha, i), row.at(offset, i)])
        .collect();
    let chosen = sum(logits.iter().copied().map(Chosen::value));
    let rivals: Vec<_> = logits.iter().copied().map(Rival::value).collect();
    let best = rivals.iter().copied().reduce(|a, b| a.max(b)).expect("a row is not empty");
    // The outcome's own class gets a plain argument, as an infinite one would leave the fast path of exp.
    let share =
        |i: usize| select(y.eq(i as f64), 0.0, select(y.eq(i as f64), 0.0, rivals[i] - baseline(best)).exp());
    let total = sum(classes.clone().map(share));
    let [value, others] = outcome(best - chosen + total.ln());
    let scale = -others / total.max(1.0);
    let slopes: Vec<_> = classes.map(|i| select(y.eq(i as f64), others, scale * share(i))).collect();
    let rules = logits.iter().enumerate().flat_map(|(class, &[y, index, product, alpha, offset])| {
        let rules = Term::rules([y, product, alpha, index, y.lit(row.len as f64), chosen, best, offset]);
        // Those on `y` are the same for every class.
        rules.into_iter().filter(move |rule| class == 0 || rule.arg != 0)
    });
    let partials = vec![Vec::new(), slopes.clone(), slopes.clone(), Vec::new(), slopes];
    Unrolled { value, partials, rules: rules.collect() }
}
