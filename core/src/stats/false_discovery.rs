//! Benjamini and Hochberg's adjustment of p-values.

use super::run::Call;
use super::scan::MAX;
use crate::map_step::MapStep;
use crate::real::select;
use crate::{Array, Memory, Result, Typed};

impl<M: Memory> Call<'_, M> {
    /// Of `m` p-values, that of rank `i` becomes the least of `p[j] m / j` over the ranks `j >= i`.
    pub fn false_discovery_control(&self) -> Result<Array<M>> {
        let Self { statistic, plan, backend, x } = self;
        let (axis, precision, shape) = (self.axis(), plan.dtype.computed_in(), x.shape());
        let skips = self.number(statistic.skip_nan.into())?;
        let count = COUNT.run(*backend, &[x.clone(), skips.view()], precision, &plan.rows)?;
        let ([sorted, order], places) = (axis.sort(x, true)?, axis.places(shape)?);
        let terms = [sorted.view(), count.view(), axis.reversed(&places.view())];
        let least = MAX.scan(&axis, &[NEGATED_BOUND.run(*backend, &terms, precision, shape)?.view()])?;
        let adjusted =
            ADJUSTED.run(*backend, &[least[0].view(), sorted.view(), count.view()], plan.dtype, shape)?;
        axis.unsort(&adjusted.view(), &order.view())
    }
}

/// Summed, this is the number of p-values, or NaN if the row holds anything else that is not skipped.
static COUNT: MapStep = MapStep::new("count_p_values", |x| {
    let (p, skips) = (x[0], x[1].eq(1.0));
    select(p.ge(0.0) & p.le(1.0), 1.0, select(skips & p.is_nan(), 0.0, f64::NAN))
});

/// The running minimum is the running maximum of these.
static NEGATED_BOUND: MapStep = MapStep::new("false_discovery_bound", |x| {
    let [p, count, rank] = [x[0], x[1], x[2]];
    select(p.is_nan(), f64::NEG_INFINITY, -p * (count / rank))
});

static ADJUSTED: MapStep = MapStep::new("false_discovery_control", |x| {
    let [negated, p, count] = [x[0], x[1], x[2]];
    select(p.is_nan() | count.is_nan(), f64::NAN, (-negated).min(1.0))
});
