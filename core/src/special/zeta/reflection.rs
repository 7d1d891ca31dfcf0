//! Sums of `(x + k)^-s` for a negative `x` and a whole `s`, from sums for positive arguments.

use crate::real::{Mask, Num, Real, repeat_while, select};

/// Whether the whole number `n` is odd.
pub(super) fn is_odd<R: Real>(n: Num<R>) -> Mask<R> {
    (0.5 * n).floor().lt(0.5 * n)
}

/// A multiple of `zeta(n + 1, x)` for any `x` but the poles, given that multiple for positive arguments.
///
/// The sum over all integers `k` has period 1, and `zeta(n + 1, 1 - x)` is the part of it to take away.
pub(super) fn reflected<R: Real>(n: Num<R>, x: Num<R>, positive: impl Fn(Num<R>) -> Num<R>) -> Num<R> {
    let (offset, sign) = (x - x.round(), select(is_odd(n), 1.0, -1.0));
    let (near, far) = (offset.abs(), 1.0 - offset.abs());
    // A loop, so that the code for a positive argument is there only once.
    let next = |[k, _, second, third]: [Num<R>; 4]| {
        [k + 1.0, second, third, positive(select(k.eq(0.0), near, select(k.eq(1.0), far, 1.0 - x)))]
    };
    let [_, at_near, at_far, rest] = repeat_while(3, [x.lit(0.0); 4], |[k, ..]| k.lt(3.0), next);
    // Each select keeps two overflows from making a NaN.
    let pair = select(at_near.is_finite(), sign.mul_add(at_far, at_near), at_near);
    let periodic = select(near.eq(0.5) & sign.lt(0.0), 0.0, pair) * select(offset.lt(0.0), sign, 1.0);
    select(periodic.is_finite(), periodic - sign * rest, periodic)
}
