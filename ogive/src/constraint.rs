//! Smooth maps from free numbers onto constrained sets, as in Stan, with their log Jacobians and their inverses.
//!
//! All are differentiable, and keep a tensor's rank:
//!
//! | [`Constraint`] | Free numbers | Value | Log Jacobian |
//! |---|---|---|---|
//! | Bounds | `[..]` | `[..]` | `[..]` |
//! | Vectors | `[.., M]` | `[.., K]` | `[.., 1]` |
//! | Matrices | `[.., 1, M]` | `[.., K, K]` | `[.., 1, 1]` |

use std::borrow::Borrow;

use burn::backend::{DispatchTensor, TensorMetadata};
use burn::tensor::{Tensor, kind::BridgeTensor};
pub use ogive_core::constraint::Constraint;
use ogive_core::constraint::Transform;
use ogive_core::{Array, Backend, Error, ErrorKind, Memory, Result, Typed, View};
use ogive_cpu::Cpu;

use crate::OrPanic;
use crate::bridge::{Job, Site, from_burn, is_tracked, untracked};

/// The value of the free numbers `x`, and the log of the absolute Jacobian determinant of that map.
///
/// # Panics
/// Where [`try_constrain`] fails.
#[track_caller]
#[doc(alias("transform_to", "biject_to", "log_abs_det_jacobian"))]
pub fn constrain<const D: usize>(
    constraint: Constraint,
    x: impl Borrow<Tensor<D>>,
) -> (Tensor<D>, Tensor<D>) {
    try_constrain(constraint, x).or_panic()
}

/// Fails if the bounds are not finite and in order, or if no value has as many free numbers as `x`.
pub fn try_constrain<const D: usize>(
    constraint: Constraint,
    x: impl Borrow<Tensor<D>>,
) -> Result<(Tensor<D>, Tensor<D>)> {
    let apply = |transform| Call { constraint, transform, checked: false }.on_tensor(x.borrow());
    Ok((apply(Transform::Constrain)?, apply(Transform::LogJacobian)?))
}

/// The free numbers of `y`, without waiting for a GPU. Those of a value that is not strictly inside the set are NaN.
///
/// # Panics
/// If the bounds or the shape are wrong.
#[track_caller]
pub fn unconstrain<const D: usize>(constraint: Constraint, y: impl Borrow<Tensor<D>>) -> Tensor<D> {
    Call { constraint, transform: Transform::Unconstrain, checked: false }.on_tensor(y.borrow()).or_panic()
}

/// [`unconstrain`], or the error. It waits for the device, and gives a [domain error](Error::is_domain) that names the
/// first value outside the set.
pub fn try_unconstrain<const D: usize>(
    constraint: Constraint,
    y: impl Borrow<Tensor<D>>,
) -> Result<Tensor<D>> {
    Call { constraint, transform: Transform::Unconstrain, checked: true }.on_tensor(y.borrow())
}

/// [`try_constrain`] for bounds and a plain number.
pub fn constrain_scalar(constraint: Constraint, x: f64) -> Result<(f64, f64)> {
    let apply =
        |transform| constraint.apply(transform, &Cpu::serial(), &View::scalar(&x)).map(|y| y.values()[0]);
    Ok((apply(Transform::Constrain)?, apply(Transform::LogJacobian)?))
}

/// [`try_unconstrain`] for bounds and a plain number.
pub fn unconstrain_scalar(constraint: Constraint, y: f64) -> Result<f64> {
    Ok(constraint.checked_unconstrain(&Cpu::serial(), &View::scalar(&y))?.values()[0])
}

/// From `[input]` to the result, or from `[input, upstream]` to the gradient.
#[derive(Clone, Copy)]
struct Call {
    constraint: Constraint,
    transform: Transform,
    checked: bool,
}

impl Call {
    fn on_tensor<const D: usize>(self, input: &Tensor<D>) -> Result<Tensor<D>> {
        let value = self.launch(input.clone().into_bridge().into())?;
        Ok(Tensor::from_bridge(BridgeTensor::float(value)))
    }

    fn launch(self, input: DispatchTensor) -> Result<DispatchTensor> {
        let site = self.site(&input).map_err(|error| error.within(self.constraint.name()))?;
        let plain = untracked(input.clone());
        let value = site.launch(&self, vec![plain.clone()])?.remove(0);
        let (parents, backward_site) = (Vec::from_iter(Some(input).filter(is_tracked)), site.clone());
        site.child(value, parents, move |upstream| backward_site.launch(&self, vec![plain, upstream]))
    }

    /// It refuses quantized tensors, and free numbers of matrices without their spare dimension.
    fn site(self, input: &DispatchTensor) -> Result<Site> {
        from_burn(input.dtype())?;
        let shape = input.shape().to_vec();
        if self.takes_spare_axis() && !matches!(shape[..], [.., 1, _]) {
            return Err(Error::new(
                ErrorKind::Shape,
                format!("x has shape {shape:?}, but must be [.., 1, M]"),
            ));
        }
        Site::of([("the input", input)])
    }

    fn takes_spare_axis(self) -> bool {
        self.constraint.axes() == 2 && self.transform != Transform::Unconstrain
    }
}

impl Job for Call {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        let Self { constraint, transform, checked } = *self;
        let (rank, axes) = (inputs[0].shape().len(), constraint.axes());
        let batch = rank.saturating_sub(axes);
        // The axes of one value that an array lacks on slices. In Burn they follow the batch, at size 1.
        let spare = match transform {
            Transform::LogJacobian => axes,
            Transform::Unconstrain => axes.saturating_sub(1),
            _ => 0,
        };
        let without = |view: &View<'_, M>, spare: usize| {
            view.layout().with_axes(&Vec::from_iter((0..batch).chain(batch + spare..rank)))
        };
        let input = inputs[0].with(|_| without(&inputs[0], self.takes_spare_axis().into()));
        if let [own, upstream] = inputs {
            let upstream = upstream.with(|_| without(upstream, spare));
            return Ok(vec![
                constraint.gradient(transform, backend, &input, &upstream)?.reshaped(own.shape()),
            ]);
        }
        let value = if checked {
            constraint.checked_unconstrain(backend, &input)
        } else {
            constraint.apply(transform, backend, &input)
        }?;
        let shape = [&value.shape()[..batch], &vec![1; spare], &value.shape()[batch..]].concat();
        Ok(vec![value.reshaped(&shape)])
    }
}
