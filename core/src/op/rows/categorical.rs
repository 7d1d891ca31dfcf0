//! `categorical_logit_lpmf` and its GLM, summarised, in steps and unrolled.

use super::call::{Call, Fused, with_rows_of};
use super::row::{Row, Unrolled, sum};
use super::{Family, summary};
use crate::density::rows::categorical::{Chosen, Outcome, Rival, Term, baseline, outcome, share};
use crate::map_step::{MapStep, X, map};
use crate::op::formula::{first, scaled};
use crate::op::linear::Linear;
use crate::op::{ArgRole, Density, Function, Op, Outputs};
use crate::real::select;
use crate::stats::{Kind, Statistic};
use crate::{Array, Memory, Result, Summary, Typed, View};

const Y: usize = 0;

/// The positions of the arguments that the logits are the sum of. Without a design, the logits themselves are `alpha`.
struct Terms {
    design: Option<[usize; 2]>,
    alpha: usize,
    offset: Option<usize>,
}

impl Terms {
    fn of(family: Family) -> Self {
        let alpha = family.position(ArgRole::Intercept).or(family.position(ArgRole::Parameter));
        Self {
            design: family.design(),
            alpha: alpha.expect("it has logits"),
            offset: family.position(ArgRole::Offset),
        }
    }
}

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
    let Terms { design, alpha, offset } = Terms::of(call.family);
    let shape = design.map(|[x, _]| [0, 1].map(|axis| call.required(x).shape()[axis]));
    let [rows, columns] = shape.unwrap_or([call.rows(), 0]);
    if !call.can_summarise(shortest_summarised(columns)) || rows != call.rows() {
        return Ok(None);
    }
    let (linear, offset_arg) = (call.linear()?, offset.and_then(|offset| call.arg(offset)));
    let product = product(call, linear.as_ref())?;
    let terms = [Some(product.view()), call.arg(alpha), offset_arg].into_iter().flatten();
    let terms = terms.map(|term| summary::as_rows(call, &term)).collect::<Option<_>>();
    let odds = summary::as_vector(call, &call.required(Y)).zip(terms);
    let Some(odds) = odds.map(|(y, terms)| Summary::LogOdds { y, terms }) else { return Ok(None) };
    let predictors: Vec<_> = design.into_iter().flatten().chain([alpha]).chain(offset).collect();
    let mut slopes = summary::gradients_for(call, &predictors)?;
    let inputs = [(None, &predictors[..]), (call.arg(Y), &[Y])];
    let Some(mut outputs) = summary::run(call, Op::density::<Outcome, _>(), odds, &inputs, &mut slopes)?
    else {
        return Ok(None);
    };
    let d_alpha = summary::gradient(call, &slopes, alpha)?;
    let own = if let Some((linear, offset)) = linear.zip(offset) {
        let d_offset = summary::gradient(call, &slopes, offset)?;
        let [d_x, d_beta] = call.design_gradients(&linear, slopes.each)?;
        vec![None, d_x, d_alpha, d_beta, d_offset]
    } else {
        vec![None, d_alpha]
    };
    outputs.gradients.splice(..2, own);
    Ok(Some(outputs))
}

/// `x beta`, which is 0 without a design.
fn product<M: Memory>(call: &Call<'_, M>, linear: Option<&Linear<'_, M>>) -> Result<Array<M>> {
    linear.map_or_else(|| call.number(0.0), Linear::product)
}

fn steps<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let (linear, Terms { design, alpha, offset }) = (call.linear()?, Terms::of(call.family));
    let (product, offset_arg) = (product(call, linear.as_ref())?, offset.and_then(|offset| call.arg(offset)));
    let (indices, zero) = (call.indices()?, call.number(0.0)?);
    let logits = [
        call.required(Y),
        indices.view(),
        product.view(),
        call.required(alpha),
        offset_arg.clone().unwrap_or(zero.view()),
    ];
    let shape = [&call.plan.terms[..], &[call.len]].concat();
    let chosen = call.apply(Op::function::<Chosen, _>(), logits.clone(), &with_rows_of(&shape, 1))?;
    let rivals = call.apply(Op::function::<Rival, _>(), logits.clone(), &shape)?;
    let rivals =
        Statistic::new(Kind::LogSumExp).axes(&[-1]).keepdims(true).run(call.backend, &rivals.view())?.value;

    let classes = call.number(call.len as f64)?;
    let derived = [&indices, &classes, &chosen, &rivals].map(|array| (Some(array.view()), &[][..]));
    let own = [
        (call.arg(Y), &[Y][..]),
        (Some(product.view()), design.as_slice().as_flattened()),
        (call.arg(alpha), &[alpha]),
    ];
    let inputs = [&own[..], &derived, &[(offset_arg, offset.as_slice())]].concat();
    let row = [&logits[..], &[chosen.view(), rivals.view()]].concat();
    let moved = logit_tangents(call, linear.as_ref(), &row, &shape)?;
    let [d_logit, d_chosen, d_rivals] = [0, 1, 2].map(|part| moved.get(part).map(Array::view));
    let (term, tangents) = (Op::density::<Term, _>(), [None, d_logit, None, None, None, d_chosen, d_rivals]);
    let mut outputs = call.differentiate(term, &inputs, &tangents, || Ok(()))?;
    if let Some(linear) = &linear {
        let [d_x, d_beta] = call.through_design(linear, term, &inputs, outputs.gradients[1].take())?;
        outputs.gradients[1] = d_x;
        outputs.gradients.splice(3..7, [d_beta]);
    } else {
        outputs.gradients.drain(3..8);
        outputs.gradients.remove(1);
    }
    Ok(outputs)
}

/// Summed, the tangent of any class that has most of the probability. The inputs are those of [`logit_tangents`].
static DOMINANT_TANGENT: MapStep = MapStep::new("dominant_tangent", |x| {
    let [_, _, product, alpha, offset, chosen, rivals, d_product, d_alpha, d_offset] = first(x);
    select((product + alpha + offset - chosen.max(rivals)).gt(-0.5), d_product + d_alpha + d_offset, 0.0)
});

/// A logit's tangent less that one, then what sums to the tangents of `chosen` and `rivals`.
static LOGIT_TANGENTS: MapStep<[X; 3]> = MapStep::new("logit_tangents", |x| {
    let [y, index, .., rivals, d_product, d_alpha, d_offset, dominant] = first::<11>(x);
    let tangent = d_product + d_alpha + d_offset - dominant;
    [tangent, select(y.eq(index), tangent, 0.0), scaled(share(Rival::value(first(x)), rivals), tangent)]
});

/// The tangents of the logits, of this `shape`, then of `chosen` and `rivals`; or nothing if no logit moves. The `row` has
/// the inputs of [`Rival`], then those two.
///
/// Moving all logits alike changes nothing. So a class that is nearly sure is held still, and its `1 - p` does not cancel.
fn logit_tangents<M: Memory>(
    call: &Call<'_, M>,
    linear: Option<&Linear<'_, M>>,
    row: &[View<'_, M>],
    shape: &[usize],
) -> Result<Vec<Array<M>>> {
    let product = linear.map_or(Ok(None), |linear| linear.tangent(&call.design_tangents()))?;
    let Terms { alpha, offset, .. } = Terms::of(call.family);
    let tangents = [
        product.as_ref().map(Array::view),
        call.tangent(alpha),
        offset.and_then(|offset| call.tangent(offset)),
    ];
    if tangents.iter().all(Option::is_none) {
        return Ok(Vec::new());
    }
    let (zero, summed) = (call.number(0.0)?, with_rows_of(shape, 1));
    let inputs = [row, &tangents.map(|tangent| tangent.unwrap_or(zero.view()))].concat();
    let dominant = call.step(&DOMINANT_TANGENT, &inputs, &summed)?;
    let inputs = [&inputs[..], &[dominant.view()]].concat();
    let program = LOGIT_TANGENTS.program(call.dtype, inputs.len());
    map(call.backend, program, &inputs, call.dtype, &[shape, &summed, &summed])
}

pub(super) fn unrolled(row: &Row) -> Unrolled {
    let Terms { design, alpha, offset } = Terms::of(row.family);
    let (y, classes, product) = (row.at(Y, 0), 0..row.len, design.map(|[x, _]| x));
    // Adding -0 changes no bit, so tracing drops the sum.
    let at = |arg: Option<usize>, class| arg.map_or(y.lit(-0.0), |arg| row.at(arg, class));
    let logits: Vec<_> = classes
        .clone()
        .map(|i| [y, y.lit(i as f64), at(product, i), row.at(alpha, i), at(offset, i)])
        .collect();
    let chosen = sum(logits.iter().copied().map(Chosen::value));
    let rivals: Vec<_> = logits.iter().copied().map(Rival::value).collect();
    let best = rivals.iter().copied().reduce(|a, b| a.max(b)).expect("a row is not empty");
    // The outcome's own class gets a plain argument, as an infinite one would leave the fast path of exp.
    let part =
        |i: usize| select(y.eq(i as f64), 0.0, select(y.eq(i as f64), 0.0, rivals[i] - baseline(best)).exp());
    let total = sum(classes.clone().map(part));
    let [value, others] = outcome(best - chosen + total.ln());
    let scale = -others / total.max(1.0);
    let slopes: Vec<_> = classes.map(|i| select(y.eq(i as f64), others, scale * part(i))).collect();
    let rules = logits.iter().enumerate().flat_map(|(class, &[y, index, product, alpha, offset])| {
        let rules = Term::rules([y, product, alpha, index, y.lit(row.len as f64), chosen, best, offset]);
        // Those on `y` are the same for every class.
        rules.into_iter().filter(move |rule| class == 0 || rule.arg != 0)
    });
    // The outcome's are never read, nor are those of a GLM's `beta`.
    let partials = vec![slopes; offset.unwrap_or(alpha) + 1];
    Unrolled { value, partials, rules: rules.collect() }
}
