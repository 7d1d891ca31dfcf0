//! The two factors of `zeta(n + 1, q) = q^-n F`, for positive finite `n` and `q`.

use std::f64::consts::TAU;

use super::coefficients::EULER_MACLAURIN;
use crate::real::{Num, Real, repeat_while, select};

/// [`direct_terms`] is at most 10.
const MAX_TERMS: u32 = 12;

/// `F`: the first terms one by one, and the rest by the Euler-Maclaurin formula (DLMF 25.11.43).
///
/// It carries its gradient in `n`.
pub(super) fn scaled_sum<R: Real>(n: Num<R>, q: Num<R>) -> Num<R> {
    let (s, q) = (n + 1.0, q.detach());
    // Near q = 1 the first term adds nothing to the second derivative in `s`, so the error is held to the next.
    let count = if q.wants_curvature() {
        direct_terms(s.detach(), q + 1.0) + 1.0
    } else {
        direct_terms(s.detach(), q)
    };
    let inverse = 1.0 / q;
    let add_term = |[k, head, last]: [Num<R>; 3]| {
        let k = k + 1.0;
        [k, head + last, (-s * (k * inverse).min(q.max_finite()).ln_1p()).exp()]
    };
    let start = [0.0, 0.0, 1.0].map(|value| q.lit(value));
    let [k, head, last] = repeat_while(MAX_TERMS, start, |[k, ..]| k.lt(count), add_term);

    let end = q + k;
    // After a negligible term the corrections matter no more, but may overflow.
    let step = select(last.lt(q.epsilon().powi(2)), 0.0, 1.0 / end);
    let first = s * step;
    let nest = |inner: Num<R>, (j, &coefficient): (usize, &f64)| {
        let rise = step.mul_add(2.0 * j as f64 + 1.0, first);
        (rise * (rise + step)).mul_add(inner, coefficient)
    };
    let (&highest, lower) = EULER_MACLAURIN.coefficients(q).split_last().expect("there are coefficients");
    let corrections = lower.iter().enumerate().rfold(q.lit(highest), nest);
    last.mul_add(first.mul_add(corrections, 0.5), head).mul_add(inverse, last * end / q / n)
}

/// How many terms to sum directly, if positive, for the first correction left out to be below epsilon.
///
/// With `m = 2 M + 1` for `M` corrections and `w = q + k`, that one is under `(q / w)^s ((s + M) / (2 pi w))^m`
/// times the first term.
fn direct_terms<R: Real>(s: Num<R>, q: Num<R>) -> Num<R> {
    let corrections = EULER_MACLAURIN.coefficients(q).len() as f64;
    let m = 2.0 * corrections + 1.0;
    let ln_reach = ((s + corrections) * (1.0 / TAU)).ln() - q.ln();
    q * (ln_reach.mul_add(m, -q.epsilon().ln()) / (s + m)).exp_m1().min(q.max_finite())
}
