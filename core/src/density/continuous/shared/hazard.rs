//! Families whose survival function is `exp(-h)`, for a simple cumulative hazard `h`.

use std::f64::consts::LN_2;

use super::scaled_exp;
use crate::real::{Num, Real, branch};
use crate::special::Tails;
use crate::special::underflow::vanishing_exp;

/// Below this `h`, the second derivatives of `ln(1 - e^-h)` cancel, and come from `ln(h)` and a series.
const SMALL: f64 = 0.125;

/// `ln(sinh(h / 2) / (h / 2))` in powers of `h^2`. The coefficients are `B(2k) / (2k (2k)!)`, with Bernoulli's numbers.
const SERIES: [f64; 6] =
    [0.0, 1.0 / 24.0, -1.0 / 2880.0, 1.0 / 181_440.0, -1.0 / 9_676_800.0, 1.0 / 479_001_600.0];

/// The tails. `ln_h` gives `ln(h)`, and is used only where `h` is small and may have underflowed.
pub fn tails<R: Real>(h: Num<R>, ln_h: impl FnOnce() -> Num<R>) -> Tails<R> {
    let upper = vanishing_exp(-h);
    let lower = (-(-h).exp_m1()).with_gradient_of(|| -upper);
    let usual = || branch(h.lt(LN_2), || lower.ln(), || (-upper).ln_1p());
    let ln_lower = if h.wants_curvature() {
        branch(h.lt(SMALL), || ln_h() + h.mul_add(-0.5, (h * h).polynomial(&SERIES)), usual)
    } else {
        branch(h.lt(h.epsilon()), || ln_h() - 0.5 * h, usual)
    };
    Tails::new([lower, upper], [ln_lower, -h])
}

/// The `h` at which the cdf is `p`.
pub fn at_probability<R: Real>(p: Num<R>) -> Num<R> {
    -(-p).ln_1p()
}

/// `ln(h)` at these tails, even where `h` underflows.
pub fn ln_at<R: Real>(tails: Tails<R>) -> Num<R> {
    let h = -tails.ln_upper;
    branch(h.ge(h.epsilon()), || h.ln(), || h.mul_add(0.5, tails.ln_lower))
}

/// `quantile(h)` at these tails. Where `h` underflows it is `factor h^power`.
pub fn quantile<R: Real>(
    tails: Tails<R>,
    quantile: impl FnOnce(Num<R>) -> Num<R>,
    factor: Num<R>,
    power: f64,
) -> Num<R> {
    let h = -tails.ln_upper;
    branch(h.ge(h.min_positive()), || quantile(h), || scaled_exp(factor, power * tails.ln_lower))
}
