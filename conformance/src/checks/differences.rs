//! Gradients against central differences of the backend's own values, away from the tables' points.

use ogive_core::{DType, Memory, Op};

use super::{elementwise, everyday};
use crate::cases::{Numbers, Random, Terms, measure};
use crate::check::{Check, Context, Settings, ensure, is_representative};
use crate::error::{Truth, limits};
use crate::{Record, Stop};

const POINTS: usize = 48;

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let check = |(op, dtype): (&'static Op, DType)| {
        Check::new(op.name(), "differences", dtype, move |context, record| {
            compare(context, op, dtype, record)
        })
    };
    elementwise(settings, |op| !settings.quick || is_representative(op)).into_iter().map(check).collect()
}

fn compare<M: Memory>(
    context: &Context<'_, M>,
    op: &'static Op,
    dtype: DType,
    record: &mut Record,
) -> Result<(), Stop> {
    let call = everyday(op, dtype, POINTS, 0.01, &mut Random::new())?.wanting_all();
    let Terms(terms) = Terms::of(context.backend, &call, dtype)?;
    let [epsilon, min, _] = limits(dtype);
    for index in call.real().iter() {
        let (name, output) = (op.args()[index].name(), call.output(index + 1));
        let x = &call.args[index].as_ref().expect("real arguments are given").values;
        // The argument, the value and the gradient on one side.
        let side = |sign: f64| -> Result<[Vec<f64>; 3], Stop> {
            let moved = Numbers::new(dtype, &[POINTS], |i| x[i] * (1.0 + sign * epsilon.sqrt()));
            let mut results = call.clone().with(name, moved.clone()).run(context.backend)?;
            let [value, gradient] = [0, index + 1].map(|i| results[i].take().expect("it was wanted").values);
            Ok([moved.values, value, gradient])
        };
        let ([x_0, value_0, slope_0], [x_1, value_1, slope_1]) = (side(-1.0)?, side(1.0)?);
        let measure = measure(record, "everyday", &output, context.budget.gradient);
        for i in 0..POINTS {
            let (width, value, slope) = (x_1[i] - x_0[i], terms[0][i], terms[index + 1][i]);
            let difference = (value_1[i] - value_0[i]) / width;
            // The difference is the slope somewhere between the two sides, but for the values' own errors.
            let bend = (slope_0[i] - slope.value).abs() + (slope_1[i] - slope.value).abs();
            let noise = (value.value.abs() + value.sensitivity + min / epsilon) / width.abs();
            let sensitivity = slope.sensitivity + noise + bend / (epsilon * measure.budget);
            if difference.is_finite() && value.value.is_finite() {
                let truth = Truth { value: difference, remainder: 0.0, sensitivity };
                let input = || format!("{name} = {:?}, element {i} of {call}", x[i]);
                measure.observe(truth.error(slope.value, dtype), difference, slope.value, input);
            }
        }
        ensure!(!measure.input.is_empty(), "no difference in {name} is finite");
    }
    Ok(())
}
