//! Ranks with ties. Each element is searched for in its own sorted row, so ties are exact in any type.

use super::axis::{Axis, swapped};
use super::run::Call;
use super::search::search;
use super::{Side, Ties};
use crate::map_step::MapStep;
use crate::real::select;
use crate::{Array, DType, Layout, Memory, Result, Typed, setup};

impl<M: Memory> Call<'_, M> {
    pub fn rankdata(&self) -> Result<Array<M>> {
        let Self { statistic, plan, backend, x } = self;
        let rows = Axis { backend: *backend, index: x.shape().len() - 1 };
        let axis_last = |layout: &Layout| swapped(layout, plan.axes[0], rows.index);
        let [sorted, order] = rows.sort(&x.with(axis_last), false)?;
        let (sorted, shape) = (&sorted.view(), sorted.shape());
        let count = |side| search(*backend, sorted, sorted, side, order.dtype());

        // A rank is the mean of two counts, plus an offset.
        let (first, second, offset) = match statistic.ties {
            Ties::Average => (count(Side::Left)?, Some(count(Side::Right)?), 0.5),
            Ties::Min => (count(Side::Left)?, None, 1.0),
            Ties::Max => (count(Side::Right)?, None, 0.0),
            Ties::Ordinal => (rows.places(shape)?, None, 0.0),
            Ties::Dense => {
                // Places are compared as floats, which have to hold them exactly.
                let exact = if plan.length <= 1 << f32::MANTISSA_DIGITS { DType::F32 } else { DType::F64 };
                setup::require(*backend, [exact])?;
                let (below, places) = (count(Side::Left)?, rows.places(shape)?);
                let starts = STARTS_TIE.run(*backend, &[below.view(), places.view()], exact, shape)?;
                let mut distinct = backend.allocate(exact, shape)?;
                backend.cumsum(&starts.view(), rows.index, false, &mut distinct)?;
                (distinct, None, 0.0)
            }
        };
        // NaN sorts last, so the last element tells whether a row has one.
        let witness = if statistic.skip_nan { sorted.clone() } else { rows.last(sorted) };
        let offset = self.number(offset)?;
        let inputs = [first.view(), second.as_ref().unwrap_or(&first).view(), offset.view(), witness];
        let ranks = RANK.run(*backend, &inputs, plan.dtype, shape)?;
        self.axis().unsort(&ranks.view().with(axis_last), &order.view().with(axis_last))
    }
}

static STARTS_TIE: MapStep = MapStep::new("starts_tie", |x| select((x[0] + 1.0).eq(x[1]), 1.0, 0.0));

static RANK: MapStep = MapStep::new("rank", |x| {
    let [first, second, offset, witness] = [x[0], x[1], x[2], x[3]];
    select(witness.is_nan(), f64::NAN, (first + second).mul_add(0.5, offset))
});
