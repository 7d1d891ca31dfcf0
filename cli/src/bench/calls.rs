//! From a row to its inputs and the call that is timed.

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use ogive_core::density::{BernoulliLogit, Normal};
use ogive_core::fit::{Data, Model};
use ogive_core::op::{ArgSet, Kind, Options};
use ogive_core::sample::{self, Key, Sample};
use ogive_core::stats::Statistic;
use ogive_core::{Array, Backend, DType, ErrorKind, Memory, Program, Typed, View, catalogue, ir};

use super::inputs::Inputs;
use super::measure::{Timing, check, measure};
use super::rows::{Family, Job, Law, Row, STANDARD};

/// Several times the size of a GPU's cache.
const COPY_BYTES: f64 = (256 << 20) as f64;
/// The intercept of the GLMs, and the spread of their predictors about it.
const INTERCEPT: f64 = 1.5;
const SPREAD: f64 = 0.5;

/// Times a large copy. Its output is allocated once, so that the time is the memory's alone.
pub fn copy<M: Memory>(backend: &dyn Backend<Memory = M>, scale: f64, queues: bool) -> Result<Timing> {
    static IDENTITY: LazyLock<Program> = LazyLock::new(|| {
        let body = ir::Block { steps: Vec::new(), results: vec![ir::Operand::Var(0)] };
        Program::from_code("copy", DType::F32, ir::Code { inputs: vec![0], body, vars: 1 })
    });
    let mut len = (COPY_BYTES * scale / size_of::<f32>() as f64).ceil() as usize;
    let source = loop {
        match Inputs::new(backend, DType::F32).reals(STANDARD, &[len]) {
            Err(error) if error.kind() == ErrorKind::TooLarge && len > 1 => len /= 2,
            source => break source?,
        }
    };
    let mut target = [backend.allocate(DType::F32, &[len])?];
    let timing = measure(backend, &[], queues, || {
        backend.map(&IDENTITY, &[source.view()], &mut target)?;
        Ok(Vec::new())
    })?;
    check(backend, &target)?;
    Ok(Timing { bytes: 2 * len * size_of::<f32>(), ..timing })
}

/// Times a row. `queues` says whether the backend's calls return before their work is done.
pub fn time<M: Memory>(
    mut inputs: Inputs<'_, M>,
    row: &Row,
    shape: &[usize],
    queues: bool,
) -> Result<Timing> {
    let backend = inputs.backend;
    match row.job {
        Job::Formula(laws) => {
            let args: Result<Vec<_>, _> = laws.iter().map(|&law| inputs.reals(law, shape)).collect();
            formula(backend, row.op, &args?, queues)
        }
        Job::Counts { eta, by_column } => {
            let eta = inputs.reals(eta, shape)?;
            let phi = inputs.reals(Law::LogUniform(0.1, 100.0), &shape[usize::from(by_column)..])?;
            formula(backend, row.op, &[inputs.counts(&eta, &phi)?, eta, phi], queues)
        }
        Job::Glm(family, extra) => formula(backend, row.op, &glm(&mut inputs, family, shape, extra)?, queues),
        Job::Stat(kind, options) => {
            let index = if backend.supports(DType::I64) { DType::I64 } else { DType::I32 };
            let statistic = options(Statistic::new(kind).index_type(index).float_type(inputs.dtype));
            let x = [inputs.reals(STANDARD, shape)?];
            measure(backend, &x, queues, || {
                let outputs = statistic.run(backend, &x[0].view())?;
                Ok([outputs.value].into_iter().chain(outputs.indices).collect())
            })
        }
        Job::Draw => {
            let key = backend.upload(&Key::new(0).digits()[..].into())?;
            let parameters = [inputs.number(0.0)?, inputs.number(1.0)?];
            let (args, options) = (views(&parameters), sample::Options::default().shape(shape));
            measure(backend, &parameters, queues, || {
                let outputs =
                    Normal::sampler().run_with_digits(backend, &key.view(), &args, None, &options)?;
                Ok(Vec::from_iter(outputs.value))
            })
        }
        Job::Fit => {
            let x = inputs.reals(STANDARD, shape)?;
            let (data, model) = ([inputs.successes(&x)?, x], Model::of::<BernoulliLogit, _>());
            // A fit waits for each of its passes, so there is nothing to queue.
            measure(backend, &data, false, || {
                let fit = model.fit(&Data::new(backend, data[0].view(), data[1].view()))?;
                ensure!(fit.converged(), "the fit did not converge: {}", fit.status());
                Ok(Vec::new())
            })
        }
    }
}

/// Times a function's value, or a likelihood's total with its gradients.
fn formula<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    name: &str,
    args: &[Array<M>],
    queues: bool,
) -> Result<Timing> {
    let op = catalogue::find(name).with_context(|| format!("there is no op {name}"))?;
    let reals: ArgSet = (0..args.len()).filter(|&index| args[index].dtype().is_float()).collect();
    let options = match op.kind() {
        Kind::Function => Options::default(),
        Kind::Density => Options::default().sum(&[]).wanted(reals),
        _ => Options::default().sum(&[]).wanted(op.parameters()),
    };
    let views = views(args);
    measure(backend, args, queues, || {
        let outputs = op.run(backend, &views, None, &options)?;
        Ok([outputs.value].into_iter().chain(outputs.gradients).flatten().collect())
    })
}

/// The arguments of a GLM whose design has this shape, with any `extra` axis of responses or classes.
fn glm<M: Memory>(
    inputs: &mut Inputs<'_, M>,
    family: Family,
    shape: &[usize],
    extra: &[usize],
) -> Result<Vec<Array<M>>> {
    let (rows, columns) = (shape[0], shape[1]);
    let x = inputs.reals(STANDARD, shape)?;
    let coefficients = Law::Normal(0.0, SPREAD / (columns as f64).sqrt());
    let beta = inputs.reals(coefficients, &[&[columns], extra].concat())?;
    Ok(match family {
        Family::NegBinomial => {
            let phi = match extra {
                [] => inputs.number(2.5)?,
                _ => inputs.reals(Law::LogUniform(0.5, 20.0), extra)?,
            };
            // These have the law of the GLM's own predictors, and need no product by x.
            let eta = inputs.reals(Law::Normal(INTERCEPT, SPREAD), &[&[rows], extra].concat())?;
            vec![inputs.counts(&eta, &phi)?, x, inputs.number(INTERCEPT)?, beta, phi]
        }
        Family::Bernoulli => vec![inputs.successes(&x)?, x, inputs.number(INTERCEPT)?, beta],
        Family::Categorical => vec![inputs.classes(rows, extra[0])?, x, inputs.reals(STANDARD, extra)?, beta],
    })
}

fn views<M: Memory>(arrays: &[Array<M>]) -> Vec<Option<View<'_, M>>> {
    arrays.iter().map(|array| Some(array.view())).collect()
}
