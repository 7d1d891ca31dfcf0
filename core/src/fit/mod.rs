//! Maximum likelihood fits of GLMs, with standard errors and tests.
//!
//! A [`Model`] says what to fit, [`Data`] holds the arrays, and a [`Fit`] has the results of one response.
//!
//! The unit of work is a sum over rows at given parameters, such as the log-likelihood, the score and the information.
//! Such sums add up over chunks of rows. So one driver serves a fit in memory and a fit in chunks, on any backend.

mod chunks;
mod data;
mod driver;
mod information;
mod model;
#[allow(missing_docs)]
pub(crate) mod moments;
mod newton;
mod predict;
#[allow(missing_docs)]
mod problem;
mod result;
#[allow(missing_docs)]
mod sums;
#[allow(missing_docs)]
mod survey;

#[doc(hidden)]
pub use data::Chunk;
pub use data::{Data, Rows};
pub use model::{Model, Progress};
pub use predict::Prediction;
pub use result::{Estimate, Fit, Status, Test};

/// What the command and the Python package build on.
#[doc(hidden)]
pub mod parts {
    pub use super::chunks::Chunks;
    pub use super::problem::Problem;
    pub use super::result::{Batch, Record};
    pub use super::sums::{Pass, Request};
    pub use super::survey::{Shape, Survey};
}
