//! One call of a [`Sampler`] on tensors and numbers, with its gradients.

use burn::backend::{DispatchTensor, TensorMetadata};
use burn::tensor::kind::BridgeTensor;
use burn::tensor::{DType as BurnType, Device, Distribution, IntDType, Tensor};
use ogive_core::sample::{Key, Options, Sampler, generator::KEY_DIGIT};
use ogive_core::{Array, Backend, DType, Element, Error, ErrorKind, Memory, Result, View, with_element};

use super::{float_type, numeric};
use crate::argument::Input;
use crate::bridge::{Job, Site, cast, from_burn, is_tracked, untracked};

/// The shape of the draws, and where their randomness comes from.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub shape: Vec<usize>,
    pub device: Option<Device>,
    pub key: Option<Key>,
}

impl Request {
    /// The digits of its key, on its device or else on that of the first tensor among `args`.
    pub fn digits(&self, args: &[Input]) -> Result<DispatchTensor> {
        let of_tensor = |arg: &Input| match arg {
            Input::Tensor(tensor) => Some(Device::new(DispatchTensor::from(tensor.clone()).device())),
            Input::Number(_) => None,
        };
        let Some(device) = self.device.clone().or_else(|| args.iter().find_map(of_tensor)) else {
            let message =
                "no parameter is a tensor, so give the device by `Draws::new`, or call `sample_scalar`";
            return Err(Error::new(ErrorKind::Argument, message));
        };
        Ok(key_on(&device, self.key))
    }
}

/// The draws of a key's digits, in a shape. If they are to be `tracked`, the backward pass makes them again from the same key, and so saves nothing.
pub(crate) fn sample(
    sampler: &'static Sampler,
    args: Vec<Input>,
    (key, shape): (DispatchTensor, &[usize]),
    options: Options,
    tracked: bool,
) -> Result<BridgeTensor> {
    let within = |error: Error| error.within(sampler.name());
    let (mut numbers, mut tensors) = (Vec::new(), Vec::new());
    for (index, arg) in args.into_iter().enumerate() {
        numbers.push(match arg {
            Input::Number(number) => Some(number),
            Input::Tensor(tensor) => {
                tensors.push((index, DispatchTensor::from(tensor)));
                None
            }
        });
    }
    let named = || tensors.iter().map(|(index, tensor)| (sampler.args()[*index].name(), tensor));
    let site = Site::of(named().chain([("the device of the draws", &key)])).map_err(within)?;
    let settings = site.settings();
    let float = float_type(named()).map_err(within)?.unwrap_or(settings.float_dtype.into());
    let (float_type, count_type) =
        (from_burn(float)?, if settings.int_dtype == IntDType::I64 { DType::I64 } else { DType::I32 });

    let is_parent = |(_, tensor): &&(usize, _)| tracked && is_tracked(tensor);
    let (wanted, parents): (Vec<_>, _) = tensors.iter().filter(is_parent).cloned().unzip();
    let inputs = [key].into_iter().chain(tensors.into_iter().map(|(_, tensor)| tensor));
    let inputs =
        inputs.map(|tensor| numeric(untracked(tensor), &site).map_err(within)).collect::<Result<Vec<_>>>()?;
    let typed = |options: Options| options.shape(shape).float_type(float_type).count_type(count_type);
    let job = Run { sampler, numbers, precision: float_type.computed_in(), options: typed(options) };
    let value = site.launch(&job, inputs.clone())?.remove(0);
    if sampler.is_discrete() {
        return Ok(BridgeTensor::int(site.constant(value)));
    }
    let job =
        Run { options: typed(Options::default().wanted(wanted.into_iter().collect()).skip_value()), ..job };
    let backward_site = site.clone();
    let pullback = move |upstream| {
        let gradients = backward_site.launch(&job, inputs.into_iter().chain([upstream]).collect())?;
        Ok(gradients.into_iter().map(|gradient| cast(gradient, float)).collect())
    };
    site.child(cast(value, float), parents, pullback).map(BridgeTensor::float)
}

/// The digits of a key. Those from the device's own generator stay there, so nothing waits for them.
fn key_on(device: &Device, key: Option<Key>) -> DispatchTensor {
    let digits = match key {
        Some(key) => Tensor::<1>::from_data(key.digits(), (device, BurnType::F32)),
        None => Tensor::random([4], Distribution::Uniform(0.0, KEY_DIGIT.into()), (device, BurnType::F32)),
    };
    digits.into_bridge().into()
}

/// The inputs are the key, the tensor parameters, then any upstream gradient. The outputs are the draws, unless they
/// are skipped, then the wanted gradients.
struct Run {
    sampler: &'static Sampler,
    /// For each parameter, its value if it is a plain number.
    numbers: Vec<Option<f64>>,
    precision: DType,
    options: Options,
}

impl Job for Run {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        let upload = |(number, arg): (&Option<f64>, &ogive_core::op::Arg)| {
            let Some(x) = *number else { return Ok(None) };
            // As an integer, a number of trials is not rounded.
            let integers = [(DType::U32, f64::from(x as u32)), (DType::I64, x as i64 as f64)];
            let holds =
                |&(dtype, held): &(DType, f64)| arg.is_discrete() && held == x && backend.supports(dtype);
            with_element!(integers.into_iter().find(holds).map_or(self.precision, |(dtype, _)| dtype), T => {
                backend.upload(&View::scalar(&<T as Element>::from_f64(x))).map(Some)
            })
        };
        let numbers = self.numbers.iter().zip(self.sampler.args()).map(upload).collect::<Result<Vec<_>>>()?;
        let mut rest = inputs[1..].iter();
        let args: Vec<_> = numbers
            .iter()
            .map(|number| number.as_ref().map(Array::view).or_else(|| rest.next().cloned()))
            .collect();
        let outputs = self.sampler.run_with_digits(backend, &inputs[0], &args, rest.next(), &self.options)?;
        Ok(outputs.value.into_iter().chain(outputs.gradients.into_iter().flatten()).collect())
    }
}
