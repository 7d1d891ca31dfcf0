//! Probability distributions, with Stan's names, parameters and supports. Each is a [`Density`](crate::op::Density).

pub(crate) mod continuous;
pub(crate) mod discrete;
pub(crate) mod rows;

pub use continuous::*;
pub use discrete::*;
