//! The upper tail at a count that is far above the mean.
//!
//! The incomplete functions form it as an exponential, whose error is that of one rounding of their first shape.
//! A count has no rounding, so here the tail is a power of the mean, times a short series (DLMF 8.17.8, 8.7.1).

use super::peak;
use crate::real::{Num, Real, select};
use crate::special::Tails;
use crate::special::power::root_of_power;
use crate::special::underflow::chained_twice;

/// This form serves where the mean over the count is below this, and so is each term of the series over the last.
const FAR_RATIO: f64 = 1.0 / 256.0;

/// `tails`, with the upper one computed anew where the count is far above the mean. It is
/// `gammainc(a, mean) = mean^a e^-mean / Gamma(a + 1) series`.
pub fn of_gamma<R: Real>(tails: Tails<R>, a: Num<R>, mean: Num<R>) -> Tails<R> {
    let ratio = mean / a;
    let far =
        || with_upper_power(tails, a, ratio, peak::poisson(a) + (a - mean), series(a, mean, a.lit(0.0)));
    Tails::branch(ratio.ge(FAR_RATIO) | mean.lt(a.min_positive()), || tails, far)
}

/// The same for `betainc(a, b, x) = x^a (1 - x)^b / (a B(a, b)) series`.
pub fn of_beta<R: Real>(tails: Tails<R>, a: Num<R>, b: Num<R>, x: Num<R>) -> Tails<R> {
    let mean = a.mul_add(x, b * x);
    let far = || {
        // B(a, b) = B(a, b + 1) (a + b) / b keeps a small shape out of the exponent.
        let (height, b) = (select(b.lt(1.0), b / (a + b - mean), 1.0), select(b.lt(1.0), b + 1.0, b));
        let raised = a.mul_add(x, b * x);
        let ln_rest = b.mul_add(((a - raised) / b).ln_1p(), peak::neg_binomial(a, b)[0]);
        with_upper_power(tails, a, raised / a, ln_rest, height * series(a, mean, x))
    };
    Tails::branch(mean.lt(FAR_RATIO * a) & x.ge(a.min_positive()), far, || tails)
}

/// The sum over `k` of the products of `(mean + j x) / (a + 1 + j)` for `j < k`.
fn series<R: Real>(a: Num<R>, mean: Num<R>, x: Num<R>) -> Num<R> {
    let nest = |inner, j| (x.mul_add(j, mean) / (a + (j + 1.0))).mul_add(inner, 1.0);
    (0..a.by_precision(6, 2)).map(f64::from).rfold(a.lit(1.0), nest)
}

/// With `factor exp(ln_rest) ratio^a` as the upper tail. Its logarithm is right already, and gives the gradient.
fn with_upper_power<R: Real>(
    tails: Tails<R>,
    a: Num<R>,
    ratio: Num<R>,
    ln_rest: Num<R>,
    factor: Num<R>,
) -> Tails<R> {
    let root = root_of_power(ratio * (ln_rest / a).exp(), a);
    let upper =
        (root * factor * root).with_gradient_of(|| chained_twice(root, factor.detach() * tails.ln_upper));
    Tails::from_lower(upper, tails.ln_upper).swapped()
}
