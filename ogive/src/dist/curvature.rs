//! Second derivatives of a distribution's log probabilities.

use burn::tensor::Tensor;
use ogive_core::{Array, Backend, Memory, Op, Result, Typed, View};

use super::{CategoricalLogit, Distribution, Regression};
use crate::argument::{Operand, input};
use crate::{OrPanic, call};

/// # Second derivatives
/// Burn's autodiff is of first order, so these are results of their own, and no gradient flows back through them.
/// They need no tracked tensor. Arguments go by the names in the family's `new` or `glm`, and the outcome is `"y"`.
///
/// A left- or right-censored distribution gives those of its log cdf or log survival function. Interval censoring has
/// none. Besides the usual causes, it is an error to name an argument that is unknown, is a count, or was named before.
impl<F, const D: usize> Distribution<F, D> {
    /// The second derivatives of each [`log_prob`](Self::log_prob) in the named arguments, as a symmetric matrix of
    /// tensors of its shape. A GLM, a vector outcome and cut points have only the [product](Self::hessian_vector).
    #[track_caller]
    pub fn hessian<const K: usize>(&self, y: impl Operand<D>, names: [&str; K]) -> [[Tensor<D>; K]; K] {
        self.hessian_at(y, names, false).or_panic()
    }

    /// The Hessian of [`log_likelihood`](Self::log_likelihood) in the named arguments, times a vector.
    ///
    /// That vector is given as a tangent for each of them, of the argument's shape. Leading dimensions of size 1 bring
    /// the tangents to one rank, so a plain number takes one element. The result has the same order and shapes.
    #[track_caller]
    #[doc(alias = "hvp")]
    pub fn hessian_vector<const R: usize, const K: usize>(
        &self,
        y: impl Operand<D>,
        tangents: [(&str, &Tensor<R>); K],
    ) -> [Tensor<R>; K] {
        self.hessian_vector_at(y, tangents, false).or_panic()
    }

    /// [`hessian`](Self::hessian), or the error.
    pub fn try_hessian<const K: usize>(
        &self,
        y: impl Operand<D>,
        names: [&str; K],
    ) -> Result<[[Tensor<D>; K]; K]> {
        self.hessian_at(y, names, true)
    }

    /// [`hessian_vector`](Self::hessian_vector), or the error.
    pub fn try_hessian_vector<const R: usize, const K: usize>(
        &self,
        y: impl Operand<D>,
        tangents: [(&str, &Tensor<R>); K],
    ) -> Result<[Tensor<R>; K]> {
        self.hessian_vector_at(y, tangents, true)
    }

    fn hessian_at<const K: usize>(
        &self,
        y: impl Operand<D>,
        names: [&str; K],
        checked: bool,
    ) -> Result<[[Tensor<D>; K]; K]> {
        let (model, op) = (&self.model, self.model.op);
        call::hessian(op, model.arguments(op, vec![input(y)])?, model.options(op, checked)?, names)
    }

    fn hessian_vector_at<const R: usize, const K: usize>(
        &self,
        y: impl Operand<D>,
        tangents: [(&str, &Tensor<R>); K],
        checked: bool,
    ) -> Result<[Tensor<R>; K]> {
        let (model, op) = (&self.model, self.model.op);
        call::hessian_vector(op, model.arguments(op, vec![input(y)])?, model.options(op, checked)?, tangents)
    }

    fn information_at(&self, y: impl Operand<D>, checked: bool) -> Result<Tensor<3>> {
        let (op, args) = (self.model.op, self.model.arguments(self.model.op, vec![input(y)])?);
        Ok(Tensor::from_bridge(call::lend(op, args, Information { op, checked })?.remove(0)))
    }
}

impl<const D: usize> Distribution<Regression, D> {
    /// The observed information at `y`, `[G, P, P]`: minus the Hessian of the log-likelihood of each of G responses.
    ///
    /// The P rows and columns are for `alpha`, `beta`, then each other parameter that has one value for all rows; in an
    /// ordinal regression, for `beta` and then `c`. `x` must be a matrix.
    ///
    /// This waits for the device. A value outside its domain gives NaN.
    #[track_caller]
    pub fn information(&self, y: impl Operand<D>) -> Tensor<3> {
        self.information_at(y, false).or_panic()
    }

    /// [`information`](Self::information), or the error.
    pub fn try_information(&self, y: impl Operand<D>) -> Result<Tensor<3>> {
        self.information_at(y, true)
    }
}

impl CategoricalLogit {
    /// The observed information at `y`, `[1, P, P]`: minus the Hessian of the log-likelihood.
    ///
    /// The P rows and columns are for each class in turn: its `alpha`, then its column of `beta`. The matrix is singular
    /// until one class is left out, as a fit leaves out class 0.
    ///
    /// This waits for the device. A value outside its domain gives NaN.
    #[track_caller]
    pub fn information(&self, y: impl Operand<1>) -> Tensor<3> {
        self.information_at(y, false).or_panic()
    }

    /// [`information`](Self::information), or the error.
    pub fn try_information(&self, y: impl Operand<1>) -> Result<Tensor<3>> {
        self.information_at(y, true)
    }
}

struct Information {
    op: &'static Op,
    checked: bool,
}

impl call::User for Information {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        args: &[Option<View<'_, M>>],
    ) -> Result<Vec<Array<M>>> {
        if self.checked {
            self.op.run(backend, args, None, &ogive_core::op::Options::default().sum(&[]).checked())?;
        }
        let information = self.op.information(backend, args)?;
        let shape = [&[1], information.shape()].concat();
        Ok(vec![information.reshaped(&shape[shape.len() - 3..])])
    }
}
