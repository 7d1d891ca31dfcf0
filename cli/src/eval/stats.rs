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

pub fn run(kind: Kind, args: &Args, timer: &mut Timer) -> Result<Results> {
    args.allow(match kind {
        Kind::Median | Kind::Quantile | Kind::Percentile => &["axes", "keepdims", "method", "skip-nan"],
        Kind::Var | Kind::Std => &["axes", "keepdims", "ddof"],
        Kind::Sort | Kind::ArgSort | Kind::TopK => &["axes", "descending"],
        Kind::CumSum => &["axes"],
        _ => &["axes", "keepdims"],
    })?;
    if let Some(name) = args.wrt.iter().flatten().find(|&name| name != "x") {
        bail!("{}: there is no gradient in {name}, only in x", kind.name());
    }
    let inputs = args.read(arguments(kind), |_| true)?;
    let (statistic, x) = (statistic(kind, args, &inputs)?, inputs.get("x").expect("x is required"));
    // As in NumPy, a running sum with no axis runs through all the elements.
    let flat = kind == Kind::CumSum && args.axes.is_none();
    let copy = (flat && !x.layout().is_contiguous()).then(|| x.to_array()).transpose()?;
    let (x, shape) = (copy.as_ref().map_or(x.clone(), Array::view), x.shape().to_vec());
    let x = if flat { x.with(|layout| Layout::new(&[layout.len()], &[1], layout.offset())) } else { x };
    let gradient = args.grad || args.wrt.is_some();
    let arrays = match args.backend.open(args.device)? {
        Opened::Cpu(cpu) => compute(&statistic, &cpu, &x, gradient, timer)?,
        Opened::Gpu(gpu) => {
            let usable = |wide, narrow| if gpu.supports(wide) { wide } else { narrow };
            let statistic = statistic
                .index_type(usable(DType::I64, DType::I32))
                .float_type(usable(DType::F64, DType::F32));
            let arrays = compute(&statistic, &gpu, &gpu.upload(&x)?.view(), gradient, timer)?;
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
    gradient: bool,
    timer: &mut Timer,
) -> Result<Vec<(&'static str, Array<M>)>> {
    let plan = statistic.plan(x)?;
    let one = gradient
        .then(
            || with_element!(plan.dtype, T => backend.upload(&View::scalar(&<T as Element>::from_f64(1.0)))),
        )
        .transpose()?;
    let arrays = timer.run(|| {
        let outputs = statistic.run(backend, x)?;
        let d_x = one
            .as_ref()
            .map(|one| statistic.backward(backend, x, &one.view().broadcast_to(&plan.shape)))
            .transpose()?;
        backend.synchronize()?;
        Ok([("value", Some(outputs.value)), ("indices", outputs.indices), ("d_x", d_x)])
    })?;
    Ok(arrays.into_iter().filter_map(|(name, array)| Some((name, array?))).collect())
}
