//! Evaluates reductions, sorts and quantiles.

use anyhow::{Result, bail, ensure};
use ogive_core::stats::{Kind, Statistic};
use ogive_core::{Array, Backend, DType, Element, Layout, Memory, Typed, View, with_element};

use super::{Args, Inputs, Results, Timer};
use crate::backends::Opened;

pub fn arguments(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Quantile | Kind::Percentile => &["x", "q"],
        Kind::TopK => &["x", "k"],
        _ => &["x"],
    }
}

pub fn takes_weights(kind: Kind) -> bool {
    matches!(kind, Kind::Mean | Kind::Var | Kind::Std | Kind::Median | Kind::Quantile | Kind::Percentile)
}

pub fn run(kind: Kind, args: &Args, timer: &mut Timer) -> Result<Results> {
    args.allow(match kind {
        Kind::Median | Kind::Quantile | Kind::Percentile => &["axes", "keepdims", "method", "skip-nan"],
        Kind::Var | Kind::Std => &["axes", "keepdims", "ddof", "skip-nan"],
        Kind::Sort | Kind::ArgSort | Kind::TopK => &["axes", "descending"],
        Kind::RankData => &["axes", "ties", "skip-nan"],
        _ if kind.keeps_axis() => &["axes", "skip-nan"],
        _ => &["axes", "keepdims", "skip-nan"],
    })?;
    let required = arguments(kind);
    let names = [required, if takes_weights(kind) { &["weights"] } else { &[] }].concat();
    let inputs = args.read(&names, |index| index < required.len())?;
    let weights = inputs.get("weights");
    let wanted: Vec<_> = match &args.wrt {
        Some(names) => names.iter().map(String::as_str).collect(),
        None => Vec::from_iter(args.grad.then_some("x")),
    };
    let real: &[_] = if weights.is_some() { &["x", "weights"] } else { &["x"] };
    if let Some(name) = wanted.iter().find(|name| !real.contains(name)) {
        bail!("{}: there is no gradient in {name}, only in {}", kind.name(), real.join(" and "));
    }
    let (statistic, x) = (statistic(kind, args, &inputs)?, inputs.get("x").expect("x is required"));
    // As in NumPy, a running sum with no axis runs through all the elements.
    let flat = kind == Kind::CumSum && args.axes.is_none();
    let copy = (flat && !x.layout().is_contiguous()).then(|| x.to_array()).transpose()?;
    let (x, shape) = (copy.as_ref().map_or(x.clone(), Array::view), x.shape().to_vec());
    let x = if flat { x.with(|layout| Layout::new(&[layout.len()], &[1], layout.offset())) } else { x };
    let arrays = match args.place.open()? {
        Opened::Cpu(cpu) => compute(&statistic, &cpu, &x, weights, &wanted, timer)?,
        Opened::Gpu(gpu) => {
            let usable = |wide, narrow| if gpu.supports(wide) { wide } else { narrow };
            let statistic = statistic
                .index_type(usable(DType::I64, DType::I32))
                .float_type(usable(DType::F64, DType::F32));
            let (x, weights) = (gpu.upload(&x)?, weights.map(|weights| gpu.upload(&weights)).transpose()?);
            let arrays =
                compute(&statistic, &gpu, &x.view(), weights.as_ref().map(Array::view), &wanted, timer)?;
            arrays
                .into_iter()
                .map(|(name, array)| Ok((name, gpu.download(&array.view())?)))
                .collect::<Result<_>>()?
        }
    };
    let shaped = |name: &str, array: Array| if name == "d_x" { array.reshaped(&shape) } else { array };
    Ok(arrays.into_iter().map(|(name, array)| (name.to_owned(), shaped(name, array))).collect())
}

fn statistic(kind: Kind, args: &Args, inputs: &Inputs) -> Result<Statistic> {
    let mut statistic = Statistic::new(kind)
        .axes(args.axes.as_deref().unwrap_or_default())
        .keepdims(args.keepdims)
        .ddof(args.ddof.unwrap_or(0))
        .method(args.method.unwrap_or_default())
        .ties(args.ties.unwrap_or_default())
        .skip_nan(args.skip_nan)
        .descending(args.descending || kind == Kind::TopK)
        .with_indices(kind == Kind::TopK);
    if let Some(q) = inputs.get("q") {
        statistic = match q.shape() {
            [] => statistic.q(q.get(0)),
            [_] => statistic.qs(&q.to_f64()),
            shape => bail!("{}: q has shape {shape:?}, but must be a number or a vector", kind.name()),
        };
    }
    if let Some(k) = inputs.get("k") {
        ensure!(k.layout().len() == 1, "topk: k has shape {:?}, but must be one number", k.shape());
        let k = k.get(0);
        ensure!(k >= 0.0 && k.fract() == 0.0, "topk: k is {k}, but must be a whole number of at least 0");
        statistic = statistic.k(k as usize);
    }
    Ok(statistic)
}

fn compute<M: Memory>(
    statistic: &Statistic,
    backend: &dyn Backend<Memory = M>,
    x: &View<'_, M>,
    weights: Option<View<'_, M>>,
    wanted: &[&str],
    timer: &mut Timer,
) -> Result<Vec<(&'static str, Array<M>)>> {
    let plan =
        weights.as_ref().map_or_else(|| statistic.plan(x), |weights| statistic.plan_weighted(x, weights))?;
    let one = (!wanted.is_empty())
        .then(
            || with_element!(plan.dtype, T => backend.upload(&View::scalar(&<T as Element>::from_f64(1.0)))),
        )
        .transpose()?;
    let arrays = timer.run(|| {
        let upstream = one.as_ref().map(|one| one.view().broadcast_to(&plan.shape));
        let arrays = if let Some(weights) = &weights {
            let gradients =
                upstream.map(|upstream| statistic.backward_weighted(backend, x, weights, &upstream));
            let [d_x, d_weights] = gradients.transpose()?.map_or([None, None], |both| both.map(Some));
            [
                ("value", Some(statistic.run_weighted(backend, x, weights)?)),
                ("d_x", d_x.filter(|_| wanted.contains(&"x"))),
                ("d_weights", d_weights.filter(|_| wanted.contains(&"weights"))),
            ]
        } else {
            let outputs = statistic.run(backend, x)?;
            let d_x = upstream.map(|upstream| statistic.backward(backend, x, &upstream)).transpose()?;
            [("value", Some(outputs.value)), ("indices", outputs.indices), ("d_x", d_x)]
        };
        backend.synchronize()?;
        Ok(arrays)
    })?;
    Ok(arrays.into_iter().filter_map(|(name, array)| Some((name, array?))).collect())
}
