//! The log beta function.

use super::saddle::{HALF_LN_TAU, ln_ratio};
use super::{Stirling, digamma_difference};
use crate::real::{Num, Real, branch, select};

function!(Lbeta, lbeta(a, b));

/// `ln B(a, b)`, for `a, b >= 0`. It is +inf where one is 0, and -inf where one is infinite.
pub fn lbeta<R: Real>(a: Num<R>, b: Num<R>) -> Num<R> {
    let (low, high) = (a.min(b), a.max(b));
    let inside = || {
        let remainder = |x| Stirling::at(x).remainder;
        let remainders = remainder(low) + (remainder(high) - remainder(low + high));
        let ratio = low / high;
        let ln_sum = ratio.ln_1p();
        // The product tends to `low`, also where the ratio underflows.
        let scaled = select(ratio.lt(a.epsilon()), low, high * ln_sum);
        remainders
            + (HALF_LN_TAU + 0.5 * (ln_sum - low.ln()))
            + (low * (ln_ratio(low, high) - ln_sum) - scaled)
    };
    let edge = || {
        let limit = select(low.eq(0.0), select(high.is_finite(), f64::INFINITY, f64::NAN), f64::NEG_INFINITY);
        select(a.ge(0.0) & b.ge(0.0), limit, f64::NAN)
    };
    let value = branch(a.gt(0.0) & b.gt(0.0) & high.is_finite(), inside, edge);
    value.with_partials([a, b], || [-digamma_difference(a, b), -digamma_difference(b, a)])
}
