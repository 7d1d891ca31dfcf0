//! Calls built on the host, and what they should give.

mod call;
mod numbers;
mod random;
mod terms;

pub(crate) use call::{Call, Expectation, Results, measure};
pub(crate) use numbers::{Numbers, Order, Resident, owners};
pub(crate) use random::Random;
pub(crate) use terms::Terms;
