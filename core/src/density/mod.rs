//! Probability distributions, with Stan's names, parameters and supports. Each is a [`Density`](crate::op::Density).

mod continuous;
mod discrete;
pub(crate) mod rows;

pub use continuous::*;
pub use discrete::*;
