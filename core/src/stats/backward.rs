//! The backward pass.

use super::kernel::{Picks, Reduction, ScatterJob};
use super::{Kind, Statistic, formulas, run::Call};
use crate::map_step::COPY;
use crate::{Array, Backend, DType, Layout, Memory, Result, Typed, View, error::fail, setup};

impl Statistic {
    /// The gradient in `x` of the sum of the value times `upstream`, which broadcasts to the value's shape.
    ///
    /// It needs nothing from the forward pass. Where `upstream` is 0 the contribution is exactly 0. Sorts,
    /// quantiles, `min` and `max` pass the gradient to the elements that they picked: among equal ones, those
    /// that a stable sort picks.
    pub fn backward<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        x: &View<'_, M>,
        upstream: &View<'_, M>,
    ) -> Result<Array<M>> {
        let plan = self.plan(x)?;
        // No index is returned, so the positions may have whichever type the device has.
        let index_type = if backend.supports(self.index_type) { self.index_type } else { DType::I32 };
        let call = Call { statistic: &self.clone().index_type(index_type), plan, backend, x: x.clone() };
        call.backward(upstream).map_err(|error| error.within(self.kind.name()))
    }
}

impl<M: Memory> Call<'_, M> {
    pub fn backward(&self, upstream: &View<'_, M>) -> Result<Array<M>> {
        let Self { statistic, plan, backend, x } = self;
        let (dtype, shape) = (x.dtype(), x.shape());
        if statistic.kind.gives_indices() {
            fail!(Argument, "it gives indices, so it has no gradient");
        }
        if !statistic.kind.has_gradient() {
            fail!(Argument, "it has no gradient");
        }
        if !dtype.is_float() {
            fail!(Argument, "x has the type {dtype}, so it has no gradient");
        }
        setup::check_upstream(upstream.shape(), &plan.shape)?;
        setup::require(*backend, [dtype, upstream.dtype()])?;
        if x.layout().is_empty() || plan.shape.contains(&0) {
            return setup::filled(*backend, 0.0, dtype, shape);
        }
        if self.replaces_nan() {
            return self.without_nan_gradient(&upstream.broadcast_to(&plan.shape));
        }
        let cast = (upstream.dtype() != dtype)
            .then(|| COPY.run(*backend, std::slice::from_ref(upstream), dtype, upstream.shape()))
            .transpose()?;
        let upstream = cast.as_ref().map_or_else(|| upstream.clone(), Array::view);
        let upstream = upstream.with(|layout| self.with_pooled_axes(layout.broadcast_to(&plan.shape)));

        match statistic.kind {
            Kind::Sum => COPY.run(*backend, &[upstream], dtype, shape),
            Kind::Mean => formulas::DIVIDE.run(
                *backend,
                &[upstream, self.number(plan.length as f64)?.view()],
                dtype,
                shape,
            ),
            Kind::Var | Kind::Std => self.spread_gradient(upstream),
            Kind::LogSumExp => {
                // Not exp(x - value), whose error grows with the size of the value.
                let largest = self.reduce(Reduction::Max, dtype)?;
                let terms = [x.clone(), largest.view()];
                let total = formulas::SHIFTED_EXP.run(*backend, &terms, dtype.computed_in(), &plan.rows)?;
                let inputs = [upstream, x.clone(), largest.view(), total.view()];
                formulas::LOGSUMEXP_GRADIENT.run(*backend, &inputs, dtype, shape)
            }
            Kind::CumSum => {
                let mut gradient = backend.allocate(dtype, shape)?;
                backend.cumsum(&upstream, plan.axes[0], true, &mut gradient)?;
                Ok(gradient)
            }
            Kind::LogCumSumExp => self.logcumsumexp_gradient(upstream),
            _ => self.pick_gradient(upstream),
        }
    }

    /// Puts back the axes that the value dropped.
    pub fn with_pooled_axes(&self, layout: Layout) -> Layout {
        let Statistic { kind, keepdims, several, .. } = *self.statistic;
        let dropped = if keepdims || kind.keeps_axis() { &[] } else { &self.plan.axes[..] };
        dropped.iter().fold(layout, |layout, axis| layout.with_new_axis(axis + usize::from(several)))
    }

    fn spread_gradient(&self, upstream: View<'_, M>) -> Result<Array<M>> {
        let Self { statistic, plan, backend, x } = self;
        let (precision, freedom) = (x.dtype().computed_in(), (plan.length - statistic.ddof) as f64);
        let (mean, length) = (self.reduce(Reduction::Mean, precision)?, self.number(plan.length as f64)?);
        let terms = [x.clone(), mean.view(), length.view()];
        if statistic.kind == Kind::Var {
            let error = formulas::MEAN_ERROR.run(*backend, &terms, precision, &plan.rows)?;
            let divisor = self.number(freedom)?;
            let inputs = [upstream, x.clone(), mean.view(), error.view(), divisor.view()];
            return formulas::VAR_GRADIENT.run(*backend, &inputs, x.dtype(), x.shape());
        }
        // With no `ddof` it is at most the largest element, so it cannot overflow.
        let std = self.reduce(Reduction::Std { ddof: 0 }, precision)?;
        let moments = formulas::SCALED_MOMENTS.run_all(*backend, &terms, precision, &plan.rows)?;
        let of_rows = [&mean, &std, &moments[0], &moments[1]].map(Array::view);
        let std = formulas::SCALED_STD.run(*backend, &of_rows, precision, &plan.rows)?;
        let divisor = self.number((plan.length as f64 * freedom).sqrt())?;
        let inputs = [upstream, x.clone(), mean.view(), moments[0].view(), std.view(), divisor.view()];
        formulas::STD_GRADIENT.run(*backend, &inputs, x.dtype(), x.shape())
    }

    fn pick_gradient(&self, upstream: View<'_, M>) -> Result<Array<M>> {
        let Self { statistic, plan, backend, x } = self;
        statistic.check_indices(plan.length)?;
        setup::require(*backend, [statistic.index_type])?;
        match statistic.kind {
            Kind::Min | Kind::Max => {
                let reduction =
                    if statistic.kind == Kind::Min { Reduction::ArgMin } else { Reduction::ArgMax };
                let positions = self.reduce(reduction, statistic.index_type)?.reshaped(&self.per_row(1));
                self.scatter(upstream.broadcast_to(positions.shape()), positions.view(), true)
            }
            Kind::Sort | Kind::TopK => {
                let axis = plan.axes[0];
                let mut positions = backend.allocate(statistic.index_type, &plan.shape)?;
                backend.sort(x, axis, statistic.descending, None, Some(&mut positions))?;
                self.axis().scatter(&upstream, &positions.view(), plan.length, true)
            }
            _ => {
                let Picks { positions, weights, .. } = self.select(true)?;
                let positions = positions.expect("they were asked for");
                let Some(weights) = weights else {
                    return self.scatter(upstream.broadcast_to(positions.shape()), positions.view(), false);
                };
                let shape = [&[2], &self.per_row(statistic.quantiles().len())[..]].concat();
                let is_far = self.column(&[0.0, 1.0], weights.dtype(), shape.len())?;
                let inputs = [upstream, weights.view(), is_far.view()];
                let shares = formulas::INTERPOLATE_GRADIENT.run(*backend, &inputs, x.dtype(), &shape)?;
                self.scatter(shares.reshaped(positions.shape()).view(), positions.view(), false)
            }
        }
    }

    fn scatter(&self, values: View<'_, M>, positions: View<'_, M>, distinct: bool) -> Result<Array<M>> {
        let mut gradient = self.backend.allocate(self.x.dtype(), self.x.shape())?;
        let job = ScatterJob { values, positions, axes: &self.plan.axes, distinct };
        self.backend.scatter(&job, &mut gradient)?;
        Ok(gradient)
    }
}
