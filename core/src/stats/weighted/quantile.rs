//! Weighted quantiles: the first element in order at which the share of the weight reaches `q`.

use super::{Weighted, observation};
use crate::map_step::{COPY, MapStep, X};
use crate::program::Traced;
use crate::real::{Mask, select};
use crate::stats::axis::Axis;
use crate::stats::formulas::chain;
use crate::stats::scan::MAX;
use crate::stats::search::search;
use crate::stats::{Kind, Side};
use crate::{Array, Dims, Layout, Memory, Result, Typed, View, error::fail, setup};

/// The quantiles of R rows of length N.
struct Located<M> {
    /// The rows in order, `[R, N]`.
    sorted: Array<M>,
    /// The position that each of those elements came from.
    order: Array<M>,
    /// The running sum of their weights.
    cumulative: Array<M>,
    /// The index of each quantile in its sorted row, `[R, Q]`.
    picks: Array<M>,
}

impl<M: Memory> Weighted<'_, M> {
    /// Of shape `[Q, R]`.
    pub(super) fn quantiles(&self) -> Result<Array<M>> {
        let (backend, Located { sorted, cumulative, picks, .. }) = (self.call.backend, self.locate()?);
        let (rows, count) = (picks.shape()[0], picks.shape()[1]);
        let table = sorted
            .view()
            .with(|layout| layout.with_new_axis(1).broadcast_to(&[rows, count, layout.shape()[1]]));
        let mut values = backend.allocate(sorted.dtype(), &[rows, count, 1])?;
        if !backend.gather(&table, &picks.view(), &mut values)? {
            fail!(Unsupported, "the {} backend has no gather kernel", backend.name());
        }
        let values = values.reshaped(&[rows, count]);
        let inputs =
            [values.view(), self.rows().last(&cumulative.view())].map(|x| x.with(Layout::transposed));
        VALUE.run(backend, &inputs, self.call.plan.dtype, &[count, rows])
    }

    /// That in `x`. `upstream` has the value's shape.
    pub(super) fn quantile_gradient(&self, upstream: View<'_, M>) -> Result<Array<M>> {
        let (backend, plan, axis) = (self.call.backend, &self.call.plan, self.rows());
        let Located { sorted, order, cumulative, picks } = self.locate()?;
        let (rows, count) = (picks.shape()[0], picks.shape()[1]);
        let upstream = COPY.run(backend, &[upstream], sorted.dtype(), &plan.shape)?.reshaped(&[count, rows]);
        let inputs = [upstream.view().with(Layout::transposed), axis.last(&cumulative.view())];
        let shares = SHARE.run(backend, &inputs, sorted.dtype(), &[rows, count])?;
        let in_order = axis.scatter(&shares.view(), &picks.view(), plan.length, false)?;

        let axes = self.pooled_last();
        let permuted = self.call.x.layout().with_axes(&axes);
        let gradient = axis.unsort(&in_order.view(), &order.view())?.reshaped(permuted.shape());
        let mut back: Dims = (0..axes.len()).collect();
        back.sort_by_key(|&place| axes[place]);
        COPY.run(
            backend,
            &[gradient.view().with(|layout| layout.with_axes(&back))],
            plan.dtype,
            self.call.x.shape(),
        )
    }

    fn locate(&self) -> Result<Located<M>> {
        let (call, axis, axes, skips) = (self.call, self.rows(), self.pooled_last(), self.skips()?);
        let (backend, precision) = (call.backend, call.plan.dtype.computed_in());
        let shape = [call.x.layout().len() / call.plan.length, call.plan.length];
        let inputs = [call.x.clone(), self.weights.clone(), skips.view()];
        let inputs = inputs.map(|x| x.broadcast_to(call.x.shape()).with(|layout| layout.with_axes(&axes)));
        let copies = OBSERVED.run_all(backend, &inputs, precision, inputs[0].shape())?;
        let copies = Vec::from_iter(copies.into_iter().map(|copy| copy.reshaped(&shape)));

        let [sorted, order] = axis.sort(&copies[0].view(), false)?;
        // Sorting a permutation gives its inverse.
        let mut ranks = backend.allocate(order.dtype(), &shape)?;
        backend.sort(&order.view(), 1, false, None, Some(&mut ranks))?;
        let weights = axis.unsort(&copies[1].view(), &ranks.view())?;
        let mut cumulative = backend.allocate(precision, &shape)?;
        backend.cumsum(&weights.view(), 1, false, &mut cumulative)?;

        // Rounding may move a running sum at a weight of 0, or even lower it. This running maximum does neither.
        let reached = REACHED.run(backend, &[weights.view(), cumulative.view()], precision, &shape)?;
        let reached = MAX.scan(&axis, &[reached.view()])?.remove(0);
        let inputs = [reached.view(), axis.last(&reached.view()), axis.last(&cumulative.view())];
        let cdf = CDF.run(backend, &inputs, precision, &shape)?;
        let unit = if call.statistic.kind == Kind::Percentile { 100.0 } else { 1.0 };
        let q = setup::numbers(backend, precision, call.statistic.quantiles().iter().map(|q| q / unit))?;
        let q = q.view().broadcast_to(&[shape[0], q.len()]);
        let picks = search(backend, &cdf.view(), &q, Side::Left, order.dtype())?;
        Ok(Located { sorted, order, cumulative, picks })
    }

    fn rows(&self) -> Axis<'_, M> {
        Axis { backend: self.call.backend, index: 1 }
    }

    /// The axes of `x`, with the pooled ones last.
    fn pooled_last(&self) -> Dims {
        let mut axes: Dims = (0..self.call.x.shape().len()).collect();
        axes.sort_by_key(|axis| self.call.plan.axes.contains(axis));
        axes
    }
}

/// Whether a row with this sum of weights has quantiles.
fn is_proper(total: X) -> Mask<Traced> {
    total.gt(0.0) & total.is_finite()
}

/// A NaN that counts spoils the sum of the weights, and so its row.
static OBSERVED: MapStep<[X; 2]> = MapStep::new("weighted_observations", |inputs| {
    let [x, weight] = observation(inputs);
    [x, select(x.is_nan() & weight.gt(0.0), f64::NAN, weight)]
});

/// Below 0 until the first positive weight, so that even `q = 0` passes over the others.
static REACHED: MapStep = MapStep::new("weight_reached", |x| select(x[0].gt(0.0), x[1], f64::NEG_INFINITY));

static CDF: MapStep = MapStep::new("weighted_cdf", |x| {
    let [reached, most, total] = [x[0], x[1], x[2]];
    // A GPU's quotient may be off in the last place, which would move a quantile that lies on a step.
    let share = reached / most;
    let [product, error] = share.exact_product(most);
    let correction = ((reached - product) - error) / most;
    select(is_proper(total), select(correction.is_finite(), share + correction, share), 1.0)
});

static VALUE: MapStep = MapStep::new("weighted_quantile", |x| select(is_proper(x[1]), x[0], f64::NAN));

static SHARE: MapStep =
    MapStep::new("weighted_quantile_share", |x| chain(x[0], select(is_proper(x[1]), 1.0, f64::NAN)));
