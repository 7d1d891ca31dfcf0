//! Counts that the float type cannot hold are compared and subtracted exactly.

use ogive_core::op::Options;
use ogive_core::{Array, Backend, DType, Element, Memory, Op, Result, View, with_element};
use serde::Deserialize;

use super::named;
use crate::cases::measure;
use crate::check::{Check, Context, Settings, ensure};
use crate::error::Truth;
use crate::{Record, Stop};

/// Its first case also runs as a GLM.
const LOGIT: &str = "binomial_logit_lpmf";
const GLM: &str = "binomial_logit_glm_lpmf";

/// As `generator/counts.py` writes it.
#[derive(Clone, Deserialize)]
struct Case {
    op: String,
    dtype: String,
    /// Of the counts, which are the op's first arguments.
    types: Vec<String>,
    points: Vec<Point>,
}

#[derive(Clone, Deserialize)]
struct Point {
    counts: Vec<i128>,
    parameters: Vec<f64>,
    /// The value, then the gradient in each parameter, each with its sensitivity.
    truths: Vec<[f64; 2]>,
}

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let cases: Vec<Case> = serde_json::from_str(include_str!("counts.json")).expect("the file is generated");
    let is_chosen = |case: &Case| {
        let is_sampled = case.op == LOGIT || case.op == "poisson_linterval";
        !(settings.quick && settings.gpu) || is_sampled && case.types.iter().all(|name| name == "i32")
    };
    let mut checks = Vec::new();
    for (number, case) in cases.into_iter().filter(is_chosen).enumerate() {
        let dtype = parsed(&case.dtype);
        for op in [named(&case.op)].into_iter().chain((number == 0).then(|| named(GLM))) {
            let case = case.clone();
            checks.push(Check::new(op.name(), "counts", dtype, move |c, record| case.judge(c, op, record)));
        }
    }
    for (dtype, whole, limit) in [(DType::F32, DType::I32, 1 << 24), (DType::F64, DType::I64, 1 << 53)] {
        if settings.floats().contains(&dtype) {
            let body = move |c: &Context<'_, M>, _: &mut Record| order(c.backend, [dtype, whole], limit);
            checks.push(Check::new("binomial_lpmf", "order of counts", dtype, body));
        }
    }
    checks
}

fn parsed(name: &str) -> DType {
    *DType::ALL.iter().find(|dtype| dtype.to_string() == name).expect("the file names types")
}

fn whole(dtype: DType, counts: impl Iterator<Item = i128>) -> Result<Array> {
    let counts = Vec::from_iter(counts);
    match dtype {
        DType::I64 => Array::from_vec(counts.iter().map(|&count| count as i64).collect(), &[counts.len()]),
        DType::U64 => Array::from_vec(counts.iter().map(|&count| count as u64).collect(), &[counts.len()]),
        _ => vector(dtype, counts.iter().map(|&count| count as f64)),
    }
}

fn vector(dtype: DType, values: impl ExactSizeIterator<Item = f64>) -> Result<Array> {
    let shape = [values.len()];
    with_element!(dtype, T => Array::from_vec(values.map(<T as Element>::from_f64).collect(), &shape))
}

/// The value and the wanted gradients of a checked call.
fn run<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    op: &Op,
    args: &[Array],
    options: Options,
) -> Result<Vec<Vec<f64>>> {
    let args = args.iter().map(|arg| backend.upload(&arg.view())).collect::<Result<Vec<_>>>()?;
    let views: Vec<Option<View<'_, M>>> = args.iter().map(|arg| Some(arg.view())).collect();
    let outputs = op.run(backend, &views, None, &options.checked())?;
    let arrays = outputs.value.iter().chain(outputs.gradients.iter().flatten());
    arrays.map(|array| Ok(backend.download(&array.view())?.view().to_f64())).collect()
}

impl Case {
    fn judge<M: Memory>(
        &self,
        context: &Context<'_, M>,
        op: &Op,
        record: &mut Record,
    ) -> std::result::Result<(), Stop> {
        let (dtype, points) = (parsed(&self.dtype), || self.points.iter());
        let counts = self.types.iter().enumerate();
        let counts = counts.map(|(i, name)| whole(parsed(name), points().map(|point| point.counts[i])));
        let parameters = (0..self.points[0].parameters.len())
            .map(|i| vector(dtype, points().map(|point| point.parameters[i])));
        let mut args = counts.chain(parameters).collect::<Result<Vec<_>>>()?;
        let mut wanted = op.parameters();
        if op.name() == GLM {
            // `eta` becomes the intercept, beside a design of zeros, an offset of 0 and weights of 1.
            let filled = |value| vector(dtype, points().map(|_| value));
            args.insert(2, filled(0.0)?.reshaped(&[points().len(), 1]));
            args.extend([vector(dtype, [1.0].into_iter())?, filled(0.0)?, filled(1.0)?]);
            wanted = [op.position("alpha")?].into_iter().collect();
        }
        let wanted = wanted.iter().filter(|&index| !op.args()[index].is_discrete());
        let results = run(context.backend, op, &args, Options::default().wanted(wanted.clone().collect()))?;
        let names =
            ["value".into()].into_iter().chain(wanted.map(|index| format!("d_{}", op.args()[index].name())));
        for (output, (name, result)) in names.zip(results).enumerate() {
            let budget = if output == 0 { context.budget.value } else { context.budget.gradient };
            let measure = measure(record, &self.types.join(" "), &name, budget);
            for (Point { counts, parameters, truths }, actual) in points().zip(result) {
                let [value, sensitivity] = truths[output];
                let error = Truth { value, remainder: 0.0, sensitivity }.error(actual, dtype);
                measure.observe(error, value, actual, || format!("{counts:?} and {parameters:?}"));
            }
        }
        Ok(())
    }
}

/// `limit` and the next count round to the same float, yet only one order of them passes.
fn order<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    [dtype, integer]: [DType; 2],
    limit: i128,
) -> std::result::Result<(), Stop> {
    let past = limit + 1;
    for (op, counts, words) in [
        ("binomial_lpmf", [[1, past], [2, limit]], format!("y[1] is {past}, but must be at most n")),
        ("binomial_lpmf", [[1, past], [2, limit - 1]], format!("y[1] is {past}, but must be at most n")),
        (
            "bernoulli_linterval",
            [[-1, past], [0, limit]],
            format!("upper[1] is {limit}, but must be at least lower"),
        ),
    ] {
        let [first, second] = counts.map(|counts| whole(integer, counts.into_iter()));
        let args = [first?, second?, vector(dtype, [0.5].into_iter())?];
        let error = match run(backend, named(op), &args, Options::default()) {
            Err(error) if !error.is_domain() => return Err(error.into()),
            result => result.err().map(|error| error.to_string()),
        };
        ensure!(
            error == Some(format!("{op}: {words}")),
            "{op} of {counts:?} gives {error:?}, not \"{words}\""
        );
    }
    Ok(())
}
