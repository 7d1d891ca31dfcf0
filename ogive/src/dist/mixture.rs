//! Finite mixtures of one family.

use std::{fmt, marker::PhantomData};

use burn::tensor::Tensor;
use burn::tensor::kind::Basic;
use ogive_core::combinator::Mixing;
use ogive_core::op::{Cdf, Density, Property};
use ogive_core::sample::{Continuous, Options, Sample, Sampler};
use ogive_core::{Error, ErrorKind, Op, Result};

use super::model::{Model, Sum};
use super::{Distribution, Draws, Outcome};
use crate::OrPanic;
use crate::argument::{Input, Operand, input};

/// A finite mixture of distributions of the family `F`, which lie along the last dimension.
///
/// The weights and the components' parameters broadcast to `[.., K]`. Outcomes, draws and results are `[.., 1]`. Results
/// are differentiable in every float tensor, and errors are those of a [`Distribution`]. The const parameter `N` of the
/// methods is always inferred.
///
/// ```
/// use ogive::burn::prelude::*;
/// use ogive::dist::{Mixture, Normal};
///
/// let [weights, means] = [[[0.25, 0.75]], [[-3.0, 3.0]]].map(|row| Tensor::<2>::from_floats(row, &Device::flex()));
/// let mixture = Mixture::from_weights(weights, Normal::new(means, 1.0));
/// assert!((mixture.mean().into_scalar::<f32>() - 1.5).abs() < 1e-6);
/// ```
#[doc(alias = "MixtureSameFamily")]
pub struct Mixture<F, const D: usize> {
    /// Its parameters start with the logits or weights.
    model: Model,
    mixing: Mixing,
    family: PhantomData<fn() -> F>,
}

/// Declares a method and its `try_` form.
macro_rules! methods {
    ($(
        $(#[$attribute:meta])*
        $name:ident, $try_name:ident($($point:ident)?) -> $rank:tt, $sum:ident = $Bound:ident::$op:ident($($property:ident)?);
    )*) => {$(
        $(#[$attribute])*
        #[track_caller]
        pub fn $name<const N: usize>(&self $(, $point: impl Operand<D>)?) -> Tensor<$rank>
        where
            F: $Bound<N>,
        {
            self.evaluate(methods!(@op self, $op $($property)?), vec![$(input($point))?], Sum::$sum, false).or_panic()
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), or the error.")]
        pub fn $try_name<const N: usize>(&self $(, $point: impl Operand<D>)?) -> Result<Tensor<$rank>>
        where
            F: $Bound<N>,
        {
            self.evaluate(methods!(@op self, $op $($property)?), vec![$(input($point))?], Sum::$sum, true)
        }
    )*};
    (@op $self:ident, $op:ident) => { Ok($self.mixing.$op::<F, N>()) };
    (@op $self:ident, $op:ident $property:ident) => { $self.mixing.$op::<F, N>(Property::$property) };
}

impl<F, const D: usize> Mixture<F, D> {
    /// The `components` with the softmax of `logits` as their weights. A logit of -inf removes its component.
    pub fn from_logits<const N: usize>(logits: impl Operand<D>, components: Distribution<F, D>) -> Self
    where
        F: Density<N>,
    {
        Self::new(Mixing::Logits, input(logits), components)
    }

    /// The `components` in proportion to `weights`, which need not sum to 1. A weight of 0 removes its component.
    pub fn from_weights<const N: usize>(weights: impl Operand<D>, components: Distribution<F, D>) -> Self
    where
        F: Density<N>,
    {
        Self::new(Mixing::Weights, input(weights), components)
    }

    fn new<const N: usize>(mixing: Mixing, weights: Input, components: Distribution<F, D>) -> Self
    where
        F: Density<N>,
    {
        let mut model = Model::new(mixing.density::<F, N>(), vec![weights]);
        model.parameters.extend(components.model.parameters);
        model.weights = components.model.weights;
        Self { model, mixing, family: PhantomData }
    }

    methods! {
        /// The log density or log mass at each `y`. A component whose support does not hold `y` adds nothing.
        log_prob, try_log_prob(y) -> D, None = Density::density();
        /// The sum of [`log_prob`](Self::log_prob).
        log_likelihood, try_log_likelihood(y) -> 1, Total = Density::density();
        /// `P(Y <= y)`
        cdf, try_cdf(y) -> D, None = Cdf::cdf();
        /// `ln P(Y <= y)`, right even where the cdf underflows.
        log_cdf, try_log_cdf(y) -> D, None = Cdf::lcdf();
        /// `ln P(Y > y)`, right even where the probability underflows.
        log_survival, try_log_survival(y) -> D, None = Cdf::lccdf();
        /// The least `y` with `P(Y <= y) >= p`. A count comes as a float, with a gradient of 0.
        inverse_cdf, try_inverse_cdf(p) -> D, None = Cdf::icdf();
        /// The least `y` with `P(Y > y) <= p`.
        inverse_survival, try_inverse_survival(p) -> D, None = Cdf::iccdf();
        /// The least `y` with `ln P(Y <= y) >= ln_p`.
        inverse_log_cdf, try_inverse_log_cdf(ln_p) -> D, None = Cdf::ilcdf();
        /// The least `y` with `ln P(Y > y) <= ln_p`.
        inverse_log_survival, try_inverse_log_survival(ln_p) -> D, None = Cdf::ilccdf();
        /// The mean, if the family states its own.
        mean, try_mean() -> D, None = Density::property(Mean);
        /// The variance, if the family states its own and its mean.
        variance, try_variance() -> D, None = Density::property(Variance);
    }

    /// Random draws, with no gradient, as [`Distribution::sample`] makes them.
    #[track_caller]
    pub fn sample<const N: usize>(
        &self,
        draws: impl Into<Draws<D>>,
    ) -> Tensor<D, <F::Outcome as Outcome>::Kind>
    where
        F: Density<N> + Sample<N, Outcome: Outcome>,
    {
        self.draw(self.mixing.sampler::<F, N>(), draws.into(), Options::default(), false).or_panic()
    }

    /// The draws of [`sample`](Self::sample), with the gradients of a quantile: in the weights and in every component.
    #[track_caller]
    pub fn rsample<const N: usize>(&self, draws: impl Into<Draws<D>>) -> Tensor<D>
    where
        F: Cdf<N> + Sample<N, Outcome = Continuous>,
    {
        self.draw(self.mixing.pathwise_sampler::<F, N>(), draws.into(), Options::default(), true).or_panic()
    }

    /// [`sample`](Self::sample), or the error.
    pub fn try_sample<const N: usize>(
        &self,
        draws: impl Into<Draws<D>>,
    ) -> Result<Tensor<D, <F::Outcome as Outcome>::Kind>>
    where
        F: Density<N> + Sample<N, Outcome: Outcome>,
    {
        self.draw(self.mixing.sampler::<F, N>(), draws.into(), Options::default().checked(), false)
    }

    /// [`rsample`](Self::rsample), or the error.
    pub fn try_rsample<const N: usize>(&self, draws: impl Into<Draws<D>>) -> Result<Tensor<D>>
    where
        F: Cdf<N> + Sample<N, Outcome = Continuous>,
    {
        self.draw(self.mixing.pathwise_sampler::<F, N>(), draws.into(), Options::default().checked(), true)
    }

    fn evaluate<const R: usize>(
        &self,
        op: Result<&'static Op>,
        points: Vec<Input>,
        sum: Sum,
        checked: bool,
    ) -> Result<Tensor<R>> {
        self.model()?.evaluate(op?, points, sum, checked, "").map(Tensor::from_bridge)
    }

    fn draw<K: Basic>(
        &self,
        sampler: &'static Sampler,
        draws: Draws<D>,
        options: Options,
        tracked: bool,
    ) -> Result<Tensor<D, K>> {
        self.model()?.draw([sampler], draws, options, tracked).map(|[draws]| draws)
    }

    /// Weights of the components' terms could be taken for those of the mixture, and so are not just ignored.
    fn model(&self) -> Result<&Model> {
        if self.model.weights.is_empty() {
            return Ok(&self.model);
        }
        let message =
            "the components must have no `weights` of their own; give those to `Mixture::from_weights`";
        Err(Error::new(ErrorKind::Argument, message).within(self.model.op.name()))
    }
}

impl<F, const D: usize> Clone for Mixture<F, D> {
    fn clone(&self) -> Self {
        Self { model: self.model.clone(), ..*self }
    }
}

impl<F, const D: usize> fmt::Debug for Mixture<F, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.model.fmt(f)
    }
}
