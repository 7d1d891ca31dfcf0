//! Sums of `(x + k)^-s`: the Hurwitz zeta function, and the higher derivatives of digamma.

mod coefficients;
mod hurwitz;
mod polygamma;
mod reflection;
mod series;

pub use hurwitz::{Zeta, zeta};
pub(super) use polygamma::tetragamma;
pub use polygamma::{Polygamma, polygamma};
