//! `multi_normal_cholesky_lpdf`, summarised, in steps and unrolled. `g` is the gradient in `y` of each term.

mod curvature;

use super::call::{Call, Fused, Input, lifted, with_rows_of};
use super::row::{Row, Unrolled, sum};
use super::summary;
use crate::density::rows::multi_normal::{
    FactorSlope, HalfSquare, LogDeterminant, MaskedProduct, Residual, Term,
};
use crate::op::arrays::{self, Cast};
use crate::op::formula::X;
use crate::op::{Density, Function, Op, Outputs};
use crate::{Array, Layout, Memory, Result, Summary, Typed, View};

/// From this length on, a summary is faster than an unrolled row.
const SUMMARISED: usize = 5;
/// From so many rows for each `L` on, the sum of `g z'` is a matrix product.
const PRODUCT_DEPTH: usize = 8;

/// The wanted gradients in `y` and `mu`, and what that in `L` is made from.
struct Gradients<M> {
    d_y: Option<Array<M>>,
    d_mu: Option<Array<M>>,
    /// The sum of `g z'` for each `L`, as the inputs of a [`MaskedProduct`].
    outer: Option<[Array<M>; 3]>,
}

pub(super) fn run<M: Memory>(call: &Call<'_, M>, fused: Fused<M>) -> Result<Outputs<M>> {
    if !can_summarise(call)
        && let Some(outputs) = fused(call)?
    {
        return Ok(outputs);
    }
    let (factor, len, last) = (call.required(2), call.number(call.len as f64)?, call.len - 1);
    let bands =
        arrays::numbers(call.backend, call.dtype, (0..=2 * last).map(|band| band as f64 - last as f64))?;
    let entries = [factor.clone(), bands.view().with(|_| Layout::new(&[call.len; 2], &[-1, 1], last))];
    let each_factor = with_rows_of(&factor.shape()[..factor.shape().len() - 1], 1);
    let summed = [&each_factor[..], &[1]].concat();
    let log_det =
        call.apply(Op::density::<LogDeterminant, _>(), entries.clone(), &summed)?.reshaped(&each_factor);

    let inputs = [(None, &[0, 1, 2][..]), (Some(log_det.view()), &[2]), (Some(len.view()), &[])];
    if call.tangents.is_some() {
        return curvature::steps(call, &inputs, entries);
    }
    let (Outputs { value, gradients, .. }, Gradients { d_y, d_mu, outer }) = match summarised(call, &inputs)?
    {
        Some(results) => results,
        None => steps(call, &inputs, || call.check_rules(Op::density::<LogDeterminant, _>(), &entries, 2))?,
    };
    let [_, d_log_det, _, d_weights] = gradients.try_into().ok().expect("three inputs and the weights");
    let d_factor = outer.zip(d_log_det).map(|([slope, a, b], d_log_det)| {
        let [entry, band] = entries.clone();
        let inputs = [slope.view(), a.view(), b.view(), lifted(&d_log_det.view()), entry, band];
        call.apply(Op::function::<FactorSlope, _>(), inputs, factor.shape())
    });
    Ok(Outputs::new(value, vec![d_y, d_mu, d_factor.transpose()?, d_weights]))
}

fn can_summarise<M: Memory>(call: &Call<'_, M>) -> bool {
    call.can_summarise(SUMMARISED) && call.required(2).layout().len() == call.len * call.len
}

fn summarised<'a, M: Memory>(
    call: &Call<'a, M>,
    inputs: &[Input<'a, M>],
) -> Result<Option<(Outputs<M>, Gradients<M>)>> {
    let (factor, square) = (call.required(2), [call.len; 2]);
    if !can_summarise(call) {
        return Ok(None);
    }
    let [Some(y), Some(mu)] = [0, 1].map(|index| summary::as_rows(call, &call.required(index))) else {
        return Ok(None);
    };
    let rank = factor.shape().len();
    let lower = factor.with(|layout| layout.with_axes(&[rank - 2, rank - 1]));
    let mut g = summary::gradients_for(call, &[0, 1])?;
    g.outer = call.wants(2).then(|| call.backend.allocate(call.dtype, &square)).transpose()?;
    let distance = Summary::HalfSquaredDistance { y, mu, lower };
    let Some(outputs) = summary::run(call, Op::density::<Term, _>(), distance, inputs, &mut g)? else {
        return Ok(None);
    };
    let (one, minus_one) = (call.number(1.0)?, call.number(-1.0)?);
    let negated = |terms| masked(call, [one.view(), terms, minus_one.view()], call.required(1).shape());
    let d_mu = summary::gradient_terms(call, &g, 1).map(negated).transpose()?;
    let is_whole = |each: &mut Array<M>| call.wants(0) && each.len() == call.required(0).layout().len();
    let d_y =
        g.each.take_if(is_whole).map_or_else(|| summary::gradient(call, &g, 0), |each| Ok(Some(each)))?;
    let outer = g.outer.map(|sum| times_one(call, sum)).transpose()?;
    Ok(Some((outputs, Gradients { d_y, d_mu, outer })))
}

fn steps<M: Memory>(
    call: &Call<'_, M>,
    inputs: &[Input<'_, M>; 3],
    explain: impl FnOnce() -> Result<()>,
) -> Result<(Outputs<M>, Gradients<M>)> {
    let lower = Cast::new(call.backend, call.required(2), call.dtype)?;
    let [z, half_square] = standardised(call, &lower)?;
    let inputs = [(Some(half_square.view()), inputs[0].1), inputs[1].clone(), inputs[2].clone()];
    let mut outputs = call.sum(Op::density::<Term, _>(), &inputs, explain)?;
    let Some(slope) = outputs.gradients[0].take() else {
        return Ok((outputs, Gradients { d_y: None, d_mu: None, outer: None }));
    };

    let g = solve(call, &lower, true, masked(call, [slope.view(), z.view(), slope.view()], z.shape())?)?;
    let [d_y, d_mu] = in_y_and_mu(call, &slope, &g)?;
    let outer = call.wants(2).then(|| sum_of_outer_products(call, slope, [g, z])).transpose()?;
    Ok((outputs, Gradients { d_y, d_mu, outer }))
}

/// `z` and `|z|^2 / 2` of each term.
fn standardised<M: Memory>(call: &Call<'_, M>, lower: &Cast<'_, M>) -> Result<[Array<M>; 2]> {
    let shape = [&call.plan.terms[..], &[call.len]].concat();
    let residual = call.apply(Op::function::<Residual, _>(), [call.required(0), call.required(1)], &shape)?;
    let z = solve(call, lower, false, residual)?;
    let half_square = call.apply(Op::function::<HalfSquare, _>(), [z.view()], &with_rows_of(&shape, 1))?;
    Ok([z, half_square])
}

/// `L^-1 b`, or `L'^-1 b` if `transposed`, for a row of `b` for each term.
fn solve<M: Memory>(
    call: &Call<'_, M>,
    lower: &Cast<'_, M>,
    transposed: bool,
    b: Array<M>,
) -> Result<Array<M>> {
    if b.is_empty() {
        return Ok(b);
    }
    let mut solution = call.backend.allocate(call.dtype, b.shape())?;
    let lower = lower.view().broadcast_to(&[b.shape(), &[call.len]].concat());
    call.backend.solve_triangular(&lower, transposed, &b.view(), &mut solution).map(|()| solution)
}

/// The wanted sums of `g` for `y` and of `-g` for `mu`, over the terms whose `slope` is not 0.
fn in_y_and_mu<M: Memory>(
    call: &Call<'_, M>,
    slope: &Array<M>,
    g: &Array<M>,
) -> Result<[Option<Array<M>>; 2]> {
    let signed = |index: usize, sign: f64| {
        let sum = || {
            masked(call, [slope.view(), g.view(), call.number(sign)?.view()], call.required(index).shape())
        };
        call.wants(index).then(sum).transpose()
    };
    Ok([signed(0, 1.0)?, signed(1, -1.0)?])
}

/// The sum of `g z'` over the rows that share each `L`.
fn sum_of_outer_products<M: Memory>(
    call: &Call<'_, M>,
    slope: Array<M>,
    mut factors: [Array<M>; 2],
) -> Result<[Array<M>; 3]> {
    let (terms, factor, len) = (&call.plan.terms, call.required(2), call.len);
    if factor.layout().len() == call.rows() * len * len {
        let ([g, z], each) = (factors, &factor.shape()[..factor.shape().len() - 2]);
        let shaped = |array: Array<M>, matrix: [usize; 2]| array.reshaped(&[each, &matrix].concat());
        return Ok([shaped(slope, [1, 1]), shaped(g, [len, 1]), shaped(z, [1, len])]);
    }
    let owners = Layout::contiguous(&factor.shape()[..factor.shape().len() - 2]).broadcast_to(terms);
    let mut layouts = [owners, Layout::contiguous(terms)];
    Layout::coalesce(&mut layouts);
    let (lengths, is_shared) = (layouts[0].shape(), |axis: usize| layouts[0].strides()[axis] == 0);
    let deepest = (0..lengths.len()).filter(|&axis| is_shared(axis)).max_by_key(|&axis| lengths[axis]);
    let Some(depth) = deepest.filter(|&axis| lengths[axis] >= PRODUCT_DEPTH) else {
        let across = factors[1].view().with(|layout| layout.with_new_axis(terms.len()));
        let inputs = [lifted(&slope.view()), lifted(&factors[0].view()), across];
        return times_one(call, masked(call, inputs, factor.shape())?);
    };
    if call.masks() {
        let one = call.number(1.0)?;
        for array in &mut factors {
            *array = masked(call, [slope.view(), array.view(), one.view()], array.shape())?;
        }
    }
    let batch = (0..lengths.len()).filter(|&axis| axis != depth);
    let axes: Vec<_> = batch.clone().chain([depth, lengths.len()]).collect();
    let rows = Layout::contiguous(&[lengths, &[len]].concat()).with_axes(&axes);
    let shape = batch.map(|axis| if is_shared(axis) { 1 } else { lengths[axis] }).chain([len; 2]);
    let (g, z) = (factors[0].view().with(|_| rows.transposed()), factors[1].view().with(|_| rows.clone()));
    times_one(call, arrays::product_summed_to(call.backend, &g, &z, &shape.collect::<Vec<_>>())?)
}

/// A finished sum of `g z'` as the inputs of a [`MaskedProduct`].
fn times_one<M: Memory>(call: &Call<'_, M>, sum: Array<M>) -> Result<[Array<M>; 3]> {
    Ok([call.number(1.0)?, sum.reshaped(call.required(2).shape()), call.number(1.0)?])
}

fn masked<M: Memory>(call: &Call<'_, M>, inputs: [View<'_, M>; 3], shape: &[usize]) -> Result<Array<M>> {
    call.apply(Op::function::<MaskedProduct, _>(), inputs, shape)
}

pub(super) fn unrolled(row: &Row) -> Unrolled {
    let (len, like) = (row.len, row.at(0, 0));
    let factor = |i: usize, j: usize| row.at(2, i * len + j);
    let entry = |i: usize, j: usize| [factor(i, j), like.lit(j as f64 - i as f64)];
    let entries = || (0..len).flat_map(|i| (0..len).map(move |j| (i, j)));
    let mut rules: Vec<_> = entries().flat_map(|(i, j)| LogDeterminant::rules(entry(i, j))).collect();
    let log_det = sum((0..len).map(|i| LogDeterminant::log_density(entry(i, i))));

    let mut z: Vec<X> = Vec::new();
    for i in 0..len {
        let residual = row.at(0, i) - row.at(1, i);
        z.push((0..i).fold(residual, |rest, j| (-factor(i, j)).mul_add(z[j], rest)) / factor(i, i));
    }
    let inputs = [sum(z.iter().map(|&z| HalfSquare::value([z]))), log_det, like.lit(len as f64)];
    let [value, slope, d_log_det] = row.term::<Term, _>(inputs, [&[0, 1, 2], &[2]], &mut rules);
    let mut g = z.clone();
    for j in (0..len).rev() {
        g[j] = (j + 1..len).fold(slope * z[j], |rest, i| (-factor(i, j)).mul_add(g[i], rest)) / factor(j, j);
    }
    let d_factor = entries().map(|(i, j)| {
        let [entry, band] = entry(i, j);
        FactorSlope::value([like.lit(1.0), g[i], z[j], d_log_det, entry, band])
    });
    let partials = vec![g.clone(), g.iter().map(|&g| -g).collect(), d_factor.collect()];
    Unrolled { value, partials, rules }
}
