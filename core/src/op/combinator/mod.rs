//! Distributions that are made from others.
//!
//! A [`Truncated`] or [`Transformed`] family is again one formula of an element, so it has every op and may be combined
//! again. A mixture has a row of components for each term, so its ops are composed from theirs.

mod arguments;
mod bijections;
pub(super) mod mixture;
mod neighbours;
#[cfg(test)]
mod tests;
mod transformed;
mod truncated;

pub use arguments::{Arity, Total};
pub use bijections::{Affine, Bijection, Exp, Log, Power, Sigmoid, Tanh};
pub use mixture::Mixing;
pub use transformed::Transformed;
pub use truncated::Truncated;
