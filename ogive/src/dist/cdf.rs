//! What a distribution with a cdf can do.
//!
//! The const parameter `N` of these methods is the family's number of arguments, and is always inferred.

use burn::tensor::Tensor;
use ogive_core::op::{Cdf, Quantile};
use ogive_core::{Op, Result};

use super::Distribution;
use super::model::{Model, Sum};
use crate::OrPanic;
use crate::argument::{Operand, input};

/// The family of a [`Distribution`] whose outcomes are bounds on the true values.
///
/// Its `log_prob` is the log probability of what was seen, and takes weights and sums as a density does.
#[derive(Clone, Copy, Debug)]
pub enum Censored {}

/// Declares a pointwise method and its `try_` form.
macro_rules! pointwise {
    ($($(#[$attribute:meta])* $name:ident, $try_name:ident($($point:ident),+) = $Bound:ident::$op:ident;)*) => {$(
        $(#[$attribute])*
        #[track_caller]
        pub fn $name<const N: usize>(&self, $($point: impl Operand<D>),+) -> Tensor<D>
        where
            F: $Bound<N>,
        {
            let (points, scalar) = (vec![$(input($point)),+], concat!(stringify!($name), "_scalar"));
            Tensor::from_bridge(self.model.evaluate(Op::$op::<F, N>(), points, Sum::None, false, scalar).or_panic())
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), or the error.")]
        pub fn $try_name<const N: usize>(&self, $($point: impl Operand<D>),+) -> Result<Tensor<D>>
        where
            F: $Bound<N>,
        {
            let (points, scalar) = (vec![$(input($point)),+], concat!(stringify!($name), "_scalar"));
            self.model.evaluate(Op::$op::<F, N>(), points, Sum::None, true, scalar).map(Tensor::from_bridge)
        }
    )*};
}

impl<F, const D: usize> Distribution<F, D> {
    pointwise! {
        /// `P(Y <= y)`. Weights are powers, as they multiply the logarithm.
        cdf, try_cdf(y) = Cdf::cdf;
        /// `ln P(Y <= y)`, right even where the cdf underflows.
        #[doc(alias("lcdf", "logcdf"))]
        log_cdf, try_log_cdf(y) = Cdf::lcdf;
        /// `ln P(Y > y)`, right even where the probability underflows.
        #[doc(alias("lccdf", "logsf"))]
        log_survival, try_log_survival(y) = Cdf::lccdf;
        /// `ln P(lower < Y <= upper)`, right in the tails and for narrow intervals.
        log_interval, try_log_interval(lower, upper) = Cdf::linterval;
        /// The least `y` with `P(Y <= y) >= p`. It takes no weights. A count comes as a float, with a gradient of 0.
        #[doc(alias("icdf", "ppf", "quantile"))]
        inverse_cdf, try_inverse_cdf(p) = Quantile::icdf;
        /// The least `y` with `P(Y > y) <= p`, right even where `1 - p` rounds to 1.
        #[doc(alias("iccdf", "isf"))]
        inverse_survival, try_inverse_survival(p) = Quantile::iccdf;
        /// The least `y` with `ln P(Y <= y) >= ln_p`, right even where the probability underflows.
        #[doc(alias = "ilcdf")]
        inverse_log_cdf, try_inverse_log_cdf(ln_p) = Quantile::ilcdf;
        /// The least `y` with `ln P(Y > y) <= ln_p`, right even where the probability underflows.
        #[doc(alias = "ilccdf")]
        inverse_log_survival, try_inverse_log_survival(ln_p) = Quantile::ilccdf;
    }

    /// For outcomes that are known only to be at most `y`: the terms are [`log_cdf`](Self::log_cdf).
    pub fn left_censored<const N: usize>(self) -> Distribution<Censored, D>
    where
        F: Cdf<N>,
    {
        Distribution::from_model(Model { op: Op::lcdf::<F, N>(), ..self.model })
    }

    /// For outcomes that are known only to exceed `y`: the terms are [`log_survival`](Self::log_survival).
    pub fn right_censored<const N: usize>(self) -> Distribution<Censored, D>
    where
        F: Cdf<N>,
    {
        Distribution::from_model(Model { op: Op::lccdf::<F, N>(), ..self.model })
    }

    /// For outcomes that are known only to lie above `y` and up to `upper`: the terms are
    /// [`log_interval`](Self::log_interval).
    pub fn interval_censored<const N: usize>(mut self, upper: impl Operand<D>) -> Distribution<Censored, D>
    where
        F: Cdf<N>,
    {
        self.model.parameters.insert(0, input(upper));
        Distribution::from_model(Model { op: Op::linterval::<F, N>(), ..self.model })
    }
}
