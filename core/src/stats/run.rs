//! The forward pass.

use super::axis::Axis;
use super::kernel::{Picks, Reduction, SelectJob};
use super::{Kind, Plan, Statistic, formulas};
use crate::{Array, Backend, DType, Dims, Host, Memory, Result, Typed, View, setup};

/// The results of a [`Statistic`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Outputs<M = Host> {
    /// The statistic. For `argmin`, `argmax` and `argsort` it holds the indices.
    pub value: Array<M>,
    /// The indices of `sort` or `topk`, if they were asked for.
    pub indices: Option<Array<M>>,
}

impl Statistic {
    /// Computes the statistic of `x`, which may have any strides and is not changed.
    pub fn run<M: Memory>(&self, backend: &dyn Backend<Memory = M>, x: &View<'_, M>) -> Result<Outputs<M>> {
        let call = Call { statistic: self, plan: self.plan(x)?, backend, x: x.clone() };
        call.forward().map_err(|error| error.within(self.kind.name()))
    }
}

/// A statistic that has been planned for its input.
pub(super) struct Call<'a, M: Memory> {
    pub statistic: &'a Statistic,
    pub plan: Plan,
    pub backend: &'a dyn Backend<Memory = M>,
    pub x: View<'a, M>,
}

impl<M: Memory> Call<'_, M> {
    pub fn forward(&self) -> Result<Outputs<M>> {
        let Self { statistic, plan, backend, x } = self;
        setup::require(*backend, [x.dtype(), plan.dtype].into_iter().chain(plan.indices))?;
        let mut indices = plan.indices.map(|dtype| backend.allocate(dtype, &plan.shape)).transpose()?;
        let value = if x.layout().is_empty() || plan.shape.contains(&0) {
            let identity = if statistic.kind == Kind::LogSumExp { f64::NEG_INFINITY } else { 0.0 };
            setup::filled(*backend, identity, plan.dtype, &plan.shape)?
        } else if self.replaces_nan() {
            self.without_nan()?
        } else if let Some(reduction) = statistic.reduction() {
            self.reduce(reduction, plan.dtype)?
        } else {
            match statistic.kind {
                Kind::Median | Kind::Quantile | Kind::Percentile => self.quantiles(),
                Kind::LogCumSumExp => self.logcumsumexp(),
                Kind::RankData => self.rankdata(),
                Kind::FalseDiscoveryControl => self.false_discovery_control(),
                _ => self.by_one_kernel(indices.as_mut()),
            }?
        };
        Ok(Outputs { value: value.reshaped(&plan.shape), indices })
    }

    /// A running sum or a sort.
    fn by_one_kernel(&self, indices: Option<&mut Array<M>>) -> Result<Array<M>> {
        let Self { statistic, plan, backend, x } = self;
        let (mut value, axis) = (backend.allocate(plan.dtype, &plan.shape)?, plan.axes[0]);
        match statistic.kind {
            Kind::CumSum => backend.cumsum(x, axis, false, &mut value),
            Kind::ArgSort => backend.sort(x, axis, statistic.descending, None, Some(&mut value)),
            _ => backend.sort(x, axis, statistic.descending, Some(&mut value), indices),
        }?;
        Ok(value)
    }

    fn quantiles(&self) -> Result<Array<M>> {
        let Picks { values, weights, .. } = self.select(false)?;
        let Some(weights) = weights else { return Ok(values) };
        let count = self.statistic.quantiles().len();
        let half = |start| values.view().with(|layout| layout.narrowed(0, start..start + count));
        let inputs = [half(0), half(count), weights.view()];
        formulas::INTERPOLATE.run(self.backend, &inputs, self.plan.dtype, &self.per_row(count))
    }

    /// The picks, with weights that broadcast to `[Q, ..rows]` whenever the method interpolates.
    pub fn select(&self, positions: bool) -> Result<Picks<M>> {
        let Self { statistic, plan, backend, x } = self;
        let (rule, q, skip_nan) = (statistic.rule(), statistic.quantiles(), statistic.skip_nan);
        let skip_nan = skip_nan && x.dtype().is_float();
        let shape = self.per_row(q.len() * if rule.interpolates() { 2 } else { 1 });
        let precision = plan.dtype.computed_in();
        let mut picks = Picks {
            values: backend.allocate(x.dtype(), &shape)?,
            positions: positions.then(|| backend.allocate(statistic.index_type, &shape)).transpose()?,
            weights: None,
        };
        if rule.interpolates() && skip_nan {
            picks.weights = Some(backend.allocate(precision, &self.per_row(q.len()))?);
        }
        backend.select(&SelectJob { x: x.clone(), axes: &plan.axes, rule, q, skip_nan }, &mut picks)?;
        if rule.interpolates() && !skip_nan {
            let weights: Vec<_> = q.iter().map(|&q| rule.rank(q, plan.length).weight).collect();
            picks.weights = Some(self.column(&weights, precision, shape.len())?);
        }
        Ok(picks)
    }

    pub fn reduce(&self, reduction: Reduction, dtype: DType) -> Result<Array<M>> {
        let mut output = self.backend.allocate(dtype, &self.plan.rows)?;
        self.backend.reduce(reduction, &self.x, &self.plan.axes, &mut output)?;
        Ok(output)
    }

    /// That of a statistic that works along one.
    pub fn axis(&self) -> Axis<'_, M> {
        Axis { backend: self.backend, index: self.plan.axes[0] }
    }

    /// Uploads a number, in the type that the value is computed in.
    pub fn number(&self, value: f64) -> Result<Array<M>> {
        let dtype = if self.plan.dtype.is_float() { self.plan.dtype } else { self.x.dtype() };
        setup::filled(self.backend, value, dtype.computed_in(), &[])
    }

    /// The shape that holds `count` results for each row.
    pub fn per_row(&self, count: usize) -> Dims {
        [count].into_iter().chain(self.plan.rows.iter().copied()).collect()
    }

    /// Uploads values along the first of `rank` axes.
    pub fn column(&self, values: &[f64], dtype: DType, rank: usize) -> Result<Array<M>> {
        let mut shape = Dims::from_elem(1, rank);
        shape[0] = values.len();
        Ok(setup::numbers(self.backend, dtype, values.iter().copied())?.reshaped(&shape))
    }
}
