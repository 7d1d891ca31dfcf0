//! One call of an [`Op`] on tensors and numbers, with its gradients.

mod curvature;
mod lend;
mod merge;
mod run;
mod sample;
mod vector;

use burn::backend::ops::{BoolTensorOps, FloatTensorOps};
use burn::backend::{Dispatch, DispatchTensor, TensorMetadata};
use burn::tensor::{DType as BurnType, kind::BridgeTensor};
use ogive_core::op::{ArgSet, Options};
use ogive_core::{Error, ErrorKind, Op, Result};

use crate::argument::Input;
use crate::bridge::{Site, cast, from_burn, is_tracked, untracked};
pub(crate) use curvature::{hessian, hessian_vector};
pub(crate) use lend::{User, lend};
pub(crate) use merge::{Offsets, Weights, merge};
use run::{Run, Slot};
pub(crate) use sample::{Request, sample};
pub(crate) use vector::{arranged_for_draws, evaluate_vectors, reshape, shape_of};

/// Computes `op` in the float type of its tensors. With `flatten`, a total has the shape `[1]`.
pub(crate) fn evaluate(
    op: &'static Op,
    args: Vec<Option<Input>>,
    options: Options,
    flatten: bool,
) -> Result<BridgeTensor> {
    let call = Call::new(op, args, options, None).map_err(|error| error.within(op.name()))?;
    let value = call.evaluate()?;
    Ok(BridgeTensor::float(if flatten { Dispatch::float_reshape(value, [1].into()) } else { value }))
}

struct Call {
    site: Site,
    run: Run,
    /// The tensors among the arguments, untracked.
    inputs: Vec<DispatchTensor>,
    /// The arguments that get a gradient: their positions, and their tensors.
    wanted: ArgSet,
    parents: Vec<DispatchTensor>,
    /// The type of the float tensors, or the device's default.
    float: BurnType,
}

impl Call {
    /// With no float tensor among `args`, it computes in `default`, or else in the device's default type.
    fn new(
        op: &'static Op,
        args: Vec<Option<Input>>,
        options: Options,
        default: Option<BurnType>,
    ) -> Result<Self> {
        let (mut slots, mut tensors) = (Vec::new(), Vec::new());
        for (index, arg) in args.into_iter().enumerate() {
            slots.push(match arg {
                None => Slot::Absent,
                Some(Input::Number(number)) => Slot::Number(number),
                Some(Input::Tensor(tensor)) => {
                    tensors.push((index, DispatchTensor::from(tensor)));
                    Slot::Tensor
                }
            });
        }
        let named = || tensors.iter().map(|(index, tensor)| (op.args()[*index].name(), tensor));
        let site = Site::of(named())?;
        let given_float = float_type(named())?;
        let float = given_float.or(default).unwrap_or_else(|| site.settings().float_dtype.into());
        let numbers = if float == BurnType::F64 { BurnType::F64 } else { BurnType::F32 };

        let tracked = |(index, tensor): &&(usize, _)| is_tracked(tensor) && !op.args()[*index].is_discrete();
        let (wanted, parents): (Vec<_>, _) = tensors.iter().filter(tracked).cloned().unzip();
        let numeric = |(_, tensor)| numeric(untracked(tensor), &site);
        let mut inputs = tensors.into_iter().map(numeric).collect::<Result<Vec<_>>>()?;
        // An op computes integers alone in f64, which the device may lack.
        if given_float.is_none() && !slots.iter().any(|slot| matches!(slot, Slot::Number(_))) {
            let last = inputs.pop().map(|last| cast(last, numbers));
            inputs.extend(last);
        }
        let run = Run { op, slots, numbers: from_burn(numbers)?, options };
        Ok(Self { site, run, inputs, wanted: wanted.into_iter().collect(), parents, float })
    }

    fn evaluate(self) -> Result<DispatchTensor> {
        let Self { site, mut run, inputs, wanted, parents, float } = self;
        let summed = run.options.sum.is_some();
        // Sums of f16 and bf16 would overflow, and stay f32.
        let typed = |value| if summed && float.size() < 4 { value } else { cast(value, float) };
        let narrowed = move |gradients: Vec<_>| gradients.into_iter().map(|g| cast(g, float)).collect();
        let backward_site = site.clone();

        // Only a single number can have its gradients made before the upstream gradient is known.
        if summed && !wanted.is_empty() && run.plan(&inputs)?.shape.iter().all(|&length| length == 1) {
            run.options.wanted = wanted;
            let mut gradients = site.launch(&run, inputs)?;
            let value = typed(gradients.remove(0));
            let pullback = move |upstream| backward_site.scale(gradients, &upstream).map(narrowed);
            return site.child(value, parents, pullback);
        }
        let value = typed(site.launch(&run, inputs.clone())?.remove(0));
        site.child(value, parents, move |upstream| {
            (run.options.wanted, run.options.skip_value, run.options.checked) = (wanted, true, false);
            backward_site.launch(&run, inputs.into_iter().chain([upstream]).collect()).map(narrowed)
        })
    }
}

/// The one type of the float tensors, if there are any.
fn float_type<'a>(tensors: impl Iterator<Item = (&'a str, &'a DispatchTensor)>) -> Result<Option<BurnType>> {
    let mut floats =
        tensors.map(|(name, tensor)| (name, tensor.dtype())).filter(|(_, dtype)| dtype.is_float());
    let Some((first, dtype)) = floats.next() else { return Ok(None) };
    if let Some((name, other)) = floats.find(|&(_, other)| other != dtype) {
        let message =
            format!("{name} is {}, but {first} is {}; cast one of them", other.name(), dtype.name());
        return Err(Error::new(ErrorKind::Argument, message));
    }
    Ok(Some(dtype))
}

/// Turns booleans into 0 and 1, and refuses a quantized tensor.
fn numeric(tensor: DispatchTensor, site: &Site) -> Result<DispatchTensor> {
    if tensor.dtype().is_bool() {
        return Ok(Dispatch::bool_into_int(tensor, site.settings().int_dtype));
    }
    from_burn(tensor.dtype()).map(|_| tensor)
}
