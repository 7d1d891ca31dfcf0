//! Batches of symmetric positive definite matrices: Cholesky factors, solves, inverses and log determinants.

use std::borrow::Borrow;

use burn::backend::{DispatchTensor, TensorMetadata};
use burn::tensor::{Tensor, kind::BridgeTensor};
use ogive_core::{Array, Backend, Memory, Result, Typed, View, linalg};

use crate::OrPanic;
use crate::bridge::{Job, Site, from_burn, is_tracked, untracked};

/// The factorisation `A = L L'` of each symmetric positive definite matrix in a tensor of shape `[.., K, K]`.
///
/// It is computed once, on the tensor's device and in its type, f32 or f64. Only the lower triangle of `A` is read.
/// A matrix that is not positive definite, or not finite, gives NaN in each element of its own results and changes
/// no other's.
///
/// Every result is differentiable. The gradient in `A` is symmetric, as that of PyTorch's `cholesky` is, and so it is
/// right for any way of computing a symmetric `A`.
#[doc(alias("solve", "inverse", "logdet", "slogdet", "cho_factor", "cho_solve", "potrf"))]
#[derive(Clone, Debug)]
pub struct Cholesky<const D: usize>(Factored);

impl<const D: usize> Cholesky<D> {
    /// Factors a tensor, or a reference to one, without waiting for a GPU.
    ///
    /// # Panics
    /// If the matrices are not square, or their type or device is not supported.
    #[track_caller]
    pub fn new(a: impl Borrow<Tensor<D>>) -> Self {
        Self(Factored::new(dispatch(a), false).or_panic())
    }

    /// [`new`](Self::new), or the error. It waits for the device, and gives a [domain error](crate::Error::is_domain)
    /// that names the first matrix that is not positive definite and its first bad pivot, counting from 0.
    pub fn try_new(a: impl Borrow<Tensor<D>>) -> Result<Self> {
        Factored::new(dispatch(a), true).map(Self)
    }

    /// `L`, with a positive diagonal and zeros above it.
    #[track_caller]
    pub fn lower(&self) -> Tensor<D> {
        tensor(self.0.compute(Step::Lower, None).or_panic())
    }

    /// The solution of `A X = B`, for `b` of shape `[.., K, N]`. The leading dimensions broadcast.
    ///
    /// # Panics
    /// Where [`try_solve`](Self::try_solve) fails.
    #[track_caller]
    pub fn solve(&self, b: impl Borrow<Tensor<D>>) -> Tensor<D> {
        self.try_solve(b).or_panic()
    }

    /// Fails if the shape of `b` does not fit, or if its type or device is not that of `A`.
    pub fn try_solve(&self, b: impl Borrow<Tensor<D>>) -> Result<Tensor<D>> {
        self.0.compute(Step::Solve, Some(dispatch(b))).map(tensor)
    }

    /// The inverse of `A`, which is exactly symmetric.
    #[track_caller]
    pub fn inverse(&self) -> Tensor<D> {
        tensor(self.0.compute(Step::Inverse, None).or_panic())
    }

    /// `ln det A`, of shape `[.., 1, 1]`. It is a sum of logarithms, and so finite where the determinant would overflow.
    #[track_caller]
    pub fn log_det(&self) -> Tensor<D> {
        tensor(self.0.compute(Step::LogDet, None).or_panic())
    }
}

fn dispatch<const D: usize>(tensor: impl Borrow<Tensor<D>>) -> DispatchTensor {
    tensor.borrow().clone().into_bridge().into()
}

fn tensor<const D: usize>(value: DispatchTensor) -> Tensor<D> {
    Tensor::from_bridge(BridgeTensor::float(value))
}

/// A [`Cholesky`] with no type parameter. Each result is a child of `a` itself, so the factor is untracked.
#[derive(Clone, Debug)]
struct Factored {
    a: DispatchTensor,
    factor: DispatchTensor,
}

impl Factored {
    fn new(a: DispatchTensor, checked: bool) -> Result<Self> {
        let factor = site(&a, None)?.launch(&Factor { checked }, vec![untracked(a.clone())])?.remove(0);
        Ok(Self { a, factor })
    }

    fn compute(&self, step: Step, b: Option<DispatchTensor>) -> Result<DispatchTensor> {
        let (site, factor) = (site(&self.a, b.as_ref())?, self.factor.clone());
        let inputs = [factor.clone()].into_iter().chain(b.clone().map(untracked)).collect();
        let value = site.launch(&step, inputs)?.remove(0);

        let (a, b) = (Some(self.a.clone()).filter(is_tracked), b.filter(is_tracked));
        let backward =
            Backward { step, wants_a: a.is_some(), b_shape: b.as_ref().map(|b| b.shape().to_vec()) };
        let (backward_site, kept) = (site.clone(), value.clone());
        site.child(value, a.into_iter().chain(b).collect(), move |upstream| {
            backward_site.launch(&backward, vec![factor, kept, upstream])
        })
    }
}

/// It refuses quantized tensors.
fn site(a: &DispatchTensor, b: Option<&DispatchTensor>) -> Result<Site> {
    let named = || [("a", a)].into_iter().chain(b.map(|b| ("b", b)));
    let typed = named().try_for_each(|(_, tensor)| from_burn(tensor.dtype()).map(drop));
    typed.and_then(|()| Site::of(named())).map_err(|error| error.within("cholesky"))
}

/// From `[a]` to the factor.
struct Factor {
    checked: bool,
}

impl Job for Factor {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        let cholesky = linalg::Cholesky::new(backend, &inputs[0])?;
        if self.checked {
            cholesky.check()?;
        }
        Ok(vec![cholesky.into_factor()])
    }
}

/// From `[factor]`, or `[factor, b]` for a solve, to a result.
#[derive(Clone, Copy)]
enum Step {
    Lower,
    Solve,
    Inverse,
    LogDet,
}

impl Job for Step {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        let cholesky = linalg::Cholesky::from_factor(backend, inputs[0].clone());
        Ok(vec![match self {
            Self::Lower => cholesky.lower()?,
            Self::Solve => cholesky.solve(&inputs[1])?,
            Self::Inverse => cholesky.inverse()?,
            Self::LogDet => {
                let value = cholesky.log_det()?;
                let shape = [value.shape(), &[1, 1]].concat();
                value.reshaped(&shape)
            }
        }])
    }
}

/// From `[factor, result, upstream]` to the wanted gradients.
struct Backward {
    step: Step,
    wants_a: bool,
    /// The shape of `b`, if its gradient is wanted.
    b_shape: Option<Vec<usize>>,
}

impl Job for Backward {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        let [factor, result, upstream] = inputs else { unreachable!("the pullback gives three inputs") };
        let cholesky = linalg::Cholesky::from_factor(backend, factor.clone());
        Ok(match self.step {
            Step::Lower => vec![cholesky.lower_gradient(upstream)?],
            Step::LogDet => vec![cholesky.log_det_gradient(upstream)?],
            // The inverse is the solution for a constant `B`.
            Step::Solve | Step::Inverse => {
                let gradients =
                    cholesky.solve_gradients(result, upstream, self.wants_a, self.b_shape.as_deref())?;
                gradients.into_iter().flatten().collect()
            }
        })
    }
}
