//! Evaluates special functions, densities, cdfs and GLMs.

use anyhow::{Result, ensure};
use ogive_core::op::{Arg, ArgRole, ArgSet, Kind, Options, Plan};
use ogive_core::real::Float;
use ogive_core::{Array, Backend, DType, Dims, Memory, Op, Typed, View, resolve_axes};
use ogive_cpu::Cpu;

use super::{Args, Results, Timer};
use crate::backends::{Opened, upload};

type Arrays<'a, M = ogive_core::Host> = [Option<View<'a, M>>];

pub fn run(op: &'static Op, args: &Args, timer: &mut Timer) -> Result<Results> {
    let takes = ["hessian", "hessian-vector", "information", "axes", "keepdims", "pointwise", "propto"];
    args.allow(if op.kind().is_summed() { &takes } else { &takes[..2] })?;
    let names: Vec<_> = op.args().iter().map(|arg| arg.name()).collect();
    let tangents: Vec<_> =
        names.iter().filter(|_| args.hessian_vector).map(|name| format!("tangent_{name}")).collect();
    let all: Vec<_> = names.iter().copied().chain(tangents.iter().map(String::as_str)).collect();
    let inputs = args.read(&all, |index| op.args().get(index).is_some_and(|arg| !arg.is_optional()))?;
    let given: Vec<_> = all.iter().map(|name| inputs.get(name)).collect();
    let (views, tangents) = given.split_at(names.len());
    ensure!(
        !args.hessian_vector || tangents.iter().any(Option::is_some),
        "{}: --hessian-vector needs an array tangent_<arg> in {}",
        args.op,
        args.input.display()
    );
    let options = options(op, args, views)?;
    let plan = op.plan(views, &options)?;

    let mut arrays = match args.place.open()? {
        Opened::Cpu(cpu)
            if args.repeat.is_some()
                && tangents.is_empty()
                && !args.information
                && can_prepare(op, views, &options, &plan) =>
        {
            match plan.dtype {
                DType::F32 => prepared::<f32>(op, &cpu, views, &options, timer)?,
                _ => prepared::<f64>(op, &cpu, views, &options, timer)?,
            }
        }
        Opened::Cpu(cpu) => compute(op, &cpu, &given, &options, args.information, timer)?,
        Opened::Gpu(gpu) => {
            let upload = |view: &Option<View<'_>>| {
                view.as_ref().map(|view| upload(&gpu, view, plan.dtype.computed_in())).transpose()
            };
            let resident = given.iter().map(upload).collect::<ogive_core::Result<Vec<_>>>()?;
            let given: Vec<_> = resident.iter().map(|array| array.as_ref().map(Array::view)).collect();
            compute(op, &gpu, &given, &options, args.information, timer)?
                .iter()
                .map(|array| gpu.download(&array.view()))
                .collect::<Result<_, _>>()?
        }
    }
    .into_iter();

    let summed = options
        .sum
        .as_ref()
        .filter(|_| !args.keepdims)
        .map(|axes| resolve_axes(axes, plan.shape.len()))
        .transpose()?;
    let kept =
        (0..plan.shape.len()).filter(|axis| !summed.as_ref().is_some_and(|summed| summed.contains(axis)));
    let shape: Dims = kept.map(|axis| plan.shape[axis]).collect();
    let value = arrays.next().map(|value| ("value".to_owned(), value.reshaped(&shape)));
    let each =
        |prefix| options.wanted.iter().map(move |index| format!("{prefix}_{}", op.args()[index].name()));
    let second = pairs(&options).map(|(a, b)| format!("d2_{}_{}", names[a], names[b]));
    let derivatives = each("d")
        .chain(second)
        .chain(each("hv").filter(|_| args.hessian_vector))
        .chain(["information".into()]);
    Ok(value.into_iter().chain(derivatives.zip(arrays)).collect())
}

/// The upper triangle of the Hessian, if that is asked for.
fn pairs(options: &Options) -> impl Iterator<Item = (usize, usize)> {
    let wanted = if options.hessian { options.wanted } else { ArgSet::NONE };
    wanted.iter().flat_map(move |a| wanted.iter().filter(move |&b| a <= b).map(move |b| (a, b)))
}

fn options(op: &Op, args: &Args, views: &Arrays<'_>) -> Result<Options> {
    let named = |names: &[String]| {
        names
            .iter()
            .filter(|name| !name.is_empty())
            .map(|name| op.position(name))
            .collect::<Result<ArgSet, _>>()
    };
    let usual = |&index: &usize| {
        let arg = op.args()[index];
        let excluded = matches!(arg.role(), ArgRole::Weights | ArgRole::Design);
        (args.grad || args.hessian || args.hessian_vector)
            && views[index].is_some()
            && !arg.is_discrete()
            && !excluded
    };
    let wanted = args.wrt.as_deref().map_or_else(|| Ok((0..views.len()).filter(usual).collect()), named)?;
    let mut options = Options::default().checked().wanted(wanted);
    options.hessian = args.hessian;
    if op.kind().is_summed() && !args.pointwise {
        options = options.sum(args.axes.as_deref().unwrap_or_default());
    }
    if let Some(names) = &args.propto {
        options = options.propto(if names.is_empty() { op.parameters() } else { named(names)? });
    }
    Ok(options)
}

/// The value, the wanted gradients, any Hessian, any product and any information matrix.
/// Any tangents follow the arguments in `given`.
fn compute<M: Memory>(
    op: &'static Op,
    backend: &dyn Backend<Memory = M>,
    given: &Arrays<'_, M>,
    options: &Options,
    information: bool,
    timer: &mut Timer,
) -> Result<Vec<Array<M>>> {
    let (views, tangents) = given.split_at(op.args().len());
    let (mut outputs, products) = timer.run(|| {
        let outputs = op.run(backend, views, None, options)?;
        let mut products = match tangents {
            [] => Vec::new(),
            _ => op.hessian_vector(backend, views, tangents, None, options)?,
        };
        products.push(information.then(|| op.information(backend, views)).transpose()?);
        backend.synchronize().map(|()| (outputs, products))
    })?;
    let hessian: Vec<_> = pairs(options).map(|(a, b)| outputs.take_hessian(a, b)).collect();
    Ok([outputs.value]
        .into_iter()
        .chain(outputs.gradients)
        .chain(hessian)
        .chain(products)
        .flatten()
        .collect())
}

/// Whether this is the call that a sampler repeats: a GLM's total, with the gradient in all its parameters.
fn can_prepare(op: &Op, views: &Arrays<'_>, options: &Options, plan: &Plan) -> bool {
    let fits = |(arg, view): (&Arg, &Option<View<'_>>)| match (arg.role(), view) {
        (ArgRole::Design, Some(x)) => {
            x.dtype() == plan.dtype && x.shape().len() == 2 && x.shape()[..1] == plan.terms[..]
        }
        (ArgRole::Coefficients, Some(beta)) => beta.shape().len() == 1,
        (_, view) => arg.is_data() || view.as_ref().is_some_and(|view| view.layout().len() == 1),
    };
    let whole = options.sum.is_some() && options.wanted == op.parameters();
    op.kind() == Kind::Glm && whole && op.args().iter().zip(views).all(fits)
}

/// [`compute`] for a GLM that is prepared from its data beforehand.
fn prepared<F: Float>(
    op: &'static Op,
    cpu: &Cpu,
    views: &Arrays<'_>,
    options: &Options,
    timer: &mut Timer,
) -> Result<Vec<Array>> {
    let given = op.args().iter().zip(views).filter_map(|(arg, view)| Some((arg, view.clone()?)));
    let (data, parameters): (Vec<_>, Vec<_>) = given.partition(|(arg, _)| arg.is_data());
    let data: Vec<_> = data.into_iter().map(|(arg, view)| (arg.name(), view)).collect();
    let mut model = cpu.prepare_glm::<F>(op, &data, options)?;
    let point: Vec<_> = parameters.iter().flat_map(|(_, view)| view.to_f64()).map(F::from_f64).collect();
    let (value, gradient) = timer.run(|| {
        let mut gradient = point.clone();
        Ok((model.value_and_grad(&point, &mut gradient)?, gradient))
    })?;
    let mut gradient = gradient.into_iter();
    let gradients = parameters.iter().map(|(_, view)| {
        Array::from_vec(gradient.by_ref().take(view.layout().len()).collect(), view.shape())
    });
    Ok([Array::from_vec(vec![value], &[])].into_iter().chain(gradients).collect::<Result<_, _>>()?)
}
