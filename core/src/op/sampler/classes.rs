//! Draws of one class among several.

use super::{Body, Call, Sampler};
use crate::density::rows::{categorical, ordered};
use crate::map_step::MapStep;
use crate::op::call::{given, required};
use crate::op::linear::{self, BETA_ARG, Linear, X_ARG};
use crate::op::{Op, Outputs, arrays, diagnose};
use crate::real::select;
use crate::sample::{Random, X};
use crate::stats::{Kind, Statistic};
use crate::{DType, Dims, Memory, Result, Typed, View, broadcast_shapes, error::fail, setup};

impl Sampler {
    /// Of the ordered logistic distribution. `eta` and the draws are `[..]`, and the rising cut points `c` are `[.., J]`.
    pub fn ordered_logistic() -> &'static Self {
        Self::once::<ordered::Term>(|| Self {
            name: "ordered_logistic",
            args: vec![ordered::ETA, ordered::CUTS],
            body: Body::Ordered,
        })
    }

    /// Of the categorical distribution. The logits `beta` are `[.., C]`, and the draws are `[..]`.
    pub fn categorical_logit() -> &'static Self {
        Self::once::<categorical::Outcome>(|| Self {
            name: "categorical_logit",
            args: vec![categorical::BETA],
            body: Body::Categorical,
        })
    }

    /// Of softmax regression. `x` is `[N, K]`, `alpha` is `[C]`, `beta` is `[K, C]`, the optional `offset` broadcasts
    /// with `[N, C]`, and the draws are `[.., N]`.
    pub fn categorical_logit_glm() -> &'static Self {
        Self::once::<categorical::Term>(|| Self {
            name: "categorical_logit_glm",
            args: vec![X_ARG, categorical::ALPHA, BETA_ARG, categorical::OFFSET],
            body: Body::CategoricalGlm,
        })
    }
}

/// A logistic variable, from a uniform number, its location, and a fault that is 0 or NaN.
static LATENT: MapStep = MapStep::new("ordered_logistic_rng", |x| {
    Random(x.iter()).uniform().symmetric(|p| (p / (1.0 - p)).ln()) + x[1] + x[2]
});
/// Whether that variable is above a cut point.
static IS_ABOVE: MapStep = MapStep::new("is_above", |x| {
    select(x[0].is_finite() & x[1].is_finite(), select(x[0].gt(x[1]), 1.0, 0.0), f64::NAN)
});
/// A logit plus a Gumbel variable, from a uniform number, the logit, and the largest logit of its row.
static SCORE: MapStep =
    MapStep::new("categorical_logit_rng", |x| (x[1] - x[2]) - Random(x.iter()).exponential().ln());
/// From `x beta`, `alpha` and the offset.
static LOGIT: MapStep = MapStep::new("logit", |x| select(x[0].is_finite(), x[0] + x[1] + x[2], f64::NAN));
/// The two parts of a count, from a class and a number that is finite if the parameters are valid.
static PARTS: MapStep<[X; 2]> =
    MapStep::new("class", |x| [select(x[1].is_finite(), x[0], -1.0), x[0].lit(0.0)]);
static IS_BAD: MapStep = MapStep::new("is_not_finite", |x| select(x[0].is_finite(), 0.0, 1.0));

/// The axes before the last, which must not be empty.
pub(super) fn rows_of<'a>(name: &str, shape: &'a [usize]) -> Result<&'a [usize]> {
    let Some((1.., rows)) = shape.split_last() else {
        fail!(Shape, "{name} has shape {shape:?}, but needs a last axis of at least one element");
    };
    Ok(rows)
}

pub(super) fn ordered<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let (backend, dtype, cuts) = (call.backend, call.precision(), required(call.args, 1));
    let (last, rows) = (cuts.shape().len() - 1, [&call.plan.shape[..], &[1]].concat());
    let len = countable(cuts.shape()[last], dtype)?;
    let neighbours = [0, 1].map(|first| cuts.with(|layout| layout.narrowed(last, first..first + len - 1)));
    let rising = Op::density::<ordered::Rising, _>();
    call.check_domains()?;
    if call.options.checked {
        diagnose::check(rising.formula(), backend, &neighbours.clone().map(Some))?;
    }
    let fault = arrays::apply(backend, rising, neighbours, dtype, &super::one_for_each_row(cuts.shape()))?;
    let eta = required(call.args, 0).with(|layout| layout.with_new_axis(layout.shape().len()));
    let uniforms = call.uniforms(1, &rows)?.reshaped(&rows);
    let latent = LATENT.run(backend, &[uniforms.view(), eta, fault.view()], dtype, &rows)?;
    let class = IS_ABOVE.run(backend, &[latent.view(), cuts.clone()], dtype, &rows)?;
    finish(call, [class.view(), class.view()], &rows)
}

/// `[N, C]`
pub(super) fn logits_shape<T: Typed>(args: &[Option<T>]) -> Result<Dims> {
    let (x, beta) = (required(args, 0).shape(), required(args, 2).shape());
    let ([_, _], [_, classes @ 1..=usize::MAX]) = (x, beta) else {
        fail!(Shape, "x has shape {x:?} and beta {beta:?}, but they must be [N, K] and [K, C]");
    };
    let product = linear::product_shape(x, beta)?;
    let terms = given(args).filter(|&(index, _)| index % 2 == 1);
    let terms = terms.map(|(index, arg)| (if index == 1 { "alpha" } else { "offset" }, arg.shape()));
    let shape = broadcast_shapes(&terms.chain([("x beta", &product[..])]).collect::<Vec<_>>())?;
    if shape[1..] != [*classes] {
        fail!(Shape, "alpha and the offset must broadcast to the shape {product:?} of x beta");
    }
    Ok(shape)
}

pub(super) fn categorical<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    call.check_domains()?;
    highest_score(call, required(call.args, 0))
}

pub(super) fn categorical_glm<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let (backend, dtype, own) = (call.backend, call.precision(), logits_shape(call.args)?);
    call.check_domains()?;
    let product = Linear::new(backend, required(call.args, 0), required(call.args, 2), dtype)?.product()?;
    let zero = setup::filled(backend, 0.0, dtype, &[])?;
    let offset = call.args.get(3).cloned().flatten().unwrap_or(zero.view());
    let logits =
        LOGIT.run(backend, &[product.view(), required(call.args, 1).clone(), offset], dtype, &own)?;
    highest_score(call, &logits.view())
}

/// The class whose logit plus a Gumbel variable is the largest.
fn highest_score<M: Memory>(call: &Call<'_, M>, logits: &View<'_, M>) -> Result<Outputs<M>> {
    let (backend, dtype, classes) =
        (call.backend, call.precision(), logits.shape()[logits.shape().len() - 1]);
    let shape = [&call.plan.shape[..], &[countable(classes, dtype)?]].concat();
    let along_row = |kind| Statistic::new(kind).axes(&[-1]).keepdims(true).index_type(DType::I32);
    let largest = along_row(Kind::Max).run(backend, logits)?.value;
    if call.options.checked {
        let bad = IS_BAD.run(backend, &[largest.view()], dtype, &[])?;
        if backend.download(&bad.view())?.view().get(0) != 0.0 {
            fail!(Domain, "the largest logit of each row must be finite");
        }
    }
    let uniforms = call.uniforms(1, &shape)?.reshaped(&shape);
    let scores = SCORE.run(backend, &[uniforms.view(), logits.clone(), largest.view()], dtype, &shape)?;
    let class = along_row(Kind::ArgMax).run(backend, &scores.view())?.value;
    finish(call, [class.view(), largest.view()], class.shape())
}

fn countable(classes: usize, dtype: DType) -> Result<usize> {
    if dtype == DType::F32 && classes >> f32::MANTISSA_DIGITS > 0 {
        fail!(TooLarge, "a row of {classes} has more classes than f32 can tell apart");
    }
    Ok(classes)
}

fn finish<M: Memory>(call: &Call<'_, M>, inputs: [View<'_, M>; 2], shape: &[usize]) -> Result<Outputs<M>> {
    let counts = || call.join(&PARTS.run_all(call.backend, &inputs, call.precision(), shape)?);
    call.outputs(counts, |_, _| unreachable!("the plan refuses gradients of counts"))
}
