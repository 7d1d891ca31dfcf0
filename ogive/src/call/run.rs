//! One pass of an op, as a job for any backend.

use burn::backend::{DispatchTensor, TensorMetadata};
use ogive_core::op::{Arg, Options, Plan};
use ogive_core::{Array, Backend, DType, Dims, Element, Memory, Op, Result, Typed, View, with_element};

use crate::bridge::{Job, from_burn};

/// Where an argument comes from.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Absent,
    Number(f64),
    /// The next of the job's inputs.
    Tensor,
}

/// The inputs are the tensor arguments, then any upstream gradient. The outputs are the value, unless it is
/// skipped, then the wanted gradients.
pub(super) struct Run {
    pub op: &'static Op,
    pub slots: Vec<Slot>,
    /// The type that plain numbers are rounded to: f32 or f64.
    pub numbers: DType,
    pub options: Options,
}

impl Run {
    pub fn plan(&self, inputs: &[DispatchTensor]) -> Result<Plan> {
        let types =
            inputs.iter().map(|tensor| Ok((from_burn(tensor.dtype())?, Dims::from(&tensor.shape()[..]))));
        let mut types = types.collect::<Result<Vec<_>>>()?.into_iter();
        let arg = |slot: &Slot| match slot {
            Slot::Absent => None,
            Slot::Number(_) => Some((self.numbers, Dims::new())),
            Slot::Tensor => types.next(),
        };
        self.op.plan(&self.slots.iter().map(arg).collect::<Vec<_>>(), &self.options)
    }

    /// For each argument that is a plain number, an array on the device.
    pub fn upload_numbers<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Option<Array<M>>>> {
        let upload = |(index, slot): (usize, &Slot)| {
            let Slot::Number(x) = *slot else { return Ok(None) };
            let integer = self.integer_types(index, x, inputs).find(|&dtype| backend.supports(dtype));
            with_element!(integer.unwrap_or(self.numbers), T => {
                backend.upload(&View::scalar(&<T as Element>::from_f64(x))).map(Some)
            })
        };
        self.slots.iter().enumerate().map(upload).collect()
    }

    /// The op's arguments, and the inputs that follow them.
    pub fn arguments<'a, M: Memory>(
        &self,
        numbers: &'a [Option<Array<M>>],
        inputs: &'a [View<'a, M>],
    ) -> (Vec<Option<View<'a, M>>>, &'a [View<'a, M>]) {
        let mut inputs = inputs.iter();
        let args = self.slots.iter().zip(numbers).map(|(slot, number)| match slot {
            Slot::Tensor => inputs.next().cloned(),
            _ => number.as_ref().map(Array::view),
        });
        (args.collect(), inputs.as_slice())
    }

    /// The integer types that hold `x`, if the argument at `index` is a count that f32 would round, and another
    /// argument keeps the call in f32.
    fn integer_types<M: Memory>(
        &self,
        index: usize,
        x: f64,
        inputs: &[View<'_, M>],
    ) -> impl Iterator<Item = DType> {
        let (mut tensors, args) = (inputs.iter(), self.op.args());
        let has_float = self.slots.iter().zip(args).any(|(slot, arg)| match slot {
            Slot::Tensor => tensors.next().is_some_and(|tensor| tensor.dtype().is_float()),
            Slot::Number(_) => !arg.is_discrete(),
            Slot::Absent => false,
        });
        let is_rounded = self.numbers == DType::F32 && f64::from(x as f32) != x;
        let is_count = args.get(index).is_some_and(Arg::is_discrete) && has_float && is_rounded;
        let integers = [(DType::U32, f64::from(x as u32)), (DType::I64, x as i64 as f64)].into_iter();
        integers.filter(move |&(_, held)| is_count && held == x).map(|(dtype, _)| dtype)
    }
}

impl Job for Run {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        let numbers = self.upload_numbers(backend, inputs)?;
        let (args, upstream) = self.arguments(&numbers, inputs);
        let outputs = self.op.run(backend, &args, upstream.first(), &self.options)?;
        Ok(outputs.value.into_iter().chain(outputs.gradients.into_iter().flatten()).collect())
    }
}
