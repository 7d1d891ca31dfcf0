//! LKJ draws. Row `i` of the factor is the direction of `i` normal variables of variance 1/2, followed by the root of a
//! gamma variable with the shape `eta + (K - 1 - i) / 2`.

use std::f64::consts::FRAC_1_SQRT_2;

use super::{Body, Call, Sampler, one_for_each_row, stream};
use crate::density::rows::lkj::{ETA, Term};
use crate::map_step::MapStep;
use crate::op::arrays::Bands;
use crate::op::call::required;
use crate::op::formula::{first, scaled};
use crate::op::{Domain, Outputs};
use crate::real::select;
use crate::sample::{Random, X};
use crate::{DType, Memory, Num, Result, Typed, setup};

impl Sampler {
    /// Of the LKJ distribution of Cholesky factors. `eta` is `[..]`, and the draws are `[.., K, K]`.
    ///
    /// No parameter gives K, so the [shape](super::Options::shape) must.
    pub fn lkj_corr_cholesky() -> &'static Self {
        Self::once::<Term>(|| Self { name: "lkj_corr_cholesky", args: vec![ETA], body: Body::Lkj })
    }
}

static LN_GAMMA: MapStep = MapStep::new("lkj_ln_gamma", |x| ln_gamma(x, x[2]));
static LN_GAMMA_SLOPE: MapStep =
    MapStep::new("lkj_ln_gamma_slope", |x| Num(ln_gamma(x, Num(x[2].0.tracked(0))).0.derivative(0)));
/// Summed along a row, the squares of its normal variables.
static SQUARE: MapStep = MapStep::new("lkj_normal_square", |x| normal(x).powi(2));
/// The last input is the least positive number that can be stored.
static FACTOR: MapStep =
    MapStep::new("lkj_corr_cholesky_rng", |x| select(x[1].eq(0.0), entry(x).max(x[4]), entry(x)));
/// Summed, the gradient in `eta`.
static SLOPE: MapStep = MapStep::new("lkj_slope", |x| {
    let [_, band, ln_gamma, squares, ln_slope, upstream] = first(x);
    let share = select(band.eq(0.0), squares, -ln_gamma.exp()) / (squares + ln_gamma.exp());
    scaled(upstream, 0.5 * entry(x) * share * ln_slope)
});

/// The inputs are two uniform numbers, `eta`, and what the row adds to it.
fn ln_gamma(x: &[X], eta: X) -> X {
    select(Domain::POSITIVE.holds(eta, false), Random(x.iter()).gamma(eta + x[3]).ln(), f64::NAN)
}

/// From a uniform number and a band. It is never 0 below the diagonal, so a row has a direction even if its gamma
/// variable underflows.
fn normal(x: &[X]) -> X {
    let z = FRAC_1_SQRT_2 * Random(x.iter()).normal();
    select(x[1].lt(0.0), z.abs().max(z.epsilon().powi(2)).copysign(z), 0.0)
}

/// The inputs are those of [`normal`], the log of the row's gamma variable, and its sum of squares.
fn entry(x: &[X]) -> X {
    let [_, band, ln_gamma, squares] = first(x);
    let length = (squares + ln_gamma.exp()).sqrt();
    let last = select(squares.eq(0.0), length, (0.5 * ln_gamma).exp());
    select(band.eq(0.0), last, normal(x)) / length
}

pub(super) fn run<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let (backend, dtype, shape) = (call.backend, call.precision(), &call.plan.shape);
    let (last, rows) = (shape.len() - 1, one_for_each_row(shape));
    call.check_domains()?;
    let (uniforms, bands) = (call.uniforms(3, shape)?, Bands::new(backend, dtype, shape[last])?);
    let added = setup::numbers(backend, dtype, (0..shape[last]).rev().map(|after| 0.5 * after as f64))?;
    let added = added.reshaped(&[shape[last], 1]);
    let eta = required(call.args, 0);
    let eta = eta.with(|layout| layout.with_new_axis(eta.shape().len()).with_new_axis(eta.shape().len()));

    let random = [1, 2].map(|index| stream(&uniforms, index).with(|layout| layout.narrowed(last, 0..1)));
    let of_gamma = [random, [eta.clone(), added.view()]].concat();
    let of_normal = [stream(&uniforms, 0), bands.view()];
    let (ln_gammas, squares) =
        (LN_GAMMA.run(backend, &of_gamma, dtype, &rows)?, SQUARE.run(backend, &of_normal, dtype, &rows)?);
    let of_entry = [of_normal, [ln_gammas.view(), squares.view()]].concat();

    let value = || {
        let least = match call.float {
            DType::F16 => half::f16::MIN_POSITIVE.into(),
            DType::F64 => f64::MIN_POSITIVE,
            _ => f32::MIN_POSITIVE.into(),
        };
        let least = setup::filled(backend, least, dtype, &[])?;
        FACTOR.run(backend, &[&of_entry[..], &[least.view()]].concat(), call.float, shape)
    };
    call.outputs(value, |_, _| {
        let (slopes, upstream) =
            (LN_GAMMA_SLOPE.run(backend, &of_gamma, dtype, &rows)?, call.dense_upstream()?);
        SLOPE.run(
            backend,
            &[&of_entry[..], &[slopes.view(), upstream.view()]].concat(),
            call.float,
            eta.shape(),
        )
    })
}
