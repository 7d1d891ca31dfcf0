//! The sums of the categorical model, whose parameters are the coefficients of each class but class 0. For the
//! information of the op itself, class 0 has them too.
//!
//! With the probabilities `p`, a row's slope in the logit of the class `a` is `s[a] = [y = a] - p[a]`, and its
//! information is `p[a] ([a = b] - p[b])`.

use std::slice::from_ref;

use super::Pass;
use super::classes::Classes;
use crate::fit::newton::packed;
use crate::map_step::{ADD, MapStep, X};
use crate::op::{ArgRole, Options};
use crate::real::select;
use crate::{Array, Backend, Memory, Op, Order, Result, Typed, View, setup};

static WEIGHTED: MapStep = MapStep::new("weighted", |x| weighted(x[1], x[0]));
static SCORES: MapStep = MapStep::new("categorical_scores", |x| weighted(x[5], x[2] * x[4]));
static NEWTON: MapStep = MapStep::new("categorical_newton", |x| {
    let [y, a, slope_a, b, slope_b, weight] = std::array::from_fn(|at| x[at]);
    // The slope of the outcome's own class is `1 - p`, with all its digits.
    let rest = select(y.eq(a), slope_a, 1.0 + slope_a);
    weighted(weight, probability(y, a, slope_a) * select(a.eq(b), rest, -probability(y, b, slope_b)))
});

fn weighted(weight: X, term: X) -> X {
    select(weight.eq(0.0), 0.0, weight * term)
}

fn probability(y: X, class: X, slope: X) -> X {
    select(y.eq(class), 1.0, 0.0) - slope
}

/// The log mass of each row, `[N]`, and its slopes in the `logits`, `[N, C]`.
fn slopes<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    y: &View<'_, M>,
    logits: &Array<M>,
) -> Result<[Array<M>; 2]> {
    let (op, &[rows, classes]) = (Op::categorical_logit_glm(), logits.shape()) else {
        unreachable!("a matrix")
    };
    // The logits go in as the offset of a GLM whose design is 0.
    let zero = setup::filled(backend, 0.0, logits.dtype(), &[])?;
    let zeros = |shape: &[usize]| Some(zero.view().broadcast_to(shape));
    let y = y.with(|layout| layout.with_axes(&[0]));
    let args = [Some(y), zeros(&[rows, 1]), zeros(&[classes]), zeros(&[1, classes]), Some(logits.view())];
    let offset = op.position_of(ArgRole::Offset).expect("a GLM has one");
    let mut outputs =
        op.run(backend, &args, None, &Options::default().wanted([offset].into_iter().collect()))?;
    Ok([outputs.value.expect("it was not skipped"), outputs.gradients[offset].take().expect("it was wanted")])
}

pub(super) fn sums<M: Memory>(classes: &Classes<'_, M>, parameters: &[f64], pass: Pass) -> Result<Vec<f64>> {
    let (Classes { block, y, offset, weights, indices }, count) = (classes, classes.count());
    let (backend, dtype, width) = (block.backend, block.dtype, block.width());
    let first = count - parameters.len() / width;
    let products = block.predictors(&[&vec![0.0; first * width], parameters].concat(), width)?;
    let logits = ADD.run(backend, &[products.view(), offset.clone()], dtype, products.shape())?;
    let [value, slopes] = slopes(backend, y, &logits)?;
    let of_classes = |range: std::ops::Range<usize>| {
        [indices.clone(), slopes.view()].map(|matrix| matrix.with(|layout| layout.narrowed(1, range.clone())))
    };

    let value = value.reshaped(&[block.len(), 1]);
    let mut sums =
        classes.host(&WEIGHTED.run(backend, &[value.view(), weights.clone()], dtype, &[1, 1])?)?;
    if pass == Pass::Totals {
        return Ok(sums);
    }
    let [_, own] = of_classes(first..count);
    let scores = WEIGHTED.run(backend, &[own, weights.clone()], dtype, &[block.len(), count - first])?;
    sums.extend(block.moments(&scores, Order::One)?.concat());
    for class in first..count {
        let inputs =
            [from_ref(y), &of_classes(class..class + 1), &of_classes(first..class + 1), from_ref(weights)];
        let terms = if pass == Pass::Scores { &SCORES } else { &NEWTON }.run(
            backend,
            &inputs.concat(),
            dtype,
            &[block.len(), class + 1 - first],
        )?;
        let blocks = block.moments(&terms, Order::Two)?;
        for row in 0..width {
            for (other, moments) in blocks.iter().enumerate() {
                let len = if first + other == class { row + 1 } else { width };
                sums.extend((0..len).map(|column| moments[packed::index(row, column)]));
            }
        }
    }
    Ok(sums)
}
