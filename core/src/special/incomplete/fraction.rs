//! Continued fractions, summed as the differences of their convergents so that rounding errors do not pile up.

use crate::real::{Num, Real, repeat_while, select};

/// The choice of methods keeps the number of terms below 100.
const MAX_TERMS: u32 = 160;
/// With a shape from here up, a fraction has converged before the shape's factor reaches 0.
const LONG: f64 = 32.0;

/// A power of two that keeps products of a fraction's terms in range, given the size of its denominators.
pub fn scale_for<R: Real>(size: Num<R>) -> Num<R> {
    (-size.min(0.125 * size.max_finite()).split()[1]).pow2()
}

/// `first + a_1 / (b_1 + a_2 / (b_2 + ...))`, where `a_n` has `shape - n` as a factor.
///
/// `term` is given `n` and `shape - n`, both times `scale`, and returns `[a_n scale^2, b_n scale]`. The number
/// of terms per round is even.
pub fn continued_fraction<R: Real>(
    first: Num<R>,
    shape: Num<R>,
    scale: Num<R>,
    terms_per_round: u32,
    term: impl Fn(Num<R>, Num<R>) -> [Num<R>; 2],
) -> Num<R> {
    // A whole shape ends the fraction, but not its derivative. So the shape is moved off by one rounding, and the
    // test for convergence divides its small factor out again.
    let (epsilon, nearest) = (shape.epsilon(), shape.round().max(1.0));
    let is_short = shape.lt(LONG);
    let shape = shape * select(is_short & shape.eq(nearest), 1.0 - 0.5 * epsilon, 1.0);
    let tolerance = select(is_short, (shape - nearest).abs().min(0.25), 0.25) * epsilon;
    let shape = shape * scale;

    // `ratio` is that of the last two denominators, and `change` is minus the last difference times `ratio`.
    let unconverged = |[_, sum, ratio, change]: [Num<R>; 4]| change.abs().gt(sum * ratio * tolerance);
    let advance = |[mut n, sum, ratio, change]: [Num<R>; 4]| {
        let (one, [leading, b]) = (n.lit(1.0), term(n, shape - n));
        // The denominators of the whole fraction, and of the part of it that this round adds.
        let (mut whole, mut part, mut product) = ([one, leading.mul_add(ratio, b)], [one, one], one);
        for index in 1..terms_per_round {
            n = n + scale;
            let [a, b] = term(n, shape - n);
            let next = |[before, last]: [Num<R>; 2]| [last, b.mul_add(last, a * before)];
            (whole, part) = (next(whole), if index == 1 { [one, b] } else { next(part) });
            product = product * a;
        }
        let inverse = 1.0 / whole[1];
        let step = leading * change * inverse;
        [n + scale, step.mul_add(part[1], sum), whole[0] * inverse, step * product * inverse]
    };
    let start = [scale, first * scale, first.lit(0.0), first.lit(1.0)];
    repeat_while(MAX_TERMS / terms_per_round, start, unconverged, advance)[1] / scale
}
