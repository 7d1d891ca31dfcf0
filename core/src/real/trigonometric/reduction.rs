//! An angle less the nearest multiple of `pi / 2`, with a small relative error however near that is.

use std::array::from_fn;
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::coefficients::{HALF_PI_PARTS, TURN_DIGITS};
use crate::real::{Num, Real, branch, select};

/// The digits of `1 / (2 pi)` that one angle needs: enough for its own bits, the worst cancellation, and the result's.
const WINDOW: usize = 5;

/// `[k, r]` with `x = k pi / 2 + r` up to whole turns, for a whole `k` and `|r|` up to about `pi / 4`.
pub(super) fn reduce<R: Real>(x: Num<R>) -> [Num<R>; 2] {
    branch(x.abs().lt(x.by_precision(1_048_576.0, 1024.0)), || cody_waite(x), || payne_hanek(x))
}

/// Subtracts `pi / 2` in parts so short that their products with `k` are exact.
fn cody_waite<R: Real>(x: Num<R>) -> [Num<R>; 2] {
    let k = (x * FRAC_2_PI).round();
    [k, HALF_PI_PARTS.coefficients(x).iter().fold(x, |rest, &part| k.mul_add(-part, rest))]
}

/// Multiplies exactly by those digits of `1 / (2 pi)` that do not just add whole turns.
fn payne_hanek<R: Real>(x: Num<R>) -> [Num<R>; 2] {
    let (precision, width) = x.by_precision((53, 51), (24, 22));
    let digits = TURN_DIGITS.coefficients(x);
    // A formula cannot index a table, so the window slides by one digit for as long as `x` stays whole when shifted.
    let (mut shifted, mut window) = (x, from_fn::<_, WINDOW, _>(|place| x.lit(digits[place])));
    for (skipped, next) in (1..).zip(digits[1..].windows(WINDOW)) {
        let slides = x.abs().ge(2_f64.powi(skipped * width + precision - 1));
        shifted = select(slides, shifted * 2_f64.powi(-width), shifted);
        window = from_fn(|place| select(slides, next[place], window[place]));
    }
    // In quarter turns. While later digits can still cancel the sum, it is short enough to be exact.
    let [mut whole, mut sum, mut error] = [x.lit(0.0); 3];
    for (place, digit) in (1..).zip(window) {
        for turns in shifted.exact_product(digit * 2_f64.powi(-place * width)) {
            let [next, lost] = sum.exact_sum(4.0 * (turns - turns.round()));
            (sum, error) = (next, error + lost);
        }
        whole = whole + sum.round();
        [sum, error] = (sum - sum.round()).exact_sum(error);
    }
    [whole, sum * FRAC_PI_2]
}
