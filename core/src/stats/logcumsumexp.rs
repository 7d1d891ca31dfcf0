//! The running logsumexp, and its gradient.

use super::formulas::{chain, shifted_exp};
use super::run::Call;
use super::scan::{Monoid, combine, views};
use crate::map_step::{MapStep, X};
use crate::real::select;
use crate::{Array, Memory, Result, Typed, View};

impl<M: Memory> Call<'_, M> {
    pub fn logcumsumexp(&self) -> Result<Array<M>> {
        LOGARITHM.run(self.backend, &views(&self.running_exponentials()?), self.plan.dtype, self.x.shape())
    }

    /// Element `i` gets the sum over `j >= i` of `upstream[j] exp(x[i] - value[j])`: a scan from the far end.
    pub fn logcumsumexp_gradient(&self, upstream: View<'_, M>) -> Result<Array<M>> {
        let (axis, dtype, shape) = (self.axis(), self.x.dtype(), self.x.shape());
        let sums = self.running_exponentials()?;
        let terms = [upstream, sums[0].view(), sums[1].view()].map(|x| axis.reversed(&x));
        let shares = SHARE.run_all(self.backend, &terms, dtype.computed_in(), shape)?;
        let totals = SCALED_SUM.scan(&axis, &views(&shares))?;
        let inputs = [self.x.clone(), axis.reversed(&totals[0].view()), axis.reversed(&totals[1].view())];
        GRADIENT.run(self.backend, &inputs, dtype, shape)
    }

    fn running_exponentials(&self) -> Result<Vec<Array<M>>> {
        let (x, precision) = (std::slice::from_ref(&self.x), self.plan.dtype.computed_in());
        EXPONENTIALS.scan(&self.axis(), &views(&TERM.run_all(self.backend, x, precision, self.x.shape())?))
    }
}

/// Sums of exponentials as `[largest, rest]`, which stands for `exp(largest) (1 + rest)`.
static EXPONENTIALS: Monoid<2> = Monoid {
    step: MapStep::new("running_exponentials", |x| {
        combine(x, |a, b| {
            let rises = a[0].lt(b[0]) | b[0].is_nan();
            let [high, low] = [(b, a), (a, b)].map(|(p, q)| [0, 1].map(|i| select(rises, p[i], q[i])));
            [high[0], (1.0 + low[1]).mul_add(shifted_exp(low[0], high[0]), high[1])]
        })
    }),
    identity: [f64::NEG_INFINITY, -1.0],
};

static TERM: MapStep<[X; 2]> = MapStep::new("exponential_term", |x| [x[0], x[0].lit(0.0)]);

static LOGARITHM: MapStep = MapStep::new("logcumsumexp", |x| x[0] + x[1].ln_1p());

/// Sums of either sign as `[shift, factor]`, which stands for `exp(shift) factor`.
static SCALED_SUM: Monoid<2> = Monoid {
    step: MapStep::new("running_scaled_sum", |x| {
        combine(x, |a, b| {
            let shift = a[0].max(b[0]);
            [shift, chain(a[1], shifted_exp(a[0], shift)) + chain(b[1], shifted_exp(b[0], shift))]
        })
    }),
    identity: [f64::NEG_INFINITY, 0.0],
};

/// `upstream exp(-value)` in that form. A NaN stays out of the shift, so that an upstream gradient of 0 masks it.
static SHARE: MapStep<[X; 2]> = MapStep::new("logcumsumexp_share", |x| {
    let [upstream, largest, rest] = [x[0], x[1], x[2]];
    [select(largest.is_nan(), f64::NEG_INFINITY, -largest), chain(upstream, 1.0 / (1.0 + rest))]
});

static GRADIENT: MapStep = MapStep::new("logcumsumexp_gradient", |x| {
    let [x, shift, factor] = [x[0], x[1], x[2]];
    chain(factor, shifted_exp(x, -shift))
});
