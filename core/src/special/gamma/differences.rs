//! Differences of lgamma and of digamma that do not cancel.

use super::coefficients::{STIRLING_SLOPE, TRIGAMMA};
use super::{Stirling, digamma, trigamma};
use crate::real::{Num, Rational, Real, branch, select};

/// `lgamma(x + h) - lgamma(x)` for `x > 0` and `h >= 0`, with no cancellation when `x` is large.
pub(crate) fn ln_rising<R: Real>(x: Num<R>, h: Num<R>) -> Num<R> {
    let (sum, ratio) = (x + h, h / x);
    let ln_growth = branch(ratio.is_finite(), || ratio.ln_1p(), || sum.ln() - x.ln());
    let remainders = Stirling::at(sum).remainder - Stirling::at(x).remainder;
    let value = (x - 0.5).mul_add(ln_growth, h * (sum.ln() - 1.0)) + remainders;
    value.with_partials([x, h], || [digamma_difference(x, h), digamma(sum)])
}

/// `digamma(x + h) - digamma(x)` for `x > 0` and `h >= 0`, with a small relative error however small `h` is.
pub(crate) fn digamma_difference<R: Real>(x: Num<R>, h: Num<R>) -> Num<R> {
    let [rest, growth] = digamma_difference_parts(x, h);
    (rest + growth.ln_1p()).with_curvature([x, h], || [trigamma_difference(x, h), trigamma(x + h)])
}

/// `trigamma(x + h) - trigamma(x)`, likewise.
pub(crate) fn trigamma_difference<R: Real>(x: Num<R>, h: Num<R>) -> Num<R> {
    trigamma_excess_difference(x, h) - h / (x + h) / x
}

/// The same for `trigamma(x) - 1 / x`.
pub(crate) fn trigamma_excess_difference<R: Real>(x: Num<R>, h: Num<R>) -> Num<R> {
    let (shift, pole, far_pole) = (x.lt(1.0), 1.0 / x, 1.0 / (x + h));
    let x = select(shift, x + 1.0, x);
    let (u, v) = (1.0 / x, 1.0 / (x + h));
    // Below 1, by trigamma(x) = trigamma(1 + x) + 1/x^2.
    let step = select(shift, h * far_pole * pole * (pole + far_pole - 1.0) + h * v * u, 0.0);
    // The divided difference of u^2 / 2 + u^3 P(u) / Q(u).
    let [ratio, ratio_difference] = rational_difference(&TRIGAMMA, u, v);
    let cubic = u.mul_add(u + v, v * v).mul_add(ratio, v * v * v * ratio_difference);
    -(h * v * u).mul_add((u + v).mul_add(0.5, cubic), step)
}

/// [`digamma_difference`] less `ln(1 + h / x)`, with as small a relative error.
pub(crate) fn digamma_excess_difference<R: Real>(x: Num<R>, h: Num<R>) -> Num<R> {
    let shifted = branch(x.lt(1.0), || (h / (x + 1.0 + h) / x).ln_1p(), || x.lit(0.0));
    digamma_difference_parts(x, h)[0] - shifted
}

/// `[r, g]` such that the difference is `r + ln(1 + g)`. There `g = h / x`, or `h / (x + 1)` below 1.
fn digamma_difference_parts<R: Real>(x: Num<R>, h: Num<R>) -> [Num<R>; 2] {
    let shift = x.lt(1.0);
    let step = select(shift, h / (x + h) / x, 0.0);
    let x = select(shift, x + 1.0, x);
    let (u, v) = (1.0 / x, 1.0 / (x + h));
    // The slope of the remainder is u^2 P(u) / Q(u); its divided difference needs no subtraction of neighbours.
    let [ratio, ratio_difference] = rational_difference(&STIRLING_SLOPE, u, v);
    let slope_difference = (u + v).mul_add(ratio, v * v * ratio_difference);
    [(h * v * u).mul_add(0.5 - slope_difference, step), h * u]
}

/// `f(u)` and `(f(u) - f(v)) / (u - v)`.
pub(crate) fn rational_difference<R: Real>(f: &Rational, u: Num<R>, v: Num<R>) -> [Num<R>; 2] {
    let [p, p_difference] = divided_difference(f.numerator.coefficients(u), u, v);
    let [q, q_difference] = divided_difference(f.denominator.coefficients(u), u, v);
    let ratio = p / q;
    [ratio, ratio.mul_add(-q_difference, p_difference) / f.denominator.at(v)]
}

/// The same for a polynomial.
fn divided_difference<R: Real>(coefficients: &[f64], u: Num<R>, v: Num<R>) -> [Num<R>; 2] {
    let next = |[value, difference]: [Num<R>; 2], &c| [value.mul_add(u, c), difference.mul_add(v, value)];
    coefficients.iter().rfold([u.lit(0.0); 2], next)
}
