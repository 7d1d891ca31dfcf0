//! The error function and the normal distribution.

mod coefficients;
mod error;
mod normal;
mod quantile;
mod scaled;

pub use error::{Erf, Erfc, Erfcx, erf, erfc, erfcx};
pub(crate) use normal::normal_tails;
pub use normal::{LogNdtr, Ndtr, log_ndtr, ndtr};
pub use quantile::{Ndtri, ndtri};
pub(crate) use quantile::{ndtri_near_half, ndtri_of_tail};

/// `sqrt(2 pi)`
pub(crate) const SQRT_TAU: f64 = 2.506_628_274_631_000_7;
