//! Continued fractions, summed as the differences of their convergents so that rounding errors do not pile up.

use crate::real::{Num, Real, repeat_while, select};

/// The choice of methods keeps the number of terms below half of this.
const MAX_TERMS: u32 = 240;

/// `first + a_1 / (b_1 + a_2 / (b_2 + ...))`, where `term(n, shape - n)` gives `[a_n, b_n]`.
///
/// `a_n` has `shape - n` as a factor, and the terms are scaled so that a product of a few stays in range.
/// Each round takes `TERMS` of them, with one division.
pub fn continued_fraction<R: Real, const TERMS: u32>(
    first: Num<R>,
    shape: Num<R>,
    term: impl Fn(Num<R>, Num<R>) -> [Num<R>; 2],
) -> Num<R> {
    // A whole shape ends the fraction, but not its derivative. So that factor is kept off 0 by far less than a
    // rounding of the shape, and the test for convergence divides it out again.
    let less = |n: Num<R>| (shape - n) + shape.epsilon() / 1024.0;
    let nearest = shape.round().max(1.0);
    let tolerance = shape.epsilon() / 4.0;
    let late_tolerance = less(nearest).abs() * tolerance;

    // `ratio` is that of the last two denominators, and `change` is the last difference times `ratio`.
    let unsettled = |[n, sum, ratio, change]: [Num<R>; 4]| {
        change.abs().gt((sum * ratio).abs() * select(n.gt(nearest), late_tolerance, tolerance))
    };
    let advance = |[mut n, sum, ratio, change]: [Num<R>; 4]| {
        let [leading, b] = term(n, less(n));
        // The denominators of the whole fraction, and of the part of it that this round adds.
        let one = n.lit(1.0);
        let (mut whole, mut part, mut product) = ([one, leading.mul_add(ratio, b)], [one, one], one);
        for index in 1..TERMS {
            n = n + 1.0;
            let [a, b] = term(n, less(n));
            let next = |[before, last]: [Num<R>; 2]| [last, b.mul_add(last, a * before)];
            (whole, part) = (next(whole), if index == 1 { [one, b] } else { next(part) });
            product = product * -a;
        }
        let inverse = 1.0 / whole[1];
        let step = -(leading * change) * inverse;
        [n + 1.0, step.mul_add(part[1], sum), whole[0] * inverse, step * (product * inverse)]
    };
    let start = [first.lit(1.0), first, first.lit(0.0), first.lit(-1.0)];
    repeat_while(MAX_TERMS / TERMS, start, unsettled, advance)[1]
}
