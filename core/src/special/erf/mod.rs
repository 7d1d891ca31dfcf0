//! The error function and the normal distribution.

mod coefficients;
mod error;
mod normal;
mod quantile;
mod scaled;

pub use error::{Erf, Erfc, Erfcx, erf, erfc, erfcx};
pub(crate) use normal::normal_tails;
pub use normal::{LogNdtr, Ndtr, log_ndtr, ndtr};
pub(crate) use quantile::ndtri_near_half;
pub use quantile::{Ndtri, ndtri};

/// `sqrt(2 pi)`
const SQRT_TAU: f64 = 2.506_628_274_631_000_7;
