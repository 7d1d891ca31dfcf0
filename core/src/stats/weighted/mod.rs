//! Statistics of elements that each count as often as their weight says.

mod moments;
mod quantile;

use super::run::Call;
use super::{Kind, Method, Plan, Statistic};
use crate::map_step::X;
use crate::real::select;
use crate::{Array, Backend, Memory, Result, Typed, View, broadcast_shapes, error::fail, setup};

impl Statistic {
    /// As [`plan`](Self::plan), for [`run_weighted`](Self::run_weighted). The value is always a float.
    pub fn plan_weighted(&self, x: &impl Typed, weights: &impl Typed) -> Result<Plan> {
        self.check_weights(x.shape(), weights.shape()).map_err(|error| error.within(self.kind.name()))?;
        // It is the weights, not the length, that `ddof` must stay below.
        let ddof = if matches!(self.kind, Kind::Var | Kind::Std) { 0 } else { self.ddof };
        Ok(Plan { dtype: self.float_for(x.dtype()), ..self.clone().ddof(ddof).plan(x)? })
    }

    /// The mean, variance, standard deviation or quantiles of `x`, with `weights` of any type that broadcast to it.
    ///
    /// Weights are frequencies, so a variance divides by their sum less `ddof`. As in NumPy, quantiles need the method
    /// [`InvertedCdf`](Method::InvertedCdf). A weight of 0 leaves its element out, even a NaN. A slice gives NaN if
    /// a weight is negative or not finite, or if the weights sum to no more than `ddof`.
    pub fn run_weighted<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        x: &View<'_, M>,
        weights: &View<'_, M>,
    ) -> Result<Array<M>> {
        self.weighted(backend, x, weights, |weighted| match &weighted.call.plan {
            Plan { dtype, shape, .. } if shape.contains(&0) => setup::filled(backend, 0.0, *dtype, shape),
            Plan { shape, .. } if self.kind.is_moment() => Ok(weighted.moment()?.reshaped(shape)),
            Plan { shape, .. } => Ok(weighted.quantiles()?.reshaped(shape)),
        })
    }

    /// As [`backward`](Self::backward), for [`run_weighted`](Self::run_weighted): the gradients in `x` and in `weights`.
    ///
    /// Both have the value's type. A quantile is a step function of the weights, so its gradient in them is 0.
    pub fn backward_weighted<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        x: &View<'_, M>,
        weights: &View<'_, M>,
        upstream: &View<'_, M>,
    ) -> Result<[Array<M>; 2]> {
        self.weighted(backend, x, weights, |weighted| {
            let Plan { dtype, shape, .. } = &weighted.call.plan;
            setup::check_upstream(upstream.shape(), shape)?;
            setup::require(backend, [upstream.dtype()])?;
            let zeros = |like: &View<'_, M>| setup::filled(backend, 0.0, *dtype, like.shape());
            match upstream.broadcast_to(shape) {
                _ if shape.contains(&0) => Ok([zeros(x)?, zeros(weights)?]),
                upstream if self.kind.is_moment() => weighted.moment_gradients(&upstream),
                upstream => Ok([weighted.quantile_gradient(upstream)?, zeros(weights)?]),
            }
        })
    }

    fn weighted<M: Memory, T>(
        &self,
        backend: &dyn Backend<Memory = M>,
        x: &View<'_, M>,
        weights: &View<'_, M>,
        run: impl FnOnce(Weighted<'_, M>) -> Result<T>,
    ) -> Result<T> {
        let call = Call { statistic: self, plan: self.plan_weighted(x, weights)?, backend, x: x.clone() };
        setup::require(backend, [x.dtype(), weights.dtype(), call.plan.dtype])
            .and_then(|()| run(Weighted { call: &call, weights: weights.clone() }))
            .map_err(|error| error.within(self.kind.name()))
    }

    fn check_weights(&self, x: &[usize], weights: &[usize]) -> Result<()> {
        match self.kind {
            Kind::Median | Kind::Quantile | Kind::Percentile if self.method != Method::InvertedCdf => {
                fail!(Argument, "the method is {}, but only inverted_cdf takes weights", self.method)
            }
            Kind::Median | Kind::Quantile | Kind::Percentile | Kind::Mean | Kind::Var | Kind::Std => {}
            _ => fail!(Argument, "it takes no weights"),
        }
        if !broadcast_shapes(&[("x", x), ("weights", weights)]).is_ok_and(|both| both[..] == *x) {
            fail!(Shape, "weights has shape {weights:?}, which does not broadcast to that of x, {x:?}");
        }
        Ok(())
    }
}

/// A call with its weights. Its arrays are not empty.
pub(super) struct Weighted<'a, M: Memory> {
    pub call: &'a Call<'a, M>,
    pub weights: View<'a, M>,
}

impl<M: Memory> Weighted<'_, M> {
    /// The flag that [`observation`] takes.
    fn skips(&self) -> Result<Array<M>> {
        self.call.number(self.call.statistic.skip_nan.into())
    }
}

/// An element and the weight that it counts with, from the first inputs: `x`, `weights`, and 1 if NaN is skipped.
fn observation(inputs: &[X]) -> [X; 2] {
    let (x, weight, skips) = (inputs[0], inputs[1], inputs[2].eq(1.0));
    [x, select(skips & x.is_nan(), 0.0, select(weight.ge(0.0) & weight.is_finite(), weight, f64::NAN))]
}
