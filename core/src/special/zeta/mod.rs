//! Sums of `(x + k)^-s`: the Hurwitz zeta function, and the higher derivatives of digamma.

mod coefficients;
mod higher_orders;
mod hurwitz;
mod polygamma;
mod reflection;
mod series;

pub(super) use higher_orders::tetragamma;
pub use hurwitz::{Zeta, zeta};
pub use polygamma::{Polygamma, polygamma};
