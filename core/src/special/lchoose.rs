//! The logarithm of the binomial coefficient.

use super::quadrature::gauss_legendre;
use super::{digamma_difference, lbeta};
use crate::real::{Num, Real, branch, select};

function!(Lchoose, lchoose(n, k));

/// `ln(n! / (k! (n - k)!))`, for real numbers with `0 <= k <= n`. Elsewhere there is no way to choose, so it is -inf.
pub fn lchoose<R: Real>(n: Num<R>, k: Num<R>) -> Num<R> {
    let rest = n - k;
    let is_past_half = rest.lt(k);
    let (low, high) = (select(is_past_half, rest, k), select(is_past_half, k, rest));
    let by_beta = || (1.0 / low + 1.0 / high).ln() - lbeta(low, high);
    let near_end = || branch(low.gt(0.0), || integral(low, high), || select(high.is_nan(), high, 0.0));
    let value = branch(low.lt(0.5), near_end, by_beta);
    let value = select(n.eq(f64::INFINITY) & low.gt(0.0), high, value).with_partials([n, k], || {
        let slope = digamma_difference(low + 1.0, high - low);
        [digamma_difference(rest + 1.0, k), select(is_past_half, -slope, slope)]
    });
    select(low.lt(0.0) & !high.is_nan(), f64::NEG_INFINITY, value)
}

/// The integral of `digamma(1 + t + high) - digamma(1 + t)` over `t` up to `low < 1/2`, where log gammas would cancel.
fn integral<R: Real>(low: Num<R>, high: Num<R>) -> Num<R> {
    let (half, high) = (0.5 * low.detach(), high.detach());
    // One step of the recurrence takes out the pole, and leaves the fitted part the smaller.
    let at = |node: f64| {
        let x = half.mul_add(1.0 + node, 1.0);
        high / (x + high) / x + digamma_difference(x + 1.0, high)
    };
    let rule = gauss_legendre(low).iter();
    half * rule.fold(low.lit(0.0), |sum, &[node, weight]| (at(-node) + at(node)).mul_add(weight, sum))
}
