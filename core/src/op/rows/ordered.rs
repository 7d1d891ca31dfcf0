//! `ordered_logistic_lpmf` and its GLM. A term takes two cut points, so a long row is cut down to those.

use std::sync::LazyLock;

use super::call::{Call, Fused, lifted, with_rows_of};
use super::row::{Cuts, Row, Unrolled};
use super::windows;
use crate::density::rows::ordered::{Rising, Term, class_term, gap_term, own_gap_term};
use crate::map_step::ADD;
use crate::op::arrays::{Cast, numbers};
use crate::op::call::required;
use crate::op::formula::X;
use crate::op::linear::Linear;
use crate::op::programs::Programs;
use crate::op::{Arg, ArgRole, Density, Function, Op, Outputs, Rule};
use crate::real::{Num, Real, select};
use crate::{Array, Classes, DType, Memory, Program, Result, RowJob, Typed, View};

/// From so many cut points on, looking up a class is faster than an unrolled row.
const BY_CLASS: usize = 8;
/// The terms that pay for a table of classes: so many for each class, and so many in all.
const TERMS_PER_CLASS: usize = 8;
const FEWEST_TERMS: usize = 1024;

pub(super) fn run<M: Memory>(call: &Call<'_, M>, fused: Fused<M>) -> Result<Outputs<M>> {
    if let Some(outputs) = by_class(call, fused)? {
        return Ok(outputs);
    }
    if let Some(outputs) = fused(call)? {
        return Ok(outputs);
    }
    let (y, c) = (required(call.args, 0), call.required(call.family.cuts()));
    let pairs = pairs_around(call, &c, y, &call.plan.terms)?;
    let outputs = match fused_on(call, fused, Cuts::OfEachTerm, &pairs)? {
        Some(outputs) => outputs,
        None => {
            terms(call, &pairs.view(), || call.check_rules(Op::density::<Rising, _>(), &neighbours(&c), 1))?
        }
    };
    scattered(call, outputs, y, pairs.shape(), c.shape())
}

/// Where all terms share their cut points, what depends on the class alone is found once for each.
///
/// `None` if the call does not fit the pattern, or has met a bad value.
fn by_class<M: Memory>(call: &Call<'_, M>, fused: Fused<M>) -> Result<Option<Outputs<M>>> {
    let (c, count) = (call.required(call.family.cuts()), call.len + 1);
    let pays = call.rows() >= FEWEST_TERMS.max(TERMS_PER_CLASS * count) && count <= Classes::<M>::MOST;
    if !call.can_summarise(BY_CLASS) || c.layout().len() != call.len || !pays {
        return Ok(None);
    }
    let c = c.with(|layout| layout.with_axes(&[layout.shape().len() - 1]));
    let classes = numbers(call.backend, call.dtype, (0..count).map(|class| class as f64))?;
    let (pairs, cuts) = (pairs_around(call, &c, &classes.view(), &[count])?, call.number(call.len as f64)?);

    static PROGRAMS: LazyLock<Programs<DType>> = LazyLock::new(Programs::default);
    let program = PROGRAMS.get(&call.dtype, || {
        Program::trace("class_table", call.dtype, 4, |row| {
            let [y, lower, upper, cuts] = [0, 1, 2, 3].map(|index| row[index]);
            [[lower, upper], own_gap_term([y, lower, upper, cuts])].concat()
        })
    });
    let inputs = vec![lifted(&classes.view()), pairs.view(), cuts.view().broadcast_to(&[count, 1])];
    let mut table = [call.backend.allocate(call.dtype, &[count, 4])?];
    if !call.backend.rows(&RowJob { program, design: None, inputs, classes: None }, &mut table, None)? {
        return Ok(None);
    }
    let outputs = fused_on(call, fused, Cuts::OfEachClass, &table[0])?;
    outputs.map(|outputs| scattered(call, outputs, &classes.view(), pairs.shape(), c.shape())).transpose()
}

/// Each cut point but the last, and the one after it.
fn neighbours<'a, M: Memory>(c: &View<'a, M>) -> [View<'a, M>; 2] {
    let len = c.shape()[c.shape().len() - 1];
    [0, 1].map(|first| along_row(c, first..first + len - 1))
}

/// The two cut points around each of the `classes`, which broadcast to a `shape`.
fn pairs_around<M: Memory>(
    call: &Call<'_, M>,
    c: &View<'_, M>,
    classes: &View<'_, M>,
    shape: &[usize],
) -> Result<Array<M>> {
    let fault = call.apply(Op::density::<Rising, _>(), neighbours(c), &with_rows_of(c.shape(), 1))?;
    // Cut points that do not rise all become NaN, so that every term on them is.
    let table = call.step(&ADD, &[c.clone(), fault.view()], c.shape())?;
    windows::gather(call, &table.view(), classes, shape, 2)
}

/// Runs the call unrolled, with `array` in place of its cut points.
fn fused_on<M: Memory>(
    call: &Call<'_, M>,
    fused: Fused<M>,
    cuts: Cuts,
    array: &Array<M>,
) -> Result<Option<Outputs<M>>> {
    let mut args = call.args.to_vec();
    args[call.family.cuts()] = Some(array.view());
    fused(&Call { args: &args, plan: call.plan.clone(), cuts, ..*call })
}

/// Turns the gradient in the pairs around the `classes` into that in the cut points, given the shapes of both.
fn scattered<M: Memory>(
    call: &Call<'_, M>,
    mut outputs: Outputs<M>,
    classes: &View<'_, M>,
    pairs: &[usize],
    c: &[usize],
) -> Result<Outputs<M>> {
    let gradient = &mut outputs.gradients[call.family.cuts()];
    if let Some(d_pairs) = gradient.take() {
        *gradient = Some(windows::scatter_add(call, &d_pairs.reshaped(pairs).view(), classes, c)?);
    }
    Ok(outputs)
}

/// The outputs, with the gradient in the `pairs` in place of that in the cut points.
fn terms<M: Memory>(
    call: &Call<'_, M>,
    pairs: &View<'_, M>,
    explain: impl FnOnce() -> Result<()>,
) -> Result<Outputs<M>> {
    let linear = call.linear()?;
    let product = linear.as_ref().map(Linear::product).transpose()?;
    let (design, offset) = (call.family.design(), call.family.position(ArgRole::Offset));
    let eta = match product.as_ref().zip(design.as_ref()) {
        Some((product, design)) => (Some(lifted(&product.view())), &design[..]),
        None => (call.arg(1), &[1][..]),
    };
    let offset = (offset.and_then(|offset| call.arg(offset)), offset.as_slice());
    let (count, cuts) = (call.number(call.len as f64)?, [call.family.cuts()]);
    let [lower, upper] = [0..1, 1..2].map(|side| (Some(along_row(pairs, side)), &cuts[..]));
    let offset_tangent = offset.1.first().and_then(|&offset| call.tangent(offset));
    let inputs = [(call.arg(0), &[0][..]), eta, lower, upper, (Some(count.view()), &[]), offset];

    let product_tangent =
        linear.as_ref().map(|linear| linear.tangent(&call.design_tangents())).transpose()?;
    let eta_tangent = match &product_tangent {
        Some(tangent) => tangent.as_ref().map(|tangent| lifted(&tangent.view())),
        None => call.tangent(1),
    };
    let pair_tangents = call.tangent(cuts[0]).map(|tangent| {
        let table = Cast::new(call.backend, tangent, call.dtype)?;
        windows::gather(call, &table.view(), required(call.args, 0), &call.plan.terms, 2)
    });
    let pair_tangents = pair_tangents.transpose()?;
    let side = |side| pair_tangents.as_ref().map(|pairs| along_row(&pairs.view(), side));
    let tangents = [None, eta_tangent, side(0..1), side(1..2), None, offset_tangent];

    let term = Op::density::<Term, _>();
    let Outputs { value, gradients, hessian } = call.differentiate(term, &inputs, &tangents, explain)?;
    let [_, d_eta, d_lower, d_upper, _, d_offset, d_weights] =
        gradients.try_into().ok().expect("six inputs and the weights");

    let d_pairs = d_lower.zip(d_upper).map(|(lower, upper)| {
        let sides = crate::setup::numbers(call.backend, call.dtype, [0.0, 1.0].into_iter())?;
        call.apply(Op::function::<Either, _>(), [sides.view(), lower.view(), upper.view()], pairs.shape())
    });
    let d_pairs = d_pairs.transpose()?;
    let Some(linear) = &linear else {
        let own = |index: usize| if index == inputs.len() { call.position(ArgRole::Weights) } else { index };
        let hessian = hessian.into_iter().map(|(pair, entry)| (pair.map(own), entry)).collect();
        return Ok(Outputs { value, gradients: vec![None, d_eta, d_pairs, d_weights], hessian });
    };
    let [d_x, d_beta] = call.through_design(linear, term, &inputs, d_eta)?;
    Ok(Outputs::new(value, vec![None, d_x, d_beta, d_pairs, d_offset, d_weights]))
}

fn along_row<'a, M: Memory>(view: &View<'a, M>, range: std::ops::Range<usize>) -> View<'a, M> {
    view.with(|layout| layout.narrowed(layout.shape().len() - 1, range))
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
    // A GLM's `x` stands for `x beta`, in the place of `eta`.
    let (y, eta, cuts) = (row.at(0, 0), row.at(1, 0), &row.args[row.family.cuts()]);
    let (Some([x, beta]), Some(offset)) = (row.family.design(), row.family.position(ArgRole::Offset)) else {
        return between(y, eta, cuts, row);
    };
    let mut term = between(y, eta + row.at(offset, 0), cuts, row);
    term.partials.insert(beta, Vec::new());
    term.partials.insert(offset, term.partials[x].clone());
    term
}

fn between(y: X, eta: X, cuts: &[X], &Row { len, cuts: form, .. }: &Row) -> Unrolled {
    let (zero, count, is) = (y.lit(0.0), y.lit(len as f64), |class: usize| y.eq(class as f64));
    let mut rules = Term::rules([y, eta, zero, zero, count, zero]);
    if form != Cuts::All {
        let (lower, upper) = (cuts[0], cuts[1]);
        let of_gap = if form == Cuts::OfEachClass {
            // The table has NaN for cut points that break a rule.
            rules.push(Rule::new(0, "", !(lower + upper).is_nan()));
            [cuts[2], cuts[3]]
        } else {
            own_gap_term([y, lower, upper, count])
        };
        let [value, d_eta, d_lower, d_upper] = class_term([y, eta, lower, upper, count], of_gap);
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
