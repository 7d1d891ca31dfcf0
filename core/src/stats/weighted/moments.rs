//! The weighted mean, in one pass, and the variance, in a second pass about that mean.

use super::{Weighted, observation};
use crate::map_step::{self, MapStep, X};
use crate::real::select;
use crate::stats::Kind;
use crate::stats::formulas::{DIVIDE, chain};
use crate::{Array, Memory, Result, Typed, View};

/// For each row, in the type that the call computes in.
struct Spread<M> {
    mean: Array<M>,
    /// What rounding took off the mean.
    error: Array<M>,
    variance: Array<M>,
    /// The sum of the weights, less `ddof`.
    freedom: Array<M>,
}

impl<M: Memory> Weighted<'_, M> {
    /// The mean, variance or standard deviation of each row.
    pub fn moment(&self) -> Result<Array<M>> {
        let (backend, plan) = (self.call.backend, &self.call.plan);
        if self.call.statistic.kind == Kind::Mean {
            let [weight, total] = self.sums(&TOTALS, &[])?;
            return DIVIDE.run(backend, &[total.view(), weight.view()], plan.dtype, &plan.rows);
        }
        VAR_OR_STD.run(
            backend,
            &[self.spread()?.variance.view(), self.is_std()?.view()],
            plan.dtype,
            &plan.rows,
        )
    }

    /// Those in `x` and in the weights. `upstream` has the value's shape.
    pub fn moment_gradients(&self, upstream: &View<'_, M>) -> Result<[Array<M>; 2]> {
        let (backend, plan) = (self.call.backend, &self.call.plan);
        let upstream = upstream.with(|layout| self.call.with_pooled_axes(layout.clone()));
        if self.call.statistic.kind == Kind::Mean {
            let [weight, total] = self.sums(&TOTALS, &[])?;
            return self.gradients(&MEAN_GRADIENTS, &[upstream, weight.view(), total.view()]);
        }
        let (Spread { mean, error, variance, freedom }, is_std) = (self.spread()?, self.is_std()?);
        let inputs = [upstream, variance.view(), freedom.view(), is_std.view()];
        let factor = SPREAD_FACTOR.run(backend, &inputs, plan.dtype.computed_in(), &plan.rows)?;
        self.gradients(&SPREAD_GRADIENTS, &[&factor, &mean, &error, &variance].map(Array::view))
    }

    fn is_std(&self) -> Result<Array<M>> {
        self.call.number((self.call.statistic.kind == Kind::Std).into())
    }

    fn spread(&self) -> Result<Spread<M>> {
        let (backend, rows, precision) =
            (self.call.backend, &self.call.plan.rows, self.call.plan.dtype.computed_in());
        let [weight, total] = self.sums(&TOTALS, &[])?;
        let mean = DIVIDE.run(backend, &[total.view(), weight.view()], precision, rows)?;
        let [first, second] = self.sums(&DEVIATIONS, &[mean.view()])?;
        let ddof = self.call.number(self.call.statistic.ddof as f64)?;
        let inputs = [&weight, &first, &second, &ddof].map(Array::view);
        let [error, variance, freedom] = each(VARIANCE.run_all(backend, &inputs, precision, rows)?);
        Ok(Spread { mean, error, variance, freedom })
    }

    /// The sums over each row of a formula of an [`observation`] and the `others`.
    fn sums(&self, step: &'static MapStep<[X; 2]>, others: &[View<'_, M>]) -> Result<[Array<M>; 2]> {
        let (call, skips) = (self.call, self.skips()?);
        let inputs = [&[call.x.clone(), self.weights.clone(), skips.view()], others].concat();
        step.run_all(call.backend, &inputs, call.plan.dtype.computed_in(), &call.plan.rows).map(each)
    }

    /// Such a formula's results, summed to the shapes of `x` and of the weights.
    fn gradients(&self, step: &'static MapStep<[X; 2]>, others: &[View<'_, M>]) -> Result<[Array<M>; 2]> {
        let (call, skips, own) = (self.call, self.skips()?, self.weights.shape());
        let inputs = [&[call.x.clone(), self.weights.clone(), skips.view()], others].concat();
        let (shape, dtype) = (call.x.shape(), call.plan.dtype);
        let aligned = [&vec![1; shape.len() - own.len()], own].concat();
        let program = step.program(dtype, inputs.len());
        let [in_x, in_weights] =
            each(map_step::map(call.backend, program, &inputs, dtype, &[shape, &aligned])?);
        Ok([in_x, in_weights.reshaped(own)])
    }
}

fn each<M, const N: usize>(arrays: Vec<Array<M>>) -> [Array<M>; N] {
    arrays.try_into().unwrap_or_else(|_| unreachable!("a step has an array for each of its numbers"))
}

/// The gradient in a weight, which is 0 at a NaN that is left out.
fn in_weight([x, weight]: [X; 2], gradient: X) -> X {
    select(weight.eq(0.0) & x.is_nan(), 0.0, gradient)
}

static TOTALS: MapStep<[X; 2]> = MapStep::new("weighted_totals", |inputs| {
    let [x, weight] = observation(inputs);
    [weight, chain(weight, x)]
});

static DEVIATIONS: MapStep<[X; 2]> = MapStep::new("weighted_deviations", |inputs| {
    let ([x, weight], mean) = (observation(inputs), inputs[3]);
    [chain(weight, x - mean), chain(weight, (x - mean) * (x - mean))]
});

static VARIANCE: MapStep<[X; 3]> = MapStep::new("weighted_variance", |x| {
    let [weight, first, second, ddof] = [x[0], x[1], x[2], x[3]];
    let (error, freedom) = (first / weight, weight - ddof);
    // What is left of a constant row here is rounding error.
    let squares = second - first * error;
    let squares = select(squares.lt(16.0 * weight.epsilon() * second), 0.0, squares);
    [error, select(freedom.gt(0.0), squares / freedom, f64::NAN), freedom]
});

static VAR_OR_STD: MapStep = MapStep::new("var_or_std", |x| select(x[1].eq(1.0), x[0].sqrt(), x[0]));

static MEAN_GRADIENTS: MapStep<[X; 2]> = MapStep::new("weighted_mean_gradients", |inputs| {
    let (observed @ [x, weight], [upstream, all, total]) =
        (observation(inputs), [inputs[3], inputs[4], inputs[5]]);
    [chain(weight, chain(upstream, 1.0 / all)), in_weight(observed, chain(upstream, (x - total / all) / all))]
});

/// The upstream gradient of the sum of squares. A standard deviation of 0, which has no derivative, gives 0.
static SPREAD_FACTOR: MapStep = MapStep::new("weighted_spread_factor", |x| {
    let (upstream, variance, freedom, is_std) = (x[0], x[1], x[2], x[3].eq(1.0));
    let slope = select(is_std | variance.is_nan(), select(variance.eq(0.0), 0.0, 0.5 / variance.sqrt()), 1.0);
    chain(upstream, slope / freedom)
});

static SPREAD_GRADIENTS: MapStep<[X; 2]> = MapStep::new("weighted_spread_gradients", |inputs| {
    let observed @ [x, weight] = observation(inputs);
    let [factor, mean, error, variance] = [inputs[3], inputs[4], inputs[5], inputs[6]];
    let deviation = (x - mean) - error;
    let in_x = chain(weight, chain(factor, 2.0 * deviation));
    [in_x, in_weight(observed, chain(factor, deviation.mul_add(deviation, -variance)))]
});
