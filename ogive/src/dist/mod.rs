//! Distributions and generalised linear models, with Stan's names and parameters.
//!
//! Each family is a [`Distribution`], which has all the methods. A parameter or an outcome is a tensor, a
//! reference to one, or a plain number. The tensors of one call have one rank and broadcast, and counts may be
//! integer, boolean or whole-valued float tensors.

/// Declares a family: its parameters and, if it has one, the arguments of its GLM with the design in brackets.
macro_rules! families {
    ($(
        $(#[$attribute:meta])*
        $Family:ident($($parameter:ident),*)
        $(, $(#[$glm_attribute:meta])* glm($($before:ident,)* [$x:ident], $alpha:ident, $beta:ident $(, $after:ident)*))?;
    )*) => {$(
        $(#[$attribute])*
        pub type $Family<const D: usize> = super::Distribution<ogive_core::density::$Family, D>;

        impl<const D: usize> $Family<D> {
            /// The distribution with these parameters, which are checked when it is evaluated.
            #[allow(clippy::new_without_default)]
            pub fn new($($parameter: impl $crate::argument::Operand<D>),*) -> Self {
                super::family::Family::with(($($parameter,)*))
            }

            $(
                $(#[$glm_attribute])*
                ///
                /// See [`Regression`](super::Regression) for the shapes.
                pub fn glm<const X: usize>(
                    $($before: impl $crate::argument::Operand<D>,)*
                    $x: impl $crate::argument::Operand<X>,
                    $alpha: impl $crate::argument::Operand<D>,
                    $beta: impl $crate::argument::Operand<D>,
                    $($after: impl $crate::argument::Operand<D>,)*
                ) -> super::Distribution<super::Regression, D> {
                    let others = ($($before,)* $($after,)*);
                    <ogive_core::density::$Family as super::family::Family<_>>::glm($x, $alpha, $beta, others)
                }
            )?
        }

        $(fits!($Family, $x);)?
    )*};
}

/// The methods for fits of a family that has a GLM. Its design is named only to repeat with that GLM.
macro_rules! fits {
    ($Family:ident, $x:ident) => {
        impl $Family<1> {
            /// This family's regression, to be [fitted](crate::fit).
            pub fn model() -> $crate::fit::Model {
                <ogive_core::density::$Family as super::family::Family<_>>::model()
            }

            /// The distribution that a `fit` of that model gives to each of some `rows`.
            pub fn fitted(fit: &$crate::fit::Fit, rows: &$crate::fit::Data) -> $crate::Result<Self> {
                super::family::Family::fitted(fit, rows)
            }
        }
    };
}

mod cdf;
mod combinator;
mod continuous;
mod curvature;
mod discrete;
mod distribution;
pub(crate) mod family;
mod fitted;
mod mixture;
mod model;
mod property;
mod rows;
mod sample;
mod scalar;

pub use cdf::Censored;
pub use continuous::*;
pub use discrete::*;
pub use distribution::Distribution;
pub use family::Regression;
pub use mixture::Mixture;
pub use ogive_core::combinator::{Transformed, Truncated};
pub use ogive_core::sample::Key;
pub use property::Properties;
pub use rows::*;
pub use sample::{Draws, Outcome};
