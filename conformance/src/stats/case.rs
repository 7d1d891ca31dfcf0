//! One call of a statistic, and how it is judged.

use std::fmt;

use ogive_core::stats::Kind;
use ogive_core::{Backend, Layout, Memory, resolve_axes};

use super::reference::Answer;
use super::spec::Spec;
use crate::cases::{Numbers, Random};
use crate::check::{Context, ensure};
use crate::error::{Truth, limits};
use crate::{Measure, Record, Stop};

pub(super) struct Case {
    pub spec: Spec,
    pub x: Numbers,
    /// The kind of input, for reports.
    pub region: String,
}

impl Case {
    /// The value, then any indices; or with `upstream`, the gradient.
    fn call<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        upstream: Option<&Numbers>,
    ) -> Result<Vec<Numbers>, Stop> {
        let (statistic, x) = (self.spec.statistic(backend), self.x.upload(backend)?);
        let arrays = match upstream {
            Some(upstream) => {
                vec![statistic.backward(backend, &x.view(), &upstream.upload(backend)?.view())?]
            }
            None => statistic
                .run(backend, &x.view())
                .map(|all| [all.value].into_iter().chain(all.indices).collect())?,
        };
        if self.x.values.len() < 10_000 {
            let after = Numbers::download(backend, &x.view())?;
            ensure!(after.first_difference(&self.x).is_none(), "the input was changed");
        }
        Ok(arrays.iter().map(|array| Numbers::download(backend, &array.view())).collect::<Result<_, _>>()?)
    }

    /// As [`call`](Self::call), and the twins must give the same bits.
    pub fn results<M: Memory>(
        &self,
        context: &Context<'_, M>,
        upstream: Option<&Numbers>,
    ) -> Result<Vec<Numbers>, Stop> {
        let results = self.call(context.backend, upstream).map_err(|stop| stop.during(self))?;
        for &twin in context.twins.iter().filter(|_| self.x.values.len() >= 10_000) {
            for (ours, theirs) in results.iter().zip(self.call(twin, upstream)?) {
                let differs = ours.first_difference(&theirs);
                ensure!(differs.is_none(), "{} differs at {differs:?}, in {self}", twin.device());
            }
        }
        Ok(results)
    }

    /// Holds one output to its truths: exactly if it is picked or an integer, and otherwise within the budget.
    pub fn compare<M: Memory>(
        &self,
        context: &Context<'_, M>,
        output: &str,
        actual: &Numbers,
        truths: &[Truth],
        record: &mut Record,
    ) -> Result<(), Stop> {
        ensure!(actual.values.len() == truths.len(), "{output} has shape {:?}, in {self}", actual.shape);
        let exact = !actual.dtype.is_float() || (output == "value" && self.spec.picks());
        let budget = match output {
            _ if exact => 0.0,
            _ if actual.dtype.size() < 4 => context.budget.narrow * if output == "d_x" { 4.0 } else { 1.0 },
            "d_x" | "d_weights" => context.budget.gradient,
            _ => context.budget.value,
        };
        let known = record.iter().position(|measure| {
            measure.region == self.region && measure.output == output && measure.budget == budget
        });
        let slot = known.unwrap_or_else(|| {
            record.push(Measure::new(&self.region, output, budget));
            record.len() - 1
        });
        let mut worst = None;
        for (index, (&actual_value, truth)) in actual.values.iter().zip(truths).enumerate() {
            let error = match () {
                () if actual_value == truth.value || (actual_value.is_nan() && truth.value.is_nan()) => 0.0,
                () if exact => f64::INFINITY,
                () => truth.error(actual_value, actual.dtype),
            };
            if worst.is_none_or(|(_, most)| error > most || error.is_nan()) {
                worst = Some((index, error));
            }
        }
        if let Some((index, error)) = worst {
            record[slot].observe(error, truths[index].value, actual.values[index], || {
                format!("element {index} of {self}")
            });
        }
        Ok(())
    }

    /// Holds the results, or with `gradient` a backward pass from a random upstream gradient, to the reference.
    pub fn judge<M: Memory>(
        &self,
        context: &Context<'_, M>,
        gradient: Option<&mut Random>,
        record: &mut Record,
    ) -> Result<(), Stop> {
        let Self { spec, x, .. } = self;
        let plan = spec.statistic(context.backend).plan(&(x.dtype, x.shape[..].into()))?;
        let upstream = gradient.map(|random| random.factors(x.dtype, &plan.shape).ordered(x.order));
        let results = self.results(context, upstream.as_ref())?;
        let due = if upstream.is_some() { (x.dtype, &x.shape[..]) } else { (plan.dtype, &plan.shape[..]) };
        ensure!((results[0].dtype, &results[0].shape[..]) == due, "it gave {}, in {self}", results[0]);

        let inputs = rows(&x.shape, &self.axes()?);
        let outputs = if spec.kind.keeps_axis() {
            rows(&plan.shape, &plan.axes)
        } else {
            rows(&[spec.q.as_ref().map_or(1, Vec::len), inputs.len()], &[0])
        };
        let q_weight = f64::EPSILON / limits(plan.dtype)[0];
        let mut truths = vec![vec![Truth::default(); results[0].values.len()]; results.len()];
        for (input, output) in inputs.iter().zip(&outputs) {
            let take =
                |from: &Numbers, at: &[usize]| at.iter().map(|&at| from.values[at]).collect::<Vec<_>>();
            let row = take(x, input);
            let answer = Answer::of(spec, &row, q_weight);
            let (at, values) = match &upstream {
                Some(upstream) => (input, answer.gradient(spec, &row, &take(upstream, output))),
                None => (output, answer.values),
            };
            at.iter().zip(values).for_each(|(&at, truth)| truths[0][at] = truth);
            if let Some(indices) = truths.get_mut(1) {
                at.iter()
                    .zip(answer.indices)
                    .for_each(|(&at, index)| indices[at] = Truth::exact(index as f64));
            }
        }
        let names = [if upstream.is_some() { "d_x" } else { "value" }, "indices"];
        (0..results.len()).try_for_each(|i| self.compare(context, names[i], &results[i], &truths[i], record))
    }

    fn axes(&self) -> Result<Vec<usize>, Stop> {
        Ok(resolve_axes(&self.spec.axes, self.x.shape.len())?.to_vec())
    }
}

/// The row-major indices of the elements of each row.
fn rows(shape: &[usize], axes: &[usize]) -> Vec<Vec<usize>> {
    let dense = Layout::contiguous(shape);
    let offsets = |pooled: bool| {
        (0..shape.len()).filter(|axis| axes.contains(axis) == pooled).fold(vec![0], |offsets, axis| {
            let stride = dense.strides()[axis] as usize;
            offsets.into_iter().flat_map(|base| (0..shape[axis]).map(move |i| base + i * stride)).collect()
        })
    };
    let row = offsets(true);
    offsets(false).into_iter().map(|start| row.iter().map(|offset| start + offset).collect()).collect()
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Spec { axes, ddof, descending, k, q, method, ties, skip_nan, .. } = &self.spec;
        write!(f, "{} {} over {axes:?}", self.region, self.x)?;
        match self.spec.kind {
            Kind::Var | Kind::Std => write!(f, ", ddof {ddof}"),
            Kind::Sort | Kind::ArgSort | Kind::TopK => write!(f, ", descending {descending}, k {k:?}"),
            Kind::Median | Kind::Quantile | Kind::Percentile => {
                write!(f, ", {method}, skip_nan {skip_nan}, q {q:?}")
            }
            Kind::RankData => write!(f, ", ties {ties:?}, skip_nan {skip_nan}"),
            _ => Ok(()),
        }
    }
}
