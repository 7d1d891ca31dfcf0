//! The polygamma functions of order 2 and up, as `(-1)^(n + 1) n! zeta(n + 1, x)`.

use std::f64::consts::TAU;

use super::coefficients::*;
use super::reflection::{is_odd, reflected};
use super::series::scaled_sum;
use crate::real::{Num, Rational, Real, branch, select};
use crate::special::Stirling;
use crate::special::power::times_power;

/// The orders from 2 up that have a fit of their own.
const FITS: [&Rational; 7] =
    [&POLYGAMMA_2, &POLYGAMMA_3, &POLYGAMMA_4, &POLYGAMMA_5, &POLYGAMMA_6, &POLYGAMMA_7, &POLYGAMMA_8];

/// The derivative of trigamma, with no gradient.
pub(in crate::special) fn tetragamma<R: Real>(x: Num<R>) -> Num<R> {
    higher(x.lit(2.0), x.detach()).with_curvature([x], || [higher(x.lit(3.0), x)])
}

/// `polygamma(n, x)` for `n >= 2`.
pub(super) fn higher<R: Real>(n: Num<R>, x: Num<R>) -> Num<R> {
    let (odd, size) = (is_odd(n), |x| magnitude(n, x, 0));
    let not_positive = || {
        let pole = select(odd & x.is_finite(), f64::INFINITY, select(x.eq(0.0), 1.0 / x, f64::NAN));
        branch(x.eq(x.round()), || pole, || reflected(n, x, size))
    };
    branch(x.le(0.0), not_positive, || size(x)) * select(odd, 1.0, -1.0)
}

/// `n! zeta(n + 1, x)` for `x > 0`, by the fit for `n` if that is not before `FITS[index]`.
fn magnitude<R: Real>(n: Num<R>, x: Num<R>, index: usize) -> Num<R> {
    let Some(fit) = FITS.get(index) else { return by_series(n, x) };
    let order = index as u32 + 2;
    branch(n.eq(f64::from(order)), || by_fit(order, fit, x), || magnitude(n, x, index + 1))
}

/// The leading terms of DLMF 5.15.9 and a fit of the rest. Below 1, by the recurrence 5.15.5.
fn by_fit<R: Real>(n: u32, fit: &Rational, x: Num<R>) -> Num<R> {
    let factorial = |n| f64::from((1..=n).product::<u32>());
    let shift = x.lt(1.0);
    let t = select(shift, x + 1.0, x);
    let u = 1.0 / t;
    let series = u.mul_add(u.mul_add(fit.at(u), 0.5 * factorial(n)), factorial(n - 1));
    // Powers of t, as those of u would multiply its rounding error.
    series * u / t.powi(n as i32 - 1) + select(shift, factorial(n) / x.powi(n as i32 + 1), 0.0)
}

/// With `n!` by Stirling's formula, so that its large factor meets `x^-n` before either leaves the range.
fn by_series<R: Real>(n: Num<R>, x: Num<R>) -> Num<R> {
    let factor = TAU.sqrt() * n.sqrt() * Stirling::at(n).remainder.exp();
    branch(
        x.is_positive_normal(),
        || {
            let [base, error] = over_e(n, x);
            times_power(factor * scaled_sum(n, x) * (n * error).max(-1.0).min(1.0).exp(), base, n)
        },
        || select(x.lt(1.0), f64::INFINITY, 1.0 / x),
    )
}

/// `n / (e x)` and its relative error, which the `n`-th power would magnify.
fn over_e<R: Real>(n: Num<R>, x: Num<R>) -> [Num<R>; 2] {
    let parts = INVERSE_E.coefficients(n);
    let [high, low] = n.exact_product(parts[0]);
    let base = high / x;
    let [product, rest] = base.exact_product(x);
    let error = (((high - product) - rest) + n.mul_add(parts[1], low)) / high;
    [base, select(error.is_finite(), error, 0.0)]
}
