//! The two factors of a Gaussian tail: `erfc(x) = exp(-x^2) / (sqrt(pi) x + g(x))`, for `x >= 0`.

use super::coefficients::ERFCX_EXCESS;
use crate::real::{Num, Real, select};

const SQRT_PI: f64 = 1.772_453_850_905_516;

/// `exp(factor x^2)`, where the factor is ±1, ±1/2 or ±1/4. The rounding of the square would cost `x^2` epsilons.
pub(super) fn exp_square<R: Real>(x: Num<R>, factor: f64) -> Num<R> {
    // Past this the result is 0 or infinite.
    let x = x.abs().min(56.0);
    let [square, error] = x.exact_product(x);
    (square * factor).exp() * error.mul_add(factor, 1.0)
}

/// From here up, `g(x)` is `sqrt(pi) / (2 x)` to the last place, and its polynomials have not yet overflowed.
fn limit<R: Real>(like: Num<R>) -> f64 {
    like.by_precision(1e9, 1e5)
}

/// `1 / erfcx(x)`, for `x >= 0`. The fitted part is the smaller, which damps its rounding errors.
pub(super) fn inverse_erfcx<R: Real>(x: Num<R>) -> Num<R> {
    x.mul_add(SQRT_PI, ERFCX_EXCESS.at(x.min(limit(x))))
}

/// `g(x)`, for `x >= 0`.
pub(super) fn excess<R: Real>(x: Num<R>) -> Num<R> {
    ERFCX_EXCESS.at(x.min(limit(x))) * select(x.gt(limit(x)), limit(x) / x, 1.0)
}
