//! What every distribution can do.

use std::{fmt, marker::PhantomData};

use burn::tensor::Tensor;
use ogive_core::Result;

use super::model::{Model, Propto, Sum};
use crate::OrPanic;
use crate::argument::{Operand, input};

/// A distribution of the family `F`, whose tensors have rank `D`.
///
/// Results are differentiable in every float tensor but a count, and gradients are computed only for those that
/// are tracked. Cloning copies no tensor's memory.
///
/// # Errors and panics
/// [`log_prob`](Self::log_prob) and its kin wait for a GPU only on its first use, for its self-test. They give NaN
/// where a value is outside its domain, and panic on shapes that do not broadcast, a bad dimension, mixed float
/// types or devices, and a type that the device lacks. Each has a `try_` form that returns all of these as an
/// [`Error`](crate::Error), and waits for the device to learn whether every value was in its domain.
///
/// # Plain numbers
/// Those methods need a tensor among the arguments, to give the device. For plain numbers alone there are
/// [`log_prob_scalar`](Self::log_prob_scalar) and its kin, which give an `f64`.
///
/// ```
/// let critical = ogive::dist::StudentT::new(10.0, 0.0, 1.0).inverse_cdf_scalar(0.975);
/// assert!((critical - 2.228138851986274).abs() < 1e-14);
/// ```
pub struct Distribution<F, const D: usize> {
    pub(super) model: Model,
    family: PhantomData<fn() -> F>,
}

impl<F, const D: usize> Distribution<F, D> {
    pub(super) fn from_model(model: Model) -> Self {
        Self { model, family: PhantomData }
    }

    /// Multiplies each term by its weight. A weight of 0 removes its term, whatever the other arguments hold there.
    ///
    /// Weights that are given in several calls multiply.
    #[must_use]
    pub fn weights(mut self, weights: impl Operand<D>) -> Self {
        self.model.weights.push(input(weights));
        self
    }

    /// Allows dropping terms that depend only on counts, and on a GLM's design and offset.
    ///
    /// Every term in a real-valued `y` is kept, as a prior needs. [`propto_in`](Self::propto_in) can drop those too.
    /// No term of a cdf is ever dropped.
    #[must_use]
    #[doc(alias("lupdf", "lupmf"))]
    pub fn propto(mut self) -> Self {
        self.model.propto = Propto::Unknowns;
        self
    }

    /// Allows dropping terms that are constant in the named arguments, such as `["alpha", "beta"]`.
    ///
    /// The gradients in other arguments are then those of the terms that remain.
    #[must_use]
    pub fn propto_in(mut self, parameters: &[&str]) -> Self {
        self.model.propto = Propto::Named(parameters.iter().map(|&name| name.to_owned()).collect());
        self
    }

    /// The log density or log mass at each `y`.
    #[track_caller]
    #[doc(alias("logpdf", "logpmf", "lpdf", "lpmf"))]
    pub fn log_prob(&self, y: impl Operand<D>) -> Tensor<D> {
        self.at(y, Sum::None, false).or_panic()
    }

    /// The sum of [`log_prob`](Self::log_prob), made in one pass with its gradients. For f16 and bf16 it is f32.
    #[track_caller]
    pub fn log_likelihood(&self, y: impl Operand<D>) -> Tensor<1> {
        self.at(y, Sum::Total, false).or_panic()
    }

    /// The sums of [`log_prob`](Self::log_prob) over `dims`, which stay at size 1. No `dims` means all.
    #[track_caller]
    pub fn log_likelihood_dims(&self, y: impl Operand<D>, dims: &[isize]) -> Tensor<D> {
        self.at(y, Sum::Dims(dims.to_vec()), false).or_panic()
    }

    /// [`log_prob`](Self::log_prob), or the error.
    pub fn try_log_prob(&self, y: impl Operand<D>) -> Result<Tensor<D>> {
        self.at(y, Sum::None, true)
    }

    /// [`log_likelihood`](Self::log_likelihood), or the error.
    pub fn try_log_likelihood(&self, y: impl Operand<D>) -> Result<Tensor<1>> {
        self.at(y, Sum::Total, true)
    }

    /// [`log_likelihood_dims`](Self::log_likelihood_dims), or the error.
    pub fn try_log_likelihood_dims(&self, y: impl Operand<D>, dims: &[isize]) -> Result<Tensor<D>> {
        self.at(y, Sum::Dims(dims.to_vec()), true)
    }

    fn at<const R: usize>(&self, y: impl Operand<D>, sum: Sum, checked: bool) -> Result<Tensor<R>> {
        self.model
            .evaluate(self.model.op, vec![input(y)], sum, checked, "log_prob_scalar")
            .map(Tensor::from_bridge)
    }
}

impl<F, const D: usize> Clone for Distribution<F, D> {
    fn clone(&self) -> Self {
        Self::from_model(self.model.clone())
    }
}

impl<F, const D: usize> fmt::Debug for Distribution<F, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.model.fmt(f)
    }
}
