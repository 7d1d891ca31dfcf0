//! One pass of an op, as a job for any backend.

use burn::backend::{DispatchTensor, TensorMetadata};
use ogive_core::op::{Options, Plan};
use ogive_core::{Array, Backend, DType, Dims, Memory, Op, Result, View};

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
}

impl Job for Run {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        let upload = |slot: &Slot| match *slot {
            Slot::Number(x) if self.numbers == DType::F64 => backend.upload(&View::scalar(&x)).map(Some),
            Slot::Number(x) => backend.upload(&View::scalar(&(x as f32))).map(Some),
            _ => Ok(None),
        };
        let numbers = self.slots.iter().map(upload).collect::<Result<Vec<_>>>()?;
        let mut inputs = inputs.iter();
        let args = self.slots.iter().zip(&numbers).map(|(slot, number)| match slot {
            Slot::Tensor => inputs.next().cloned(),
            _ => number.as_ref().map(Array::view),
        });
        let args: Vec<_> = args.collect();
        let outputs = self.op.run(backend, &args, inputs.next(), &self.options)?;
        Ok(outputs.value.into_iter().chain(outputs.gradients.into_iter().flatten()).collect())
    }
}
