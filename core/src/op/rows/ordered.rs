//! `ordered_logistic_lpmf` and its GLM, in steps and unrolled.

use super::call::{Call, Input, lifted};
use super::unrolled::{Row, Unrolled};
use crate::density::rows::ordered::{Term, side, width};
use crate::op::arrays::{self, Cast};
use crate::op::formula::X;
use crate::op::linear::Linear;
use crate::op::{Density, Op, Outputs};
use crate::real::select;
use crate::{Layout, Memory, Result, Typed};

pub(super) fn run<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let mut outputs = terms(call, (call.arg(1), &[1]), 2, (None, &[]))?;
    outputs.gradients.drain(3..8);
    Ok(outputs)
}

pub(super) fn run_glm<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let linear = Linear::new(call.backend, &call.required(1), &call.required(2), call.dtype)?;
    let eta = linear.product()?;
    let mut outputs = terms(call, (Some(lifted(&eta.view())), &[1, 2]), 3, (call.arg(4), &[4]))?;
    outputs.gradients.drain(3..7);
    let factors = outputs.gradients[1]
        .take()
        .map(|slope| linear.gradients(slope, [1, 2].map(|i| call.wants(i)), call.masks()));
    outputs.gradients.splice(1..2, factors.transpose()?.unwrap_or_default());
    Ok(outputs)
}

fn terms<M: Memory>(
    call: &Call<'_, M>,
    eta: Input<'_, M>,
    cuts: usize,
    offset: Input<'_, M>,
) -> Result<Outputs<M>> {
    let (c, len) = (call.required(cuts), call.len);
    let matrix =
        Cast::new(call.backend, c.with(|layout| layout.with_new_axis(layout.shape().len() - 1)), call.dtype)?;
    // The gaps to the neighbours are products with a bidiagonal matrix, whose columns are windows on one vector.
    let steps = (0..=2 * len).map(|index| {
        if index == len {
            1.0
        } else if index == len - 1 {
            -1.0
        } else {
            0.0
        }
    });
    let steps = arrays::numbers(call.backend, call.dtype, steps)?;
    let gaps = |start: usize| {
        let differences = steps.view().with(|_| Layout::new(&[len, len], &[1, -1], start));
        arrays::product(call.backend, &matrix.view(), &differences).map(|gaps| gaps.reshaped(c.shape()))
    };
    let derived = [gaps(len)?, gaps(len - 1)?, call.indices()?, call.number(len as f64)?];
    let derived = derived.each_ref().map(|array| (Some(array.view()), &[][..]));
    let cuts = [cuts];
    let inputs =
        [&[(call.arg(0), &[0][..]), eta, (Some(c.clone()), &cuts)], &derived[..], &[offset]].concat();
    call.sum(Op::density::<Term, _>(), &inputs, || Ok(()))
}

pub(super) fn unrolled(row: &Row<'_>) -> Unrolled {
    between(row.at(0, 0), row.at(1, 0), &row.along(2))
}

pub(super) fn unrolled_glm(row: &Row<'_>) -> Unrolled {
    let mut term = between(row.at(0, 0), row.at(1, 0) + row.at(4, 0), &row.along(3));
    term.partials.insert(2, Vec::new());
    term.partials.push(term.partials[1].clone());
    term
}

/// Picks the two cut points around `y`. The terms of the gaps come first, as rows usually share them.
fn between(y: X, eta: X, cuts: &[X]) -> Unrolled {
    let (len, zero, is) = (cuts.len(), y.lit(0.0), |class: usize| y.eq(class as f64));
    let gap = |class: usize| if class == 0 { zero } else { cuts[class] - cuts[class - 1] };
    let (mut around, mut inner) = ([zero; 2], [zero; 2]);
    for (index, &cut) in cuts.iter().enumerate() {
        around = [select(is(index + 1), cut, around[0]), select(is(index), cut, around[1])];
        if index > 0 {
            let own = width(gap(index));
            inner = [0, 1].map(|part| select(is(index), own[part], inner[part]));
        }
    }
    // Each end class lacks one side.
    let [[below, up], [above, down]] = [(0, around[0] - eta), (len, eta - around[1])]
        .map(|(end, beyond)| side(beyond).map(|part| select(is(end), 0.0, part)));
    let [width, push] = inner;
    let d_cut = |index| select(is(index), down + push, select(is(index + 1), -(up + push), 0.0));
    let rules = |index: usize| {
        Term::rules([y, eta, cuts[index], gap(index), zero, y.lit(index as f64), y.lit(len as f64), zero])
    };
    Unrolled {
        value: below + above + width,
        partials: vec![Vec::new(), vec![up - down], (0..len).map(d_cut).collect()],
        rules: (0..len).flat_map(rules).collect(),
    }
}
