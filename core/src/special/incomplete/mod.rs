//! What the incomplete beta and gamma functions share, the one being a limit of the other.
//!
//! Each computes one [`Tail`] directly, with `x` held constant so that only the gradients in the shapes pass
//! through its loops. The gradient in `x` is the density, which is stated.
//!
//! Both are simplest in the variable `w`, which is `ln(x / (1 - x))` for beta and `ln(x)` for gamma. The density
//! of `w` is called the kernel here. It is log-concave for all shapes.

mod coefficients;
mod concentration;
mod fraction;
mod quantile;
mod small_shape;
mod tail;
mod uniform;

pub(super) use concentration::Concentration;
pub(super) use fraction::{continued_fraction, scale_for};
pub(super) use quantile::{Point, Quantile, Variable};
pub(crate) use small_shape::{ln_factorial, remainder_difference};
pub(super) use small_shape::{power_series, remainder};
pub(super) use tail::{Tail, TailWithDensity};
pub(super) use uniform::UniformExpansion;
