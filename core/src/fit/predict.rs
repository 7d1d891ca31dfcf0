//! A fitted model at new rows.

use super::data::Arrays;
use super::problem::Likelihood;
use super::sums::{density_args, moment_programs};
use super::{Data, Fit};
use crate::map_step::{ADD, COPY, MapStep, map};
use crate::op::arrays::product;
use crate::op::{ArgRole, Options};
use crate::stats::{Kind, Statistic};
use crate::{Array, Host, Memory, Op, Result, Typed, View, error::fail, setup};

/// The fitted distribution at some rows. Its other parameters are the fit's own [arguments](Fit::argument).
#[derive(Debug)]
#[non_exhaustive]
pub struct Prediction<M = Host> {
    /// `alpha + x beta + offset`, which is `[N, 1]`, or `[N, C]` for C categories.
    pub predictor: Array<M>,
    /// The mean of the outcome, `[N]`, if the family states it.
    pub mean: Option<Array<M>>,
    /// Its variance, likewise.
    pub variance: Option<Array<M>>,
    /// For an ordered or a categorical outcome, the probability of each class, `[N, C]`.
    pub probabilities: Option<Array<M>>,
}

static SHARE: MapStep = MapStep::new("share", |x| (x[0] - x[1]).exp());

impl Fit {
    /// The fitted distribution at `rows`, which need whatever the fit was given but `y` and the weights.
    pub fn predict<M: Memory>(&self, rows: &Data<'_, M>) -> Result<Prediction<M>> {
        self.predict_at(&rows.arrange(self.op())?).map_err(|error| error.within(self.op().name()))
    }

    pub(super) fn predict_at<M: Memory>(&self, arrays: &Arrays<'_, M>) -> Result<Prediction<M>> {
        let (&Arrays { backend, op, dtype, .. }, rows, given) =
            (arrays, arrays.rows(), self.description.given);
        let columns = self.description.columns.len();
        if arrays.x.shape()[1] != columns || arrays.responses != 1 {
            fail!(
                Shape,
                "x has shape {:?}, but the fit had {columns} columns and one response",
                arrays.x.shape()
            );
        }
        let is_needed = |&index: &usize| {
            given.contains(index) && index > 0 && op.args()[index].role() != ArgRole::Weights
        };
        if let Some(index) =
            (0..op.args().len()).filter(is_needed).find(|&index| arrays.args[index].is_none())
        {
            fail!(Argument, "the fit was given {}, so the new rows need it too", op.args()[index].name());
        }
        let fitted = op.args().iter().map(|arg| {
            let upload = |values: Array| {
                Ok(setup::numbers(backend, dtype, values.values().iter().copied())?.reshaped(values.shape()))
            };
            self.argument(arg.name()).map(upload).transpose()
        });
        let fitted = fitted.collect::<Result<Vec<_>>>()?;
        let value =
            |position: usize| arrays.args[position].clone().or(fitted[position].as_ref().map(Array::view));
        let with_role = |role| op.position_of(role).and_then(value);

        let beta = with_role(ArgRole::Coefficients).expect("it was fitted");
        let beta = if beta.shape().len() == 1 { beta.with(|layout| layout.with_new_axis(1)) } else { beta };
        let mut predictor = product(
            backend,
            &COPY.run(backend, std::slice::from_ref(&arrays.x), dtype, arrays.x.shape())?.view(),
            &beta,
        )?;
        for term in [ArgRole::Intercept, ArgRole::Offset].into_iter().filter_map(with_role) {
            predictor = ADD.run(backend, &[predictor.view(), term], dtype, predictor.shape())?;
        }

        let (mut moments, mut probabilities) = ([None, None], None);
        match arrays.likelihood {
            Likelihood::Scalar(_) => {
                // The moments do not depend on the outcome.
                let args = density_args(op, predictor.view(), |at| {
                    value(at).filter(|_| at > 0).unwrap_or(predictor.view())
                });
                for (moment, program) in moments.iter_mut().zip(moment_programs(op, dtype)) {
                    let run = |program| {
                        Ok(map(backend, program, &args, dtype, &[&[rows, 1]])?.remove(0).reshaped(&[rows]))
                    };
                    *moment = program.as_ref().map(run).transpose()?;
                }
            }
            Likelihood::Ordered => {
                let cuts = with_role(ArgRole::Parameter).expect("they were fitted");
                let classes =
                    setup::numbers(backend, dtype, (0..=cuts.shape()[0]).map(|class| class as f64))?;
                let args = [classes.view(), predictor.view(), cuts].map(Some);
                let logs = Op::ordered_logistic().run(backend, &args, None, &Options::default())?.value;
                let (logs, zero) =
                    (logs.expect("it was not skipped"), setup::filled(backend, 0.0, dtype, &[])?);
                probabilities = Some(SHARE.run(backend, &[logs.view(), zero.view()], dtype, logs.shape())?);
            }
            Likelihood::Categorical => {
                let total = Statistic::new(Kind::LogSumExp)
                    .axes(&[1])
                    .keepdims(true)
                    .run(backend, &predictor.view())?
                    .value;
                let inputs: [View<'_, M>; 2] = [predictor.view(), total.view()];
                probabilities = Some(SHARE.run(backend, &inputs, dtype, predictor.shape())?);
            }
        }
        let [mean, variance] = moments;
        Ok(Prediction { predictor, mean, variance, probabilities })
    }
}
