//! `ordered_logistic_lpmf` and its GLM. A term takes two cut points, so a long row is cut down to those.

use super::call::{Call, Fused, lifted, with_rows_of};
use super::row::{Row, Unrolled};
use super::windows;
use crate::density::rows::ordered::{Rising, Term, class_term, gap_term, own_gap_term};
use crate::op::call::required;
use crate::op::formula::X;
use crate::op::linear::Linear;
use crate::op::{Arg, Density, Function, Op, Outputs};
use crate::real::{Num, Real, select};
use crate::{Memory, Result, Typed, View};

pub(super) fn run<M: Memory>(call: &Call<'_, M>, fused: Fused<M>) -> Result<Outputs<M>> {
    if let Some(outputs) = fused(call)? {
        return Ok(outputs);
    }
    let cuts = if call.family.design().is_some() { 3 } else { 2 };
    let (y, c) = (required(call.args, 0), call.required(cuts));
    let neighbours = [0, 1].map(|first| along_row(&c, first..first + call.len - 1));
    let fault = call.apply(Op::density::<Rising, _>(), neighbours.clone(), &with_rows_of(c.shape(), 1))?;
    // Cut points that do not rise all become NaN, so that every term on them is.
    let table = call.apply(Op::function::<Add, _>(), [c.clone(), fault.view()], c.shape())?;
    let pairs = windows::gather(call, &table.view(), y, 2)?;

    let mut args = call.args.to_vec();
    args[cuts] = Some(pairs.view());
    let gathered = Call { args: &args, plan: call.plan.clone(), is_gathered: true, ..*call };
    let mut outputs = match fused(&gathered)? {
        Some(outputs) => outputs,
        None => {
            terms(call, cuts, &pairs.view(), || call.check_rules(Op::density::<Rising, _>(), &neighbours, 1))?
        }
    };
    if let Some(d_pairs) = outputs.gradients[cuts].take() {
        let d_pairs = d_pairs.reshaped(pairs.shape());
        outputs.gradients[cuts] = Some(windows::scatter_add(call, &d_pairs.view(), y, c.shape())?);
    }
    Ok(outputs)
}

/// The outputs, with the gradient in the `pairs` at the argument `cuts`.
fn terms<M: Memory>(
    call: &Call<'_, M>,
    cuts: usize,
    pairs: &View<'_, M>,
    explain: impl FnOnce() -> Result<()>,
) -> Result<Outputs<M>> {
    let linear = call.linear()?;
    let product = linear.as_ref().map(Linear::product).transpose()?;
    let (eta, offset) = match &product {
        Some(product) => ((Some(lifted(&product.view())), &[1, 2][..]), (call.arg(4), &[4][..])),
        None => ((call.arg(1), &[1][..]), (None, &[][..])),
    };
    let (count, cuts) = (call.number(call.len as f64)?, [cuts]);
    let [lower, upper] = [0..1, 1..2].map(|side| (Some(along_row(pairs, side)), &cuts[..]));
    let inputs = [(call.arg(0), &[0][..]), eta, lower, upper, (Some(count.view()), &[]), offset];
    let Outputs { value, gradients, .. } = call.sum(Op::density::<Term, _>(), &inputs, explain)?;
    let [_, d_eta, d_lower, d_upper, _, d_offset, d_weights] =
        gradients.try_into().ok().expect("six inputs and the weights");

    let d_pairs = d_lower.zip(d_upper).map(|(lower, upper)| {
        let sides = crate::setup::numbers(call.backend, call.dtype, [0.0, 1.0].into_iter())?;
        call.apply(Op::function::<Either, _>(), [sides.view(), lower.view(), upper.view()], pairs.shape())
    });
    let d_pairs = d_pairs.transpose()?;
    let Some(linear) = linear else {
        return Ok(Outputs::new(value, vec![None, d_eta, d_pairs, d_weights]));
    };
    let [d_x, d_beta] = call.design_gradients(&linear, d_eta)?;
    Ok(Outputs::new(value, vec![None, d_x, d_beta, d_pairs, d_offset, d_weights]))
}

fn along_row<'a, M: Memory>(view: &View<'a, M>, range: std::ops::Range<usize>) -> View<'a, M> {
    view.with(|layout| layout.narrowed(layout.shape().len() - 1, range))
}

struct Add;

impl Function<2> for Add {
    const NAME: &'static str = "add";
    const ARGS: [Arg; 2] = [Arg::real("a"), Arg::real("b")];

    fn value<R: Real>([a, b]: [Num<R>; 2]) -> Num<R> {
        a + b
    }
}

struct Either;

impl Function<3> for Either {
    const NAME: &'static str = "either";
    const ARGS: [Arg; 3] = [Arg::real("side"), Arg::real("lower"), Arg::real("upper")];

    fn value<R: Real>([side, lower, upper]: [Num<R>; 3]) -> Num<R> {
        select(side.eq(0.0), lower, upper)
    }
}

pub(super) fn unrolled(row: &Row) -> Unrolled {
    between(row.at(0, 0), row.at(1, 0), &row.args[2], row.len)
}

pub(super) fn unrolled_glm(row: &Row) -> Unrolled {
    let mut term = between(row.at(0, 0), row.at(1, 0) + row.at(4, 0), &row.args[3], row.len);
    term.partials.insert(2, Vec::new());
    term.partials.push(term.partials[1].clone());
    term
}

/// `cuts` are all `len` cut points, or the two around `y` if they are fewer.
fn between(y: X, eta: X, cuts: &[X], len: usize) -> Unrolled {
    let (zero, count, is) = (y.lit(0.0), y.lit(len as f64), |class: usize| y.eq(class as f64));
    let mut rules = Term::rules([y, eta, zero, zero, count, zero]);
    if cuts.len() < len {
        let args = [y, eta, cuts[0], cuts[1], count];
        let [value, d_eta, d_lower, d_upper] = class_term(args, own_gap_term(args));
        return Unrolled { value, partials: vec![Vec::new(), vec![d_eta], vec![d_lower, d_upper]], rules };
    }
    // Every gap's term is found before one is picked, as rows usually share them.
    let ([mut lower, mut upper], mut of_gap) = ([zero; 2], [zero; 2]);
    for (index, &cut) in cuts.iter().enumerate() {
        (lower, upper) = (select(is(index + 1), cut, lower), select(is(index), cut, upper));
        if index > 0 {
            let own = gap_term(cut - cuts[index - 1]);
            of_gap = [0, 1].map(|part| select(is(index), own[part], of_gap[part]));
            rules.extend(Rising::rules([cuts[index - 1], cut]));
        }
    }
    let [value, d_eta, d_lower, d_upper] = class_term([y, eta, lower, upper, count], of_gap);
    let d_cut = |index| select(is(index), d_upper, select(is(index + 1), d_lower, 0.0));
    Unrolled { value, partials: vec![Vec::new(), vec![d_eta], (0..len).map(d_cut).collect()], rules }
}
