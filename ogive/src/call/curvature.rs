//! Second derivatives of an op. Burn's graph is of first order, so these are constants in it.

use burn::backend::DispatchTensor;
use burn::tensor::Tensor;
use burn::tensor::kind::BridgeTensor;
use ogive_core::op::Options;
use ogive_core::{Array, Backend, Error, ErrorKind, Layout, Memory, Op, Result, Typed, View};

use super::run::Run;
use super::vector::{arrange_vectors, arranged, reshape};
use super::{Call, float_type};
use crate::argument::Input;
use crate::bridge::{Job, Site, cast, untracked};

/// Each element's second derivatives in the named arguments.
pub(crate) fn hessian<const D: usize, const K: usize>(
    op: &'static Op,
    args: Vec<Option<Input>>,
    options: Options,
    names: [&str; K],
) -> Result<[[Tensor<D>; K]; K]> {
    let entries = derivatives(op, args, options, &names, None)?;
    let row_start = |row: usize| (0..row).map(|above| K - above).sum::<usize>();
    let entry =
        |a: usize, b: usize| Tensor::from_bridge(entries[row_start(a.min(b)) + a.abs_diff(b)].clone());
    Ok(std::array::from_fn(|a| std::array::from_fn(|b| entry(a, b))))
}

/// The Hessian of the total in the named arguments, times their tangents.
pub(crate) fn hessian_vector<const D: usize, const K: usize>(
    op: &'static Op,
    mut args: Vec<Option<Input>>,
    options: Options,
    tangents: [(&str, &Tensor<D>); K],
) -> Result<[Tensor<D>; K]> {
    let takes_vectors = op.row_axes(0) > 0;
    if takes_vectors {
        arrange_vectors(op, &mut args)?;
    }
    let tensor = |&(name, tangent): &(&str, &Tensor<D>)| {
        let tensor = tangent.clone().into_bridge();
        let label = format!("the tangent of {name}");
        Ok(if takes_vectors { arranged(op, op.position(name)?, &label, tensor)? } else { tensor }.into())
    };
    let tensors = tangents.iter().map(tensor).collect::<Result<_>>()?;
    let products = derivatives(op, args, options, &tangents.map(|(name, _)| name), Some(tensors))?;
    let product = |index: usize| reshape(products[index].clone(), tangents[index].1.dims().into());
    Ok(std::array::from_fn(|index| Tensor::from_bridge(product(index))))
}

/// The outputs of [`Curvature`].
fn derivatives(
    op: &'static Op,
    args: Vec<Option<Input>>,
    options: Options,
    names: &[&str],
    tangents: Option<Vec<DispatchTensor>>,
) -> Result<Vec<BridgeTensor>> {
    let positions = names.iter().map(|name| op.position(name)).collect::<Result<Vec<_>>>()?;
    if let Some(index) = (0..names.len()).find(|&index| names[..index].contains(&names[index])) {
        let message = format!("{} is named twice", names[index]);
        return Err(Error::new(ErrorKind::Argument, message).within(op.name()));
    }
    let (is_product, tangents) = (tangents.is_some(), tangents.unwrap_or_default());
    let options = options.wanted(positions.iter().copied().collect()).skip_value();
    let options = if is_product { options } else { options.hessian() };
    let Call { site, run, mut inputs, float, .. } =
        call(op, args, options, names, &tangents).map_err(|error| error.within(op.name()))?;

    inputs.extend(tangents.into_iter().map(untracked));
    let outputs = site.launch(&Curvature { run, positions }, inputs)?;
    Ok(outputs.into_iter().map(|output| BridgeTensor::float(site.constant(cast(output, float)))).collect())
}

/// A call whose tangents are held to the device and the float type of its arguments.
fn call(
    op: &'static Op,
    args: Vec<Option<Input>>,
    options: Options,
    names: &[&str],
    tangents: &[DispatchTensor],
) -> Result<Call> {
    let tensors = op.args().iter().zip(&args).filter_map(|(arg, input)| match input {
        Some(Input::Tensor(tensor)) => Some((arg.name().to_owned(), DispatchTensor::from(tensor.clone()))),
        _ => None,
    });
    let labels = names.iter().map(|name| format!("the tangent of {name}"));
    let all: Vec<_> = tensors.chain(labels.zip(tangents.iter().cloned())).collect();
    let named = || all.iter().map(|(name, tensor)| (name.as_str(), tensor));
    Ok(Call { site: Site::of(named())?, ..Call::new(op, args, options, float_type(named())?)? })
}

/// The inputs are the tensor arguments, then any tangent for each of the `positions`. The outputs are the products,
/// or with [`Options::hessian`] the upper triangle of the Hessian, row by row.
struct Curvature {
    run: Run,
    positions: Vec<usize>,
}

impl Job for Curvature {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        let Self { run: run @ Run { op, options, .. }, positions } = self;
        let numbers = run.upload_numbers(backend, inputs)?;
        let (args, given) = run.arguments(&numbers, inputs);
        if options.hessian {
            let mut outputs = op.run(backend, &args, None, options)?;
            let pairs = (0..positions.len()).flat_map(|a| (a..positions.len()).map(move |b| (a, b)));
            let entry = |(a, b): (usize, usize)| outputs.take_hessian(positions[a], positions[b]);
            return Ok(pairs.map(entry).map(|entry| entry.expect("it was wanted")).collect());
        }
        let mut tangents = vec![None; args.len()];
        for (&position, tangent) in positions.iter().zip(given) {
            // All tangents have one rank, so they may have more axes than their arguments, and do for a plain number.
            let (shape, rank) = (tangent.shape(), args[position].as_ref().map_or(0, |arg| arg.shape().len()));
            let extra = shape[..shape.len().saturating_sub(rank)].iter().take_while(|&&len| len == 1).count();
            let own = |all: &Layout| Layout::new(&shape[extra..], &all.strides()[extra..], all.offset());
            tangents[position] = Some(tangent.with(own));
        }
        let mut products = op.hessian_vector(backend, &args, &tangents, None, options)?;
        let product = |(&position, tangent): (&usize, &View<'_, M>)| {
            products[position].take().expect("it was wanted").reshaped(tangent.shape())
        };
        Ok(positions.iter().zip(given).map(product).collect())
    }
}
