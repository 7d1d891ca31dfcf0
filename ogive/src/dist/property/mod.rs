//! What a distribution knows of itself: its mean, variance, mode and entropy, and its divergence from another.

mod classes;
mod vector;

use burn::tensor::Tensor;
use ogive_core::op::{Density, Property};
use ogive_core::{Op, Result};

use super::Distribution;
use super::model::{Model, Sum};
use crate::OrPanic;
use crate::argument::Input;

/// A family that can be asked for its properties: every [`Density`], the Dirichlet, the multivariate normal, the
/// categorical and the multinomials. This trait is sealed.
pub trait Properties<const N: usize>: sealed::Sealed<N> {}

impl<F: sealed::Sealed<N>, const N: usize> Properties<N> for F {}

mod sealed {
    use super::*;

    pub trait Sealed<const N: usize> {
        /// The `parameters` are followed by the other distribution's, for a divergence.
        fn property<const D: usize>(
            property: Property,
            parameters: Vec<Input>,
            checked: bool,
        ) -> Result<Tensor<D>>;
    }
}

impl<F: Density<N>, const N: usize> sealed::Sealed<N> for F {
    fn property<const D: usize>(
        property: Property,
        parameters: Vec<Input>,
        checked: bool,
    ) -> Result<Tensor<D>> {
        let (op, scalar) = (Op::property::<F, N>(property)?, format!("{}_scalar", property.name()));
        Model::new(op, parameters)
            .evaluate(op, Vec::new(), Sum::None, checked, &scalar)
            .map(Tensor::from_bridge)
    }
}

fn scalar<F: Density<N>, const N: usize>(
    property: Property,
    parameters: Vec<Input>,
    checked: bool,
) -> Result<f64> {
    let op = Op::property::<F, N>(property)?;
    Model::new(op, parameters).evaluate_scalar(op, Vec::new(), checked)
}

/// Declares each property's method, its twin for plain numbers, and their `try_` forms.
macro_rules! properties {
    ($(
        $(#[$attribute:meta])*
        $Property:ident($($other:ident)?): $name:ident, $try_name:ident, $scalar:ident, $try_scalar:ident;
    )*) => {
        /// Properties, which are differentiable in the parameters. Weights have no part in them.
        ///
        /// One that does not exist for some parameters is NaN there. One that the family does not state is a panic, or
        /// an error from the `try_` form. The const parameter `N` is always inferred.
        impl<F, const D: usize> Distribution<F, D> {$(
            $(#[$attribute])*
            #[track_caller]
            pub fn $name<const N: usize>(&self $(, $other: &Self)?) -> Tensor<D>
            where
                F: Properties<N>,
            {
                F::property(Property::$Property, parameters(&[self $(, $other)?]), false).or_panic()
            }

            #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), or the error.")]
            pub fn $try_name<const N: usize>(&self $(, $other: &Self)?) -> Result<Tensor<D>>
            where
                F: Properties<N>,
            {
                F::property(Property::$Property, parameters(&[self $(, $other)?]), true)
            }
        )*}

        impl<F> Distribution<F, 1> {$(
            #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), ") of plain numbers.")]
            #[track_caller]
            pub fn $scalar<const N: usize>(&self $(, $other: &Self)?) -> f64
            where
                F: Density<N>,
            {
                scalar::<F, N>(Property::$Property, parameters(&[self $(, $other)?]), false).or_panic()
            }

            #[doc = concat!("[`", stringify!($scalar), "`](Self::", stringify!($scalar), "), or the error.")]
            pub fn $try_scalar<const N: usize>(&self $(, $other: &Self)?) -> Result<f64>
            where
                F: Density<N>,
            {
                scalar::<F, N>(Property::$Property, parameters(&[self $(, $other)?]), true)
            }
        )*}
    };
}

properties! {
    /// The mean of the outcome.
    Mean(): mean, try_mean, mean_scalar, try_mean_scalar;
    /// The variance of the outcome, or of each element of a vector.
    #[doc(alias = "var")]
    Variance(): variance, try_variance, variance_scalar, try_variance_scalar;
    /// The outcome with the highest density. Of two likeliest counts it is the larger.
    Mode(): mode, try_mode, mode_scalar, try_mode_scalar;
    /// Minus the mean of [`log_prob`](Self::log_prob).
    Entropy(): entropy, try_entropy, entropy_scalar, try_entropy_scalar;
    /// The Kullback-Leibler divergence: the mean, under this distribution, of its log density less the `other`'s.
    #[doc(alias("kl", "relative_entropy"))]
    KlDivergence(other): kl_divergence, try_kl_divergence, kl_divergence_scalar, try_kl_divergence_scalar;
}

fn parameters<F, const D: usize>(distributions: &[&Distribution<F, D>]) -> Vec<Input> {
    distributions.iter().flat_map(|distribution| distribution.model.parameters.clone()).collect()
}
