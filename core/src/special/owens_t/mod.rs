//! Owen's T function.

mod coefficients;

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use self::coefficients::{SQUARED_NODES, WEIGHTS};
use super::{erf, ndtr};
use crate::real::{Num, Real, branch, select};

function!(OwensT, owens_t(h, a));

/// Owen's `T(h, a)`: the integral of `exp(-h^2 (1 + t^2) / 2) / (2 pi (1 + t^2))` over `t` from 0 to `a`.
pub fn owens_t<R: Real>(h: Num<R>, a: Num<R>) -> Num<R> {
    // Where one is 0 and the other infinite, T does not depend on their product.
    let product = select((h * a).is_nan() & !(h + a).is_nan(), 0.0, h * a);
    let (near, far, is_narrow) = (h.abs(), product.abs(), a.abs().le(1.0));
    let part = integral(select(is_narrow, near, far), select(is_narrow, a.abs(), 1.0 / a.abs()));
    // T(h, a) + T(a h, 1 / a) = (p + q) / 2 - p q, for the normal tails p and q beyond h and a h.
    let reflected = || {
        let (p, q) = (ndtr(-near), ndtr(-far));
        p.mul_add(0.5 - q, 0.5 * q) - part
    };
    branch(is_narrow, || part, reflected).copysign(a).with_partials([h, a], || {
        let in_h = gaussian(h) * erf(product * FRAC_1_SQRT_2) * (-0.5 / TAU.sqrt());
        [in_h, gaussian(h) * gaussian(product) * a.atan_slope() * (1.0 / TAU)]
    })
}

/// `exp(-x^2 / 2)`
fn gaussian<R: Real>(x: Num<R>) -> Num<R> {
    (-0.5 * x * x).exp()
}

/// `T(h, a)` for `h >= 0` and `a` in `[0, 1]`, by Gauss-Legendre quadrature. All its terms are positive.
fn integral<R: Real>(h: Num<R>, a: Num<R>) -> Num<R> {
    // Past this the result is 0.
    let h = h.detach().min(40.0);
    // The integrand is a bell of width 1 / h. Beyond this many widths it adds less than a rounding error.
    let end = a.detach().min(h.by_precision(8.4, 5.5) / h);
    let (end_square, exponent) = (end * end, -0.5 * (h * end) * (h * end));
    let rule = SQUARED_NODES.coefficients(h).iter().zip(WEIGHTS.coefficients(h));
    let sum = rule.fold(h.lit(0.0), |sum, (&node, &weight)| {
        ((exponent * node).exp() / end_square.mul_add(node, 1.0)).mul_add(weight, sum)
    });
    gaussian(h) * (end * sum)
}
