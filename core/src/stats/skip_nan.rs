//! Reductions and running results that leave NaN out: by a weight of 0, or by a number that changes nothing.

use super::Kind;
use super::run::{Call, Outputs};
use super::weighted::Weighted;
use crate::map_step::MapStep;
use crate::real::select;
use crate::{Array, Memory, Result, Typed, View};

impl<M: Memory> Call<'_, M> {
    /// Whether NaN is left out here. What works on sorted rows does so itself.
    pub fn replaces_nan(&self) -> bool {
        let Self { statistic, x, .. } = self;
        let adds_up =
            statistic.reduction().is_some() || matches!(statistic.kind, Kind::CumSum | Kind::LogCumSumExp);
        statistic.skip_nan && x.dtype().is_float() && adds_up
    }

    pub fn without_nan(&self) -> Result<Array<M>> {
        if self.statistic.kind.is_moment() {
            return Weighted { call: self, weights: self.number(1.0)?.view() }.moment();
        }
        self.on_replaced(|call| call.forward().map(|Outputs { value, .. }| value))
    }

    /// `upstream` has the value's shape.
    pub fn without_nan_gradient(&self, upstream: &View<'_, M>) -> Result<Array<M>> {
        if self.statistic.kind.is_moment() {
            let [gradient, _] =
                Weighted { call: self, weights: self.number(1.0)?.view() }.moment_gradients(upstream)?;
            return Ok(gradient);
        }
        let gradient = self.on_replaced(|call| call.backward(upstream))?;
        UNLESS_NAN.run(self.backend, &[self.x.clone(), gradient.view()], self.x.dtype(), self.x.shape())
    }

    /// Runs the plain statistic on a copy in which each NaN is the identity of its operation.
    fn on_replaced(&self, run: impl FnOnce(&Call<'_, M>) -> Result<Array<M>>) -> Result<Array<M>> {
        let Self { statistic, plan, backend, x } = self;
        let identity = self.number(match statistic.kind {
            Kind::Sum | Kind::CumSum => 0.0,
            Kind::Min | Kind::ArgMin => f64::INFINITY,
            _ => f64::NEG_INFINITY,
        })?;
        // A row of nothing but NaN has no extreme, so it stays as it is.
        let count = match statistic.kind {
            Kind::Min | Kind::Max => {
                COUNT.run(*backend, std::slice::from_ref(x), x.dtype().computed_in(), &plan.rows)
            }
            _ => self.number(1.0),
        }?;
        let copy =
            REPLACE.run(*backend, &[x.clone(), identity.view(), count.view()], x.dtype(), x.shape())?;
        let plain = (*statistic).clone().skip_nan(false);
        run(&Call { statistic: &plain, plan: plan.clone(), backend: *backend, x: copy.view() })
    }
}

static COUNT: MapStep = MapStep::new("count_numbers", |x| select(x[0].is_nan(), 0.0, 1.0));

static REPLACE: MapStep = MapStep::new("replace_nan", |x| {
    let [x, identity, count] = [x[0], x[1], x[2]];
    select(x.is_nan() & count.gt(0.0), identity, x)
});

static UNLESS_NAN: MapStep = MapStep::new("unless_nan", |x| select(x[0].is_nan(), 0.0, x[1]));
