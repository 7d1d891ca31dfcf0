//! Maximum likelihood fits of GLMs, with standard errors and tests.
//!
//! A [`Model`] says what to fit, [`Data`] holds the arrays, and a [`Fit`] has the results of one response.
//!
//! The unit of work is a sum over rows at given parameters, such as the log-likelihood, the score and the information.
//! Such sums add up over chunks of rows. So one driver serves a fit in memory and a fit in chunks, on any backend.

mod data;
mod driver;
mod information;
mod model;
#[allow(missing_docs)]
pub(crate) mod moments;
mod newton;
mod predict;
mod problem;
mod result;
mod sums;
mod survey;

#[doc(hidden)]
pub use data::Chunk;
pub use data::{Data, Rows};
pub use model::{Model, Progress};
pub use predict::Prediction;
pub use result::{Estimate, Fit, Status, Test};
