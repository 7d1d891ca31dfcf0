//! A family's tails, continued to the ends of its support and beyond.

use crate::op::Cdf;
use crate::real::{Num, Real, branch, select};
use crate::special::Tails;

/// The arguments with `y` as the outcome.
pub(in crate::op) fn at<T, const N: usize>(y: T, mut args: [T; N]) -> [T; N] {
    args[0] = y;
    args
}

/// The tails at any `y` but NaN. On an end of the support, their gradient is the limit from inside.
pub(in crate::op) fn tails<D: Cdf<N>, const N: usize, R: Real>(args: [Num<R>; N]) -> Tails<R> {
    let discrete = D::ARGS[0].is_discrete();
    let y = if discrete { args[0].floor() } else { args[0] };
    let [low, high] = D::support(args);
    let below = if discrete { y.lt(low) } else { y.le(low) };
    let outside = || {
        let zero = y.lit(0.0);
        let empty = if discrete {
            zero
        } else {
            let on_end = y.eq(low) & low.is_finite() | y.eq(high) & high.is_finite();
            let depth = select(below, y - low, high - y);
            branch(on_end, || zero.with_partials([depth], || [D::log_density(args).exp()]), || zero)
        };
        let logs = [y.lit(f64::NEG_INFINITY), zero - empty];
        Tails::new([empty, 1.0 - empty], logs).swapped_where(!below)
    };
    let inside = || {
        let tails = D::tails(at(y, args));
        if !(discrete && y.wants_curvature()) {
            return tails;
        }
        // A tail of one outcome is its mass, whose second derivatives do not cancel.
        let or_mass = |is_alone, end, ln: Num<R>| branch(is_alone, || D::log_density(at(end, args)), || ln);
        let ln_lower = or_mass(y.eq(low), low, tails.ln_lower);
        let ln_upper = or_mass(high.is_finite() & high.count_sub(y).eq(1.0), high, tails.ln_upper);
        Tails { ln_lower, ln_upper, ..tails }
    };
    Tails::branch(below | high.count_le(y), outside, inside)
}
