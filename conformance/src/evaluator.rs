//! Ops on host arrays, however they are computed.

use ogive_core::op::Options;
use ogive_core::{Array, Backend, Memory, Op, Result, View};

/// Anything that can run an op on host arrays: a [`Backend`], or a layer above one, such as Burn's tensors.
pub trait Evaluator {
    /// As [`Op::run`] with no upstream gradient. An `Unsupported` error makes a check count as skipped.
    fn evaluate(&self, op: &'static Op, args: &[Option<View<'_>>], options: &Options) -> Result<Evaluated>;
}

/// The results of an op, on the host.
#[derive(Debug)]
pub struct Evaluated {
    /// The value, unless it was skipped.
    pub value: Option<Array>,
    /// For each of the op's arguments, its gradient if that was wanted.
    pub gradients: Vec<Option<Array>>,
}

impl<M: Memory> Evaluator for &dyn Backend<Memory = M> {
    fn evaluate(&self, op: &'static Op, args: &[Option<View<'_>>], options: &Options) -> Result<Evaluated> {
        let upload = |arg: &Option<View<'_>>| arg.as_ref().map(|arg| self.upload(arg)).transpose();
        let arrays = args.iter().map(upload).collect::<Result<Vec<_>>>()?;
        let views: Vec<_> = arrays.iter().map(|array| array.as_ref().map(Array::view)).collect();
        let outputs = op.run(*self, &views, None, options)?;
        let download =
            |array: &Option<Array<M>>| array.as_ref().map(|a| self.download(&a.view())).transpose();
        let gradients = outputs.gradients.iter().map(download).collect::<Result<_>>()?;
        Ok(Evaluated { value: download(&outputs.value)?, gradients })
    }
}
