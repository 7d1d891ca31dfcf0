//! Truncated and transformed distributions, which have every method that their base has the makings of.
//!
//! The const parameters of these methods count arguments, and are always inferred.

use ogive_core::Op;
use ogive_core::combinator::{Affine, Bijection, Exp, Log, Power, Sigmoid, Tanh, Transformed, Truncated};
use ogive_core::op::{Cdf, Density};

use super::Distribution;
use super::model::Model;
use crate::argument::{Input, Operand, Operands, input};

/// Declares the method of a bijection.
macro_rules! bijections {
    ($($(#[$attribute:meta])* $name:ident($($parameter:ident),*) = $Bijection:ident, $M:literal;)*) => {$(
        $(#[$attribute])*
        pub fn $name<const N: usize, const K: usize>(
            self,
            $($parameter: impl Operand<D>),*
        ) -> Distribution<Transformed<F, $Bijection, N, $M>, D>
        where
            F: Cdf<N>,
            Transformed<F, $Bijection, N, $M>: Density<K>,
        {
            self.transformed($Bijection, ($($parameter,)*))
        }
    )*};
}

impl<F, const D: usize> Distribution<F, D> {
    /// The distribution given that `low <= Y <= high`. A bound may be infinite, and a real one has a gradient.
    ///
    /// ```
    /// let far = ogive::dist::Normal::new(0.0, 1.0).truncated(40.0, 41.0);
    /// assert!((far.inverse_cdf_scalar(0.5) - 40.0173).abs() < 1e-4);
    /// ```
    #[doc(alias("truncate", "truncnorm"))]
    pub fn truncated<const N: usize, const K: usize>(
        self,
        low: impl Operand<D>,
        high: impl Operand<D>,
    ) -> Distribution<Truncated<F, N>, D>
    where
        F: Cdf<N>,
        Truncated<F, N>: Density<K>,
    {
        self.extended(vec![input(low), input(high)])
    }

    /// [`truncated`](Self::truncated), with no upper bound. For a count, a `low` of 1 removes the zeros.
    pub fn at_least<const N: usize, const K: usize>(
        self,
        low: impl Operand<D>,
    ) -> Distribution<Truncated<F, N>, D>
    where
        F: Cdf<N>,
        Truncated<F, N>: Density<K>,
    {
        self.truncated(low, f64::INFINITY)
    }

    /// [`truncated`](Self::truncated), with no lower bound.
    pub fn at_most<const N: usize, const K: usize>(
        self,
        high: impl Operand<D>,
    ) -> Distribution<Truncated<F, N>, D>
    where
        F: Cdf<N>,
        Truncated<F, N>: Density<K>,
    {
        self.truncated(f64::NEG_INFINITY, high)
    }

    /// The distribution of a [`Bijection`] of a continuous outcome, with a tuple of that bijection's parameters.
    #[doc(alias = "TransformedDistribution")]
    pub fn transformed<B: Bijection<M>, P: Operands<D>, const N: usize, const M: usize, const K: usize>(
        self,
        _bijection: B,
        parameters: P,
    ) -> Distribution<Transformed<F, B, N, M>, D>
    where
        F: Cdf<N>,
        Transformed<F, B, N, M>: Density<K>,
    {
        const { assert!(P::COUNT == M, "the bijection has another number of parameters") };
        self.extended(parameters.inputs())
    }

    bijections! {
        /// The distribution of `loc + scale Y`, for any `scale` but 0.
        affine(loc, scale) = Affine, 2;
        /// The distribution of `e^Y`.
        exp() = Exp, 0;
        /// The distribution of `ln(Y)`, for a `Y` that is never negative.
        log() = Log, 0;
        /// The distribution of `1 / (1 + e^-Y)`.
        sigmoid() = Sigmoid, 0;
        /// The distribution of `tanh(Y)`. A policy wants [`rsample_with_log_prob`](Self::rsample_with_log_prob).
        tanh() = Tanh, 0;
        /// The distribution of `Y^exponent`, for a `Y` that is never negative and any `exponent` but 0.
        powf(exponent) = Power, 1;
    }

    /// The distribution of the family `G`, whose parameters are this one's and then `more`.
    fn extended<G: Density<K>, const K: usize>(mut self, more: Vec<Input>) -> Distribution<G, D> {
        self.model.parameters.extend(more);
        Distribution::from_model(Model { op: Op::density::<G, K>(), ..self.model })
    }
}
