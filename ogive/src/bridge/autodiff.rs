//! Puts a result into Burn's autodiff graph, with a function that gives its parents' gradients.

use std::fmt;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::{
    BalancedCheckpointing, CheckpointStrategy, NoCheckpointing,
};
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops};
use burn::backend::{
    Autodiff, AutodiffBackend, Backend, BackendTensor, Dispatch, DispatchAutodiffContext,
    DispatchKindConversion, DispatchTensor, DispatchTensorKind, GradientCheckpointingStrategy,
    TensorMetadata,
};
use ogive_core::{Result, op::MAX_ARGS};

use super::{Site, unwrap, wrap};
use crate::OrPanic;

/// Given the gradient of a result, gives that of each parent, in its shape and type. All are untracked.
struct Pullback(Box<dyn FnOnce(DispatchTensor) -> Result<Vec<DispatchTensor>> + Send>);

/// Whether a backward pass will ask for this tensor's gradient.
pub(crate) fn is_tracked(tensor: &DispatchTensor) -> bool {
    let DispatchTensorKind::Autodiff(inner) = &tensor.kind else { return false };
    match &**inner {
        DispatchTensorKind::Flex(tensor) => tensor.as_autodiff().is_tracked(),
        #[cfg(feature = "_gpu")]
        DispatchTensorKind::Cube(tensor) => tensor.as_autodiff().is_tracked(),
        _ => false,
    }
}

/// The same memory, outside any autodiff context.
pub(crate) fn untracked(tensor: DispatchTensor) -> DispatchTensor {
    match tensor.kind {
        DispatchTensorKind::Autodiff(_) => Dispatch::inner(tensor),
        kind => DispatchTensor { kind, autodiff: DispatchAutodiffContext::Disabled },
    }
}

impl Site {
    /// An untracked result, back in this site's autodiff context as a constant.
    pub fn constant(&self, value: DispatchTensor) -> DispatchTensor {
        let lift = self.autodiff != DispatchAutodiffContext::Disabled && value.dtype().is_float();
        let value = if lift { Dispatch::from_inner(value) } else { value };
        DispatchTensor { kind: value.kind, autodiff: self.autodiff }
    }

    /// An untracked float result as the child of tracked `parents`, whose gradients `pullback` makes from its own.
    pub fn child(
        &self,
        value: DispatchTensor,
        parents: Vec<DispatchTensor>,
        pullback: impl FnOnce(DispatchTensor) -> Result<Vec<DispatchTensor>> + Send + 'static,
    ) -> Result<DispatchTensor> {
        let (DispatchAutodiffContext::Enabled(strategy), false) = (self.autodiff, parents.is_empty()) else {
            return Ok(self.constant(value));
        };
        let pullback = Pullback(Box::new(pullback));
        with_backend!(self, B => match strategy {
            GradientCheckpointingStrategy::Disabled => record::<B, NoCheckpointing>(value, parents, pullback),
            GradientCheckpointingStrategy::Balanced => record::<B, BalancedCheckpointing>(value, parents, pullback),
        })
    }
}

fn record<B: Backend, C: CheckpointStrategy>(
    value: DispatchTensor,
    parents: Vec<DispatchTensor>,
    pullback: Pullback,
) -> Result<DispatchTensor>
where
    DispatchTensor: DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B, C>>,
{
    let value = unwrap::<B>(value)?.float();
    let parent = |tensor| Ok(unwrap::<Autodiff<B, C>>(tensor)?.float());
    let parents = parents.into_iter().map(parent).collect::<Result<Vec<_>>>()?;
    // A step has a fixed number of parents, so a constant fills the spare places.
    let spare = Autodiff::<B, C>::from_inner(value.clone());
    let nodes = std::array::from_fn(|index| parents.get(index).unwrap_or(&spare).node());
    let child = Backward::<B, MAX_ARGS>::prepare::<C>(pullback, nodes).compute_bound().stateless(value);
    Ok(wrap::<Autodiff<B, C>>(BackendTensor::Float(child)))
}

impl<B: Backend> Backward<B, MAX_ARGS> for Pullback
where
    DispatchTensor: DispatchKindConversion<B>,
{
    type State = ();

    fn backward(self, ops: Ops<(), MAX_ARGS>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let upstream = wrap::<B>(BackendTensor::Float(gradients.consume::<B>(&ops.node)));
        for (parent, gradient) in ops.parents.iter().flatten().zip(self.0(upstream).or_panic()) {
            gradients.register::<B>(parent.id, unwrap::<B>(gradient).or_panic().float());
        }
    }
}

impl fmt::Debug for Pullback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Pullback")
    }
}
