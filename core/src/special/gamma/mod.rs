//! The log gamma function and its derivatives.

mod coefficients;
mod differences;
mod digamma;
mod lgamma;
mod reflection;
mod stirling;
mod trigamma;

pub(crate) use differences::{
    digamma_difference, digamma_excess_difference, ln_rising, rational_difference, trigamma_difference,
    trigamma_excess_difference,
};
pub use digamma::{Digamma, digamma};
pub use lgamma::{Lgamma, lgamma};
pub(crate) use stirling::Stirling;
pub(super) use trigamma::trigamma_excess;
pub use trigamma::{Trigamma, trigamma};

/// Stirling's series serves from here up, and fits with the roots factored out serve below.
const FAR: f64 = 4.0;
