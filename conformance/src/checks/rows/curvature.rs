//! Second derivatives with weights, masks and upstream gradients, against differences of the plain formula.

use ogive_core::{DType, Memory};

use super::cases::{Case, dot};
use super::{MASKED, ROWS, Size, Trial};
use crate::cases::{Call, Numbers, Random, measure};
use crate::check::{Context, ensure};
use crate::{Record, Stop};

/// Its weight is 0, but its values are good and its weight has a tangent.
const WAKING: usize = 7;
const STEP: f64 = 2e-4;
/// Of the largest element of a result. It allows for the differences, and the tables hold the last digits.
const TOLERANCE: f64 = 2e-5;

/// The Hessian-vector product, with a tangent in every real argument.
pub(super) fn compare<M: Memory>(
    case: &'static Case,
    size: Size,
    dtype: DType,
    context: &Context<'_, M>,
    record: &mut Record,
) -> Result<(), Stop> {
    let (mut trial, random) = (Trial::new(case, size, dtype), &mut Random::new());
    trial.clean.arg_mut("weights").values[WAKING] = 0.0;
    let (real, weights) = (trial.clean.real(), trial.shares.len());
    let tangent = |(index, arg): (usize, &Option<Numbers>)| {
        let arg = arg.as_ref().filter(|_| real.contains(index))?;
        let scale = |at: usize| match index == weights {
            true => f64::from(at != MASKED),
            false => arg.values[at],
        };
        Some(Numbers::new(dtype, &arg.shape, |at| scale(at) * random.even(-0.5, 0.5)).ordered(arg.order))
    };
    let tangents: Vec<_> = trial.clean.args.iter().enumerate().map(tangent).collect();
    let upstream = random.factors(dtype, &[ROWS]);

    // The gradient in each argument, a step away along the tangents.
    let [below, above] = [-STEP, STEP].map(|step| {
        let mut moved = trial.clone();
        for (arg, tangent) in moved.clean.args.iter_mut().flatten().zip(&tangents) {
            let rates = tangent.iter().flat_map(|tangent| &tangent.values);
            arg.values.iter_mut().zip(rates).for_each(|(x, rate)| *x += step * rate);
        }
        let gradient = |arg| {
            Vec::from_iter(moved.slopes(arg).iter().map(|&slopes| dot(&upstream.values, slopes.into_iter())))
        };
        let mut gradients: Vec<_> = real.iter().filter(|&arg| arg != weights).map(gradient).collect();
        moved.clean.args[weights] = None;
        let in_weight = |row| f64::from(row != MASKED) * upstream.values[row] * moved.term(row, (0, 0, 0.0));
        gradients.push((0..ROWS).map(in_weight).collect());
        gradients
    });

    let mut call = Call { tangents, upstream: Some(upstream), ..trial.dirty().wanting_all() };
    for (&(own, len), tangent) in trial.shares.iter().zip(&mut call.tangents) {
        if let Some(tangent) = tangent.as_mut().filter(|_| own) {
            tangent.values[MASKED * len..][..len].fill(f64::NAN);
        }
    }
    let results = call.run(context.backend)?;
    for (arg, (below, above)) in real.iter().zip(below.iter().zip(above)) {
        let expected: Vec<_> =
            above.iter().zip(below).map(|(above, below)| (above - below) / (2.0 * STEP)).collect();
        hold(&call, 1 + arg, results[1 + arg].as_ref(), &expected, record)?;
    }
    if case.op == "ordered_logistic_lpmf" { pointwise(&trial, context, record) } else { Ok(()) }
}

/// Each term's Hessian in `eta` and in its weight.
fn pointwise<M: Memory>(trial: &Trial, context: &Context<'_, M>, record: &mut Record) -> Result<(), Stop> {
    let mut call = trial.dirty().wanting(&["eta", "weights"]);
    call.options.hessian = true;
    let ([eta, weights], results) =
        (["eta", "weights"].map(|name| call.position(name)), call.run(context.backend)?);
    let mut unweighted = trial.clone();
    unweighted.clean.args[weights] = None;
    let around = |trial: &Trial, row| [-STEP, 0.0, STEP].map(|step| trial.term(row, (eta, row, step)));
    let curvature = |row| dot(&[1.0, -2.0, 1.0], around(trial, row).into_iter()) / (STEP * STEP);
    let slope =
        |row| f64::from(row != MASKED) * dot(&[-0.5, 0.0, 0.5], around(&unweighted, row).into_iter()) / STEP;
    let entries: [(usize, [f64; ROWS]); 2] =
        [(eta, std::array::from_fn(curvature)), (weights, std::array::from_fn(slope))];
    entries.iter().try_for_each(|(other, expected)| {
        let index = 1 + call.args.len() * (1 + eta) + other;
        hold(&call, index, results[index].as_ref(), expected, record)
    })
}

/// Measures the result at this `index` of a call.
fn hold(
    call: &Call,
    index: usize,
    result: Option<&Numbers>,
    expected: &[f64],
    record: &mut Record,
) -> Result<(), Stop> {
    let (name, actual) = (call.output(index), result.map_or(&[][..], |result| &result.values));
    ensure!(
        actual.len() == expected.len(),
        "{name} has {} elements, not {}, in {call}",
        actual.len(),
        expected.len()
    );
    let scale = expected.iter().fold(1.0, |largest: f64, x| largest.max(x.abs()));
    let measure = measure(record, "plain formula", &name, 1.0);
    for (element, (&actual, &expected)) in actual.iter().zip(expected).enumerate() {
        let error = (actual - expected).abs() / scale / TOLERANCE;
        let error = if error.is_nan() { f64::INFINITY } else { error };
        measure.observe(error, expected, actual, || format!("element {element} of {call}"));
    }
    Ok(())
}
