//! The trigonometry of the reflection formulas (DLMF 5.5.3), with the argument reduced exactly.

use super::coefficients::SIN_PI;
use crate::real::{Num, Real};

/// `sin(pi r) / pi`, for `|r| <= 1/2`.
fn sine<R: Real>(r: Num<R>) -> Num<R> {
    r * SIN_PI.at(r * r)
}

/// `sin(pi x) / pi`, up to a sign that it shares with [`cosine_over_pi`].
pub(super) fn sine_over_pi<R: Real>(x: Num<R>) -> Num<R> {
    sine(x - x.round())
}

/// `|cos(pi x)| / pi`
pub(super) fn cosine_over_pi<R: Real>(x: Num<R>) -> Num<R> {
    sine(0.5 - (x - x.round()).abs())
}
