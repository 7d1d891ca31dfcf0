//! The sums of the ordered logistic model, whose parameters are `beta` and then the cut points.
//!
//! The formula runs on a grid of rows by classes. A row has a term only at its own class, which has the cut points
//! `lower` and `upper`.

use super::Pass;
use super::classes::Classes;
use crate::density::rows::ordered::{class_term, own_gap_term};
use crate::fit::newton::packed;
use crate::map_step::{MapStep, X};
use crate::real::branch;
use crate::{Memory, Num, Order, Result};

static VALUE: MapStep = MapStep::new("ordered_value", |x| terms(x, false)[0]);
static NEWTON: MapStep<[X; 10]> = MapStep::new("ordered_newton", |x| terms(x, false));
static SCORES: MapStep<[X; 10]> = MapStep::new("ordered_scores", |x| terms(x, true));

/// The value, the slopes in the predictor, `lower` and `upper`, then the lower triangle for those three.
fn terms(x: &[X], of_scores: bool) -> [X; 10] {
    let [y, index, product, offset, lower, upper, cuts, weight] = std::array::from_fn(|at| x[at]);
    let own = || {
        let tracked = |x: X, index| Num(x.0.tracked(index));
        let args = [y, tracked(product + offset, 0), tracked(lower, 1), tracked(upper, 2), cuts];
        let [value, slopes @ ..] = class_term(args, own_gap_term([y, args[2], args[3], cuts]));
        let pair = |a: usize, b: usize| {
            if of_scores { slopes[a] * slopes[b] } else { -Num(slopes[a].0.derivative(b)) }
        };
        let [eta, lower, upper] = slopes;
        [value, eta, lower, upper, pair(0, 0), pair(1, 0), pair(1, 1), pair(2, 0), pair(2, 1), pair(2, 2)]
            .map(|term| weight * term.detach())
    };
    branch(y.eq(index) & !weight.eq(0.0), own, || [y.lit(0.0); 10])
}

pub(super) fn sums<M: Memory>(classes: &Classes<'_, M>, parameters: &[f64], pass: Pass) -> Result<Vec<f64>> {
    let (Classes { block, y, offset, weights, indices }, count) = (classes, classes.count());
    let (beta, cuts) = parameters.split_at(parameters.len() + 1 - count);
    let product = block.predictors(&[&[0.0], beta].concat(), 1 + beta.len())?;
    let sides = block.upload(&[&[0.0], cuts, &[0.0, cuts.len() as f64]].concat(), [1, count + 2])?;
    let side = |range| sides.view().with(|layout| layout.narrowed(1, range));
    let (lower, upper, last) = (side(0..count), side(1..count + 1), side(count + 1..count + 2));
    let inputs =
        [y.clone(), indices.clone(), product.view(), offset.clone(), lower, upper, last, weights.clone()];
    if pass == Pass::Totals {
        return classes.host(&VALUE.run(block.backend, &inputs, block.dtype, &[1, 1])?);
    }
    let (by_row, by_class, by_both) = ([block.len(), 1], [1, count], [block.len(), count]);
    let shapes = [[1, 1], by_row, by_class, by_class, by_row, by_both, by_class, by_both, by_class, by_class];
    let program = if pass == Pass::Scores { &SCORES } else { &NEWTON }.program(block.dtype, inputs.len());
    let outputs = block.map(program, &inputs, &shapes)?;

    let [value, in_lower, in_upper, lower_lower, upper_lower, upper_upper] =
        [0, 2, 3, 6, 8, 9].map(|index| classes.host(&outputs[index]));
    let (in_lower, in_upper, lower_lower, upper_lower, upper_upper) =
        (in_lower?, in_upper?, lower_lower?, upper_lower?, upper_upper?);
    let [lower_beta, upper_beta] =
        [block.moments(&outputs[5], Order::One)?, block.moments(&outputs[7], Order::One)?];

    // The design's column of ones has no parameter here. A cut point is the upper one of its class, and the next one's lower.
    let mut sums = value?;
    sums.extend(&block.moments(&outputs[1], Order::One)?[0][1..]);
    sums.extend((0..cuts.len()).map(|cut| in_upper[cut] + in_lower[cut + 1]));
    let beta_beta = block.moments(&outputs[4], Order::Two)?.remove(0);
    (1..=beta.len()).for_each(|row| sums.extend(&packed::row(&beta_beta, row)[1..]));
    for cut in 0..cuts.len() {
        sums.extend(upper_beta[cut].iter().zip(&lower_beta[cut + 1]).skip(1).map(|(a, b)| a + b));
        sums.extend((0..cut).map(|other| if other + 1 == cut { upper_lower[cut] } else { 0.0 }));
        sums.push(upper_upper[cut] + lower_lower[cut + 1]);
    }
    Ok(sums)
}
