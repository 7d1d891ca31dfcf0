//! Families whose survival function is `exp(-h)`, for a simple cumulative hazard `h`.

use std::f64::consts::LN_2;

use crate::real::{Num, Real, branch};
use crate::special::Tails;
use crate::special::underflow::vanishing_exp;

/// The tails. `ln_h` gives `ln(h)`, and is used only where `h` is tiny and may have underflowed.
pub fn tails<R: Real>(h: Num<R>, ln_h: impl FnOnce() -> Num<R>) -> Tails<R> {
    let upper = vanishing_exp(-h);
    let lower = (-(-h).exp_m1()).with_gradient_of(|| -upper);
    let usual = || branch(h.lt(LN_2), || lower.ln(), || (-upper).ln_1p());
    Tails::new([lower, upper], [branch(h.lt(h.epsilon()), || ln_h() - 0.5 * h, usual), -h])
}

/// The `h` at which the cdf is `p`.
pub fn at_probability<R: Real>(p: Num<R>) -> Num<R> {
    -(-p).ln_1p()
}
