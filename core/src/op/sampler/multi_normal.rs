//! Multivariate normal draws: `mu + L z`, for independent standard normal `z`.

use super::{Body, Call, Sampler};
use crate::density::rows::multi_normal::{FACTOR, LogDeterminant, MU};
use crate::map_step::MapStep;
use crate::op::call::required;
use crate::op::{Op, Outputs, arrays, diagnose};
use crate::real::select;
use crate::sample::Random;
use crate::{Dims, Layout, Memory, Result, Typed, broadcast_shapes, error::fail};

impl Sampler {
    /// Of the multivariate normal distribution. `mu` and the draws are `[.., K]`, and the lower triangular `L` is
    /// `[.., K, K]`.
    pub fn multi_normal_cholesky() -> &'static Self {
        Self::once::<LogDeterminant>(|| Self {
            name: "multi_normal_cholesky",
            args: vec![MU, FACTOR],
            body: Body::MultiNormal,
        })
    }
}

static NORMAL: MapStep = MapStep::new("std_normal_rng", |x| Random(x.iter()).normal());
/// From `mu`, `L z`, and the log determinant of `L`, which is NaN unless that is a Cholesky factor.
static SHIFTED: MapStep = MapStep::new("multi_normal_cholesky_rng", |x| {
    select(x[0].is_finite() & !x[2].is_nan(), x[0] + x[1], f64::NAN)
});
/// From an entry, and its column less its row.
static LOWER: MapStep = MapStep::new("lower_triangle", |x| select(x[1].gt(0.0), 0.0, x[0]));

pub(super) fn shape(mu: &[usize], factor: &[usize]) -> Result<Dims> {
    match *factor {
        [.., rows, columns] if rows == columns && mu.last().is_none_or(|&len| len == rows || len == 1) => {
            broadcast_shapes(&[("mu", mu), ("L", &factor[..factor.len() - 1])])
        }
        _ => fail!(Shape, "mu has shape {mu:?} and L {factor:?}, but they must be [.., K] and [.., K, K]"),
    }
}

pub(super) fn run<M: Memory>(call: &Call<'_, M>) -> Result<Outputs<M>> {
    let (backend, dtype, shape) = (call.backend, call.precision(), &call.plan.shape);
    let (mu, factor) = (required(call.args, 0), required(call.args, 1));
    let (&len, batch) = shape.split_last().expect("L gives an axis");
    let factors = &factor.shape()[..factor.shape().len() - 2];
    let bands = arrays::Bands::new(backend, dtype, len)?;
    let (entries, log_det) = ([factor.clone(), bands.view()], Op::density::<LogDeterminant, _>());
    call.check_domains()?;
    if call.options.checked {
        diagnose::check(log_det.formula(), backend, &entries.clone().map(Some))?;
    }

    // The draws that share a factor are the rows of one matrix product.
    let own = factors.iter().rposition(|&length| length != 1).map_or(0, |last| last + 1);
    let (outer, shared) = batch.split_at(if own == 0 { 0 } else { batch.len() - (factors.len() - own) });
    let matrices = [outer, &[shared.iter().product(), len]].concat();
    let factors_shape = [&vec![1; outer.len() - own], &factors[..own], &[len, len]].concat();
    let z = NORMAL.run(backend, &[call.uniforms(1, shape)?.reshaped(shape).view()], dtype, shape)?;
    let z = z.reshaped(&matrices);

    let value = || {
        let log_det = arrays::apply(backend, log_det, entries, dtype, &[factors, &[1, 1]].concat())?;
        let log_det = log_det.reshaped(&[factors, &[1]].concat());
        let lower = arrays::convert(backend, factor, dtype, factor.shape())?.reshaped(&factors_shape);
        let spread = arrays::product(backend, &z.view(), &lower.view().with(Layout::transposed))?;
        SHIFTED.run(backend, &[mu.clone(), spread.reshaped(shape).view(), log_det.view()], call.float, shape)
    };
    call.outputs(value, |index, own_shape| {
        let upstream = call.dense_upstream()?;
        if index == 0 {
            return arrays::convert(backend, &upstream.view(), call.float, own_shape);
        }
        let upstream = upstream.reshaped(&matrices);
        let transposed = upstream.view().with(Layout::transposed);
        let outer = arrays::product(backend, &transposed, &z.view())?;
        LOWER.run(backend, &[outer.view(), bands.view()], call.float, &factors_shape)
    })
}
