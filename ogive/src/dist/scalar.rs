//! What a distribution of plain numbers can do, with no tensor and no device.

use ogive_core::op::{Cdf, Quantile};
use ogive_core::{Op, Result};

use super::Distribution;
use crate::OrPanic;
use crate::argument::{Number, input};

/// Declares the plain twin of a pointwise method, and its `try_` form.
macro_rules! scalar {
    ($($twin:ident: $name:ident, $try_name:ident($($point:ident),+) = $Bound:ident::$op:ident;)*) => {$(
        #[doc = concat!("[`", stringify!($twin), "`](Self::", stringify!($twin), ") of plain numbers.")]
        #[track_caller]
        pub fn $name<const N: usize>(&self, $($point: impl Number),+) -> f64
        where
            F: $Bound<N>,
        {
            self.model.evaluate_scalar(Op::$op::<F, N>(), vec![$(input($point)),+], false).or_panic()
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), or the error.")]
        pub fn $try_name<const N: usize>(&self, $($point: impl Number),+) -> Result<f64>
        where
            F: $Bound<N>,
        {
            self.model.evaluate_scalar(Op::$op::<F, N>(), vec![$(input($point)),+], true)
        }
    )*};
}

/// Methods for a distribution whose parameters are all plain numbers. They compute in f64, on the calling thread.
///
/// They give NaN outside the domain, and panic if a parameter is a tensor; the `try_` forms return both as errors.
/// Numbers have no rank to infer, so these methods set it to 1.
impl<F> Distribution<F, 1> {
    /// [`log_prob`](Self::log_prob) of plain numbers.
    #[track_caller]
    pub fn log_prob_scalar(&self, y: impl Number) -> f64 {
        self.model.evaluate_scalar(self.model.op, vec![input(y)], false).or_panic()
    }

    /// [`log_prob_scalar`](Self::log_prob_scalar), or the error.
    pub fn try_log_prob_scalar(&self, y: impl Number) -> Result<f64> {
        self.model.evaluate_scalar(self.model.op, vec![input(y)], true)
    }

    scalar! {
        cdf: cdf_scalar, try_cdf_scalar(y) = Cdf::cdf;
        log_cdf: log_cdf_scalar, try_log_cdf_scalar(y) = Cdf::lcdf;
        log_survival: log_survival_scalar, try_log_survival_scalar(y) = Cdf::lccdf;
        log_interval: log_interval_scalar, try_log_interval_scalar(lower, upper) = Cdf::linterval;
        inverse_cdf: inverse_cdf_scalar, try_inverse_cdf_scalar(p) = Quantile::icdf;
        inverse_survival: inverse_survival_scalar, try_inverse_survival_scalar(p) = Quantile::iccdf;
        inverse_log_cdf: inverse_log_cdf_scalar, try_inverse_log_cdf_scalar(ln_p) = Quantile::ilcdf;
        inverse_log_survival: inverse_log_survival_scalar, try_inverse_log_survival_scalar(ln_p) = Quantile::ilccdf;
    }
}
