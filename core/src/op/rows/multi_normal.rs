//! `multi_normal_cholesky_lpdf`, in steps and unrolled.

use super::call::{Call, lifted};
use super::unrolled::{Row, Unrolled, sum};
use crate::density::rows::multi_normal::{Diagonal, FactorSlope, LocationSlope, Residual, Term};
use crate::op::arrays::{self, Cast};
use crate::op::formula::X;
use crate::op::{Density, Op, Outputs, diagnose};
use crate::{Array, Memory, Result, Typed, View};

pub(super) fn run<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let (y, mu, factor) = (call.required(0), call.required(1), call.required(2));
    let shape = [&call.plan.terms[..], &[call.len]].concat();
    let lower = Cast::new(call.backend, factor.clone(), call.dtype)?;
    let solve = |transposed: bool, b: &Array<M>| {
        if b.is_empty() {
            return arrays::zeros(call.backend, call.dtype, &shape);
        }
        let (mut solution, lower) = (call.backend.allocate(call.dtype, &shape)?, lower.view());
        let lower = lower.broadcast_to(&[&shape[..], &[call.len]].concat());
        call.backend.solve_triangular(&lower, transposed, &b.view(), &mut solution).map(|()| solution)
    };
    let z = solve(false, &call.apply(Op::function::<Residual, _>(), [y.clone(), mu.clone()], &shape)?)?;

    let indices = call.indices()?;
    let (row, column) = (lifted(&indices.view()), indices.view());
    let (entries, of_diagonal) =
        ([factor.clone(), row.clone(), column.clone()], &factor.shape()[..factor.shape().len() - 1]);
    let diagonal = call
        .apply(Op::density::<Diagonal, _>(), entries.clone(), &[of_diagonal, &[1]].concat())?
        .reshaped(of_diagonal);
    let explain = || {
        let counted =
            diagnose::counted(call.backend, call.weights().map(|weights| lifted(&weights)), factor.shape())?;
        let weights = counted.as_ref().map(Array::view);
        diagnose::check(
            Op::density::<Diagonal, _>().formula(),
            call.backend,
            &[&entries.map(Some)[..], &[weights]].concat(),
        )
    };
    let inputs = [(Some(z.view()), &[0, 1, 2][..]), (Some(diagonal.view().broadcast_to(&shape)), &[2])];
    let Outputs { value, gradients } = call.sum(Op::density::<Term, _>(), &inputs, explain)?;
    let [d_z, d_diagonal, d_weights] = gradients.try_into().ok().expect("two inputs and the weights");

    let mut gradients = vec![None, None, None, d_weights];
    let Some(d_z) = d_z else { return Ok(Outputs { value, gradients }) };
    let pull = solve(true, &d_z)?;
    for (index, arg, sign) in
        [(0, &y, 1.0), (1, &mu, -1.0)].into_iter().filter(|&(index, ..)| call.wants(index))
    {
        let sign = call.number(sign)?;
        let inputs = [pull.view(), d_z.view(), sign.view()];
        gradients[index] = Some(call.apply(Op::function::<LocationSlope, _>(), inputs, arg.shape())?);
    }
    if let Some(d_diagonal) = d_diagonal {
        let [pull, d_z, d_diagonal] = [&pull, &d_z, &d_diagonal].map(|array| lifted(&array.view()));
        let across: View<'_, M> = z.view().with(|layout| layout.with_new_axis(shape.len() - 1));
        let inputs = [pull, d_z, d_diagonal, across, row, column];
        gradients[2] = Some(call.apply(Op::function::<FactorSlope, _>(), inputs, factor.shape())?);
    }
    Ok(Outputs { value, gradients })
}

pub(super) fn unrolled(row: &Row<'_>) -> Unrolled {
    let (len, zero) = (row.len(), row.at(0, 0).lit(0.0));
    let factor = |i: usize, j: usize| row.at(2, i * len + j);
    let entries = || (0..len).flat_map(|i| (0..len).map(move |j| (i, j)));
    let mut rules: Vec<_> = entries()
        .flat_map(|(i, j)| Diagonal::rules([factor(i, j), zero.lit(i as f64), zero.lit(j as f64)]))
        .collect();

    let mut z: Vec<X> = Vec::new();
    for i in 0..len {
        let residual = row.at(0, i) - row.at(1, i);
        z.push((0..i).fold(residual, |rest, j| (-factor(i, j)).mul_add(z[j], rest)) / factor(i, i));
    }
    let terms: Vec<_> =
        (0..len).map(|i| row.term::<Term, _>([z[i], factor(i, i)], [&[0, 1, 2], &[2]], &mut rules)).collect();
    let mut pull = vec![zero; len];
    for j in (0..len).rev() {
        pull[j] =
            (j + 1..len).fold(terms[j][1], |rest, i| (-factor(i, j)).mul_add(pull[i], rest)) / factor(j, j);
    }
    let d_factor = entries().map(|(i, j)| match i.cmp(&j) {
        std::cmp::Ordering::Less => zero,
        std::cmp::Ordering::Equal => (-pull[i]).mul_add(z[j], terms[i][2]),
        std::cmp::Ordering::Greater => -pull[i] * z[j],
    });
    let partials = vec![pull.clone(), pull.iter().map(|&pull| -pull).collect(), d_factor.collect()];
    Unrolled { value: sum(terms.iter().map(|term| term[0])), partials, rules }
}
