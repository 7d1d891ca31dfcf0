//! Pieces for a shape `a` below 1. The tail may then be near 1, so each piece is accurate relative to `a`.

use super::coefficients::{LN_FACTORIAL, SMOOTH_REMAINDER};
use crate::real::{Num, Real, repeat_while};
use crate::special::gamma::{Stirling, digamma, rational_difference};

const TERMS_PER_ROUND: u32 = 4;
/// The terms fall at least as fast as `(2/3)^n`.
const MAX_TERMS: u32 = 120;

/// `lgamma(1 + a)`, for `a` in `[0, 1]`.
pub fn ln_factorial<R: Real>(a: Num<R>) -> Num<R> {
    (a * LN_FACTORIAL.at(a)).with_curvature([a], || [digamma(a + 1.0)])
}

/// Stirling's remainder `lgamma(x) - (x - 1/2) ln(x) + x - ln(2 pi) / 2` for `x >= 1`, where it needs none of the steps
/// that smaller arguments do.
pub fn remainder<R: Real>(x: Num<R>) -> Num<R> {
    let u = 1.0 / x;
    // The fit does not bear being differentiated twice.
    (u * SMOOTH_REMAINDER.at(u)).with_curvature([x], || [Stirling::slope_from_one(x)])
}

/// Stirling's remainder at `x + h` less that at `x`, for `x >= 1`.
pub fn remainder_difference<R: Real>(x: Num<R>, h: Num<R>) -> Num<R> {
    let (u, v) = (1.0 / x, 1.0 / (x + h));
    let [ratio, ratio_difference] = rational_difference(&SMOOTH_REMAINDER, u, v);
    -(h * v * u) * v.mul_add(ratio_difference, ratio)
}

/// The sum over `n >= 1` of `a / (a + n)` times the product of `x + z / k` for `k` from 1 to `n`.
///
/// With `z = -b x` it is the series of DLMF 8.17.7, and with `x = 0` that of 8.7.1. It needs `x < 2/3` and `z > -2`.
pub fn power_series<R: Real>(a: Num<R>, x: Num<R>, z: Num<R>) -> Num<R> {
    // A whole `b` ends the series, but its derivative goes on like the powers of x.
    let unconverged = |[_, _, product, power]: [Num<R>; 4]| product.abs().max(power).gt(4.0 * a.epsilon());
    let decay = (1..TERMS_PER_ROUND).fold(x, |power, _| power * x);
    let advance = |[mut n, sum, mut product, power]: [Num<R>; 4]| {
        let terms = [(); TERMS_PER_ROUND as usize].map(|()| {
            n = n + 1.0;
            product = product * (x + z / n);
            product / (a + n)
        });
        [n, terms.into_iter().rev().chain([sum]).reduce(|a, b| a + b).unwrap_or(sum), product, power * decay]
    };
    let start = [0.0, 0.0, 1.0, 1.0].map(|value| a.lit(value));
    a * repeat_while(MAX_TERMS / TERMS_PER_ROUND, start, unconverged, advance)[1]
}
