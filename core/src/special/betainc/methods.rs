//! The series and the fraction of the incomplete beta function.

use super::lower::Lower;
use crate::real::{Num, Real, select};
use crate::special::incomplete::{
    Tail, continued_fraction, ln_factorial, power_series, remainder_difference, scale_for,
};
use crate::special::saddle::ln_product;
use crate::special::{Stirling, digamma_difference};

/// The tail for `a < 1`, as `b / (a + b)` times a factor whose logarithm is accurate relative to `a`. DLMF 8.17.7.
pub fn small_shape<R: Real>(Lower { a, b, x, y, concentration, .. }: Lower<R>) -> Tail<R> {
    // The shares do not change as both shapes grow.
    let total = a + b;
    let (p, q) = (a / total, b / total);
    let q = q.with_partials([a, b], || [-q / total, p / total]);
    let [ln_q, _] = (-p).ln_1p_parts(q);
    let ln_q = ln_q.with_partials([a, b], || [-1.0 / total, p / b]);
    let ln_q = select(q.lt(q.min_positive()), b.ln() - total.ln(), ln_q);

    let (a, b) = (concentration.of(a), concentration.of(b));
    let sum = power_series(a, x, -b * x);
    let exponent = ln_rising_power(a, b + 1.0, x) + (sum.ln_1p() - ln_factorial(a));
    let [ln_y, _] = (-x).ln_1p_parts(y);
    let value = q * exponent.exp();
    Tail {
        value,
        complement: select(value.lt(0.5), 1.0 - value, (-q).mul_add(exponent.exp_m1(), p).max(0.0)),
        ln: ln_q + exponent,
        hazard: a * (b * ln_y).exp() / (1.0 + sum),
    }
}

/// `ln(x^a Gamma(c + a) / Gamma(c))` for `c >= 1`, by Stirling's formula. The powers of `x` and `c` may cancel.
pub fn ln_rising_power<R: Real>(a: Num<R>, c: Num<R>, x: Num<R>) -> Num<R> {
    let (sum, ratio) = (c + a, a / c);
    let (ln, [ln_growth, excess]) = (ln_product(x, sum), ratio.ln_1p_parts(1.0 + ratio));
    let rest = c.mul_add(excess, ln_growth.mul_add(-0.5, remainder_difference(c, a)));
    a.mul_add(ln, rest).with_partials([a, c, x], || {
        [ln + (Stirling::at(sum).slope - 0.5 / sum), digamma_difference(c, a), a / x]
    })
}

/// The kernel over the tail for `a >= 1`: the even part of DLMF 8.17.22, with what would cancel gathered in `gap`.
pub fn fraction<R: Real>(Lower { a, b, x, y, gap, concentration }: Lower<R>) -> Num<R> {
    let (a, b) = (concentration.of(a), concentration.of(b));
    let scale = scale_for(gap + 2.0);
    let (offset, base, step) = ((a - 1.0) * scale, (gap + 1.0) * scale, y + 1.0);
    // a + 2 n - 1, and a + n - 1 over that.
    let width = |n: Num<R>| n.mul_add(2.0, offset);
    let share = |n: Num<R>| (offset + n) / width(n);
    let term = |n: Num<R>, less: Num<R>| {
        let product = less * x;
        let quotient = product / width(n);
        let numerator = product * share(n) * ((x + quotient) * n);
        [numerator, share(n + scale).mul_add(n.mul_add(step, base), quotient.mul_add(n, n))]
    };
    continued_fraction(a / (a + 1.0) * (gap + 1.0), b, scale, 2, term)
}
