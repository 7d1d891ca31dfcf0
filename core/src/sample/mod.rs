//! Random draws from a family, with pathwise gradients, on any backend.
//!
//! A backend only makes uniform numbers. Each family's draw is a formula of those, which runs through the map pattern.

mod coefficients;
mod count;
mod gamma;
mod gamma_slope;
#[doc(hidden)]
pub mod generator;
mod key;
mod normal;
mod random;
mod von_mises;

pub use crate::op::sampler::{Options, Sampler};
pub(crate) use count::Count;
pub use key::Key;
pub(crate) use random::{Random, X};

use crate::op::InverseCdf;

/// A family that can be drawn from. Every [`InverseCdf`] is one, a family of your own too.
pub trait Sample<const N: usize> {
    /// [`Continuous`] or [`Discrete`].
    type Outcome;

    /// What makes the draws.
    fn sampler() -> &'static Sampler;
}

/// The [`Sample::Outcome`] of a family whose draws are floats, with gradients.
#[derive(Clone, Copy, Debug)]
pub enum Continuous {}

/// The [`Sample::Outcome`] of a family whose draws are integers.
#[derive(Clone, Copy, Debug)]
pub enum Discrete {}

impl<D: InverseCdf<N>, const N: usize> Sample<N> for D {
    type Outcome = Continuous;

    fn sampler() -> &'static Sampler {
        Sampler::within::<D, N>(D::support, D::draw)
    }
}
