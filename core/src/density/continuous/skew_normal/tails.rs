//! The tails of the standard skew normal distribution, `ndtr(z) - 2 T(z, alpha)` with Owen's `T`.
//!
//! That difference cancels on the side that the skew has thinned. For `h, a >= 0`, with `g = a h` and `r^2 = h^2 + g^2`,
//! the thin tail is
//!
//! ```text
//! C = ndtr(-h) - 2 T(h, a) = h exp(-r^2 / 2) / pi  *  integral over u > 0 of exp(-q) / (r^2 + 2 q),   q = g u + u^2 / 2
//! ```
//!
//! The thick tail is `2 ndtr(-h) - C`, and its complement `erf(h / sqrt(2)) + C`. Neither cancels.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_2_PI, LN_2, PI};

use super::super::shared::finite;
use super::cosine;
use crate::real::{Num, Real, branch, repeat_while, select};
use crate::special::underflow::with_gradient_of_ln;
use crate::special::{Tails, erf, erfcx, log_ndtr, ndtr, owens_t};

/// The step of the trapezoid rule and its number of nodes, which lie evenly about 0, in f64 and in f32.
const RULE: ((f64, u32), (f64, u32)) = ((7.0 / 64.0, 71), (7.0 / 32.0, 31));

/// Both tails at `z`, for the shape `alpha`.
pub(super) fn standard<R: Real>(z: Num<R>, alpha: Num<R>) -> Tails<R> {
    let is_left = z.lt(0.0);
    // The tail beyond `z` is the thin one where `lean` is positive.
    let (h, lean) = (finite(z).abs(), select(is_left, alpha, -alpha));
    let (a, is_thin) = (lean.abs(), lean.ge(0.0));
    let (g, c) = (finite(a * h), cosine(a));
    let exponent = -0.5 * h.mul_add(h, g * g);
    let integral = scaled_thin_tail(h, a, [g, c, exponent]);
    let factor = c * FRAC_1_PI * integral;
    let thin = exponent.exp() * factor;
    let inner = erf(h * FRAC_1_SQRT_2) + thin;
    let is_inner = !is_thin & inner.lt(0.5);

    // The smaller tail, its logarithm, and the slopes of that in `h` and in `lean`.
    let of_thin = || {
        let rate = (0.5 * PI).sqrt() * erfcx(g * FRAC_1_SQRT_2) / integral / c;
        [thin, exponent + ((c * FRAC_1_PI).ln() + integral.ln()), -rate, -c / integral]
    };
    let of_inner = || {
        let density = FRAC_2_PI.sqrt() * (-0.5 * h * h).exp() * ndtr(g);
        [inner, inner.ln(), density / inner, c / inner * (c * FRAC_1_PI) * exponent.exp()]
    };
    let of_thick = || {
        let (scaled, fall) = (erfcx(h * FRAC_1_SQRT_2), (-0.5 * g * g).exp());
        let (share, rest) = (fall * factor / scaled, scaled - fall * factor);
        let ln = (LN_2 + log_ndtr(-h)) + (-share).ln_1p();
        [2.0 * ndtr(-h) - thin, ln, -FRAC_2_PI.sqrt() * ndtr(g) / rest, -(c / rest) * (c * FRAC_1_PI) * fall]
    };
    let [smaller, ln, in_h, in_lean] = branch(is_thin, of_thin, || branch(is_inner, of_inner, of_thick));
    let ln = ln.with_partials([h, lean], || [in_h, in_lean]);
    let is_upper = is_left & is_inner | !is_left & !is_inner;
    Tails::from_lower(with_gradient_of_ln(smaller, ln), ln).swapped_where(is_upper)
}

/// `C` over `c exp(exponent) / pi`, where `c = h / r` and `exponent = -r^2 / 2`.
fn scaled_thin_tail<R: Real>(h: Num<R>, a: Num<R>, [g, c, exponent]: [Num<R>; 3]) -> Num<R> {
    // The substitution `u = scale exp(t - e^-t)` makes the integrand fall doubly exponentially both ways.
    let quadrature = || {
        let ((step, nodes), scale) = (h.by_precision(RULE.0, RULE.1), 1.0 / (2.0 + g));
        let end = 0.5 * step * f64::from(nodes - 1);
        let add = |[t, sum]: [Num<R>; 2]| {
            let slope = (-t).exp();
            let growth = (t - slope).exp();
            let u = scale * growth;
            let q = u * u.mul_add(0.5, g);
            [t + step, ((-q).exp() / (1.0 - q / exponent)).mul_add(growth * (1.0 + slope), sum)]
        };
        let [_, sum] = repeat_while(nodes, [h.lit(-end), h.lit(0.0)], |[t, _]| t.le(end), add);
        step * sum * scale * (c / h)
    };
    // Here the integrand's poles come near, but the difference loses little. For `a > 1` it is by Owen's reflection.
    let difference = || {
        let is_narrow = a.le(1.0);
        let twice = 2.0 * owens_t(select(is_narrow, h, g), select(is_narrow, a, 1.0 / a));
        let thin = select(is_narrow, ndtr(-h) - twice, twice - ndtr(-g) * erf(h * FRAC_1_SQRT_2));
        thin / c * PI * (-exponent).exp()
    };
    branch(exponent.le(-0.5), quadrature, difference)
}
