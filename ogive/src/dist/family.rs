//! Makes a distribution or a regression from any density.

use ogive_core::Op;
use ogive_core::op::{Density, Glm};

use super::Distribution;
use super::model::Model;
use crate::argument::{Operand, Operands, input};
use crate::fit;

/// Makes a [`Distribution`] from any [`Density`], such as one of your own.
pub trait Family<const N: usize>: Density<N> + Sized {
    /// The distribution with this tuple of parameters, in the order of [`Density::ARGS`].
    fn with<const D: usize, P: Operands<D>>(parameters: P) -> Distribution<Self, D> {
        const { assert!(P::COUNT + 1 == N, "the density has another number of parameters") };
        Distribution::from_model(Model::new(Op::density::<Self, N>(), parameters.inputs()))
    }

    /// The [`Regression`] whose predictor is `alpha + x beta`, with a tuple of the density's other parameters.
    fn glm<const D: usize, const X: usize, P: Operands<D>>(
        x: impl Operand<X>,
        alpha: impl Operand<D>,
        beta: impl Operand<D>,
        others: P,
    ) -> Distribution<Regression, D>
    where
        Self: Glm<N>,
    {
        const { assert!(P::COUNT + 2 == N, "the density has another number of parameters") };
        const {
            assert!(X == if D == 1 { 2 } else { D }, "x must have rank 2 for a vector beta, else beta's rank")
        };
        let (mut parameters, place) = (others.inputs(), Self::PREDICTOR - 1);
        parameters.splice(place..place, [input(x), input(alpha), input(beta)]);
        Distribution::from_model(Model::new(Op::glm::<Self, N>(), parameters))
    }

    /// That regression, to be [fitted](crate::fit).
    fn model() -> fit::Model
    where
        Self: Glm<N>,
    {
        fit::Model::of::<Self, N>()
    }

    /// The distribution that a `fit` of this family's [`model`](Self::model) gives to each of some `rows`.
    fn fitted(fit: &fit::Fit, rows: &fit::Data) -> crate::Result<Distribution<Self, 1>>
    where
        Self: Glm<N>,
    {
        super::fitted::distribution(fit, rows)
    }
}

impl<F: Density<N>, const N: usize> Family<N> for F {}

/// The family of a [`Distribution`] with the linear predictor `alpha + x beta + offset`: a GLM.
///
/// | Rank | `x` | `beta` | The outcome, `alpha` and the rest |
/// |---|---|---|---|
/// | 1 | `[N, K]` | `[K]` | `[N]`, `[1]` or a number |
/// | 2 or more | `[.., N, K]` | `[.., K, G]` | Broadcast with `[.., N, G]`: G responses on one design |
///
/// With one response, the value and the gradients take one pass over `x`.
#[derive(Clone, Copy, Debug)]
pub enum Regression {}

impl<const D: usize> Distribution<Regression, D> {
    /// Adds a known term to the linear predictor, such as the logarithm of an exposure. Those of several calls add up.
    #[must_use]
    pub fn offset(mut self, offset: impl Operand<D>) -> Self {
        self.model.offsets.push(input(offset));
        self
    }
}
