//! Reductions, sorts, ranks and quantiles on any backend.
//!
//! A [`Statistic`] describes one call. It can [`plan`](Statistic::plan) from a type and a shape alone,
//! [`run`](Statistic::run) on an array, and go [`backward`](Statistic::backward) from an upstream gradient.
//! None of these waits for the device.
//!
//! ```
//! use ogive_core::stats::{Kind, Method, Statistic};
//! use ogive_core::{DType, Dims};
//!
//! let bands = Statistic::new(Kind::Quantile).qs(&[0.05, 0.95]).axes(&[0, 1]).method(Method::Hazen);
//! let plan = bands.plan(&(DType::F32, Dims::from_slice(&[4, 1000, 7])))?;
//! assert_eq!(plan.shape[..], [2, 7]);
//! # Ok::<(), ogive_core::Error>(())
//! ```
//!
//! # The order
//! Every backend sorts by one total order: NaN of either sign is the largest, -0 ties with +0, and
//! subnormals keep their place. Ties stay in the order of the input, in a descending sort too.

mod axis;
mod backward;
mod false_discovery;
mod formulas;
pub mod kernel;
mod logcumsumexp;
mod method;
mod plan;
mod rank;
mod rankdata;
mod run;
mod scan;
mod search;
mod skip_nan;
mod statistic;
mod ties;
mod weighted;

pub(crate) use axis::Axis;
pub use method::Method;
pub use plan::Plan;
pub use run::Outputs;
pub use search::searchsorted;
pub use statistic::{Kind, Statistic};
pub use ties::{Side, Ties};
