//! The entropy of a Poisson or a binomial count, as a sum over the counts that hold its mass.
//!
//! Where many counts share it, every few of them stand for the rest. That is the trapezoid rule, whose error for a
//! smooth peak is far below epsilon at four steps to a standard deviation.

use super::peak;
use crate::density::continuous::shared::finite;
use crate::real::{Num, Real, branch, repeat_while, select};
use crate::special::saddle::{Deviance, HALF_LN_TAU, ln_ratio};

/// The sum reaches this many standard deviations from the mean, and this many counts more, in f64 and in f32.
const REACH: ([f64; 2], [f64; 2]) = ([9.0, 20.0], [6.5, 10.0]);
/// The terms are most just below a standard deviation of 8, where there are 185.
const MAX_TERMS: u32 = 200;

/// For the successes in some `trials`, of which at most half are expected to succeed. `None` is the Poisson limit.
pub fn of_count<R: Real>(mean: Num<R>, trials: Option<Num<R>>) -> Num<R> {
    let p = trials.map_or(mean.lit(0.0), |n| mean.detach() / n.max(1.0));
    let variance = mean.detach() * (1.0 - p);
    // The next term is below `1 / (12 variance)`.
    let normal = || [variance.ln().mul_add(0.5, HALF_LN_TAU + 0.5), (0.5 - p) / variance];
    let positive = || branch(variance.lt(1.0 / mean.epsilon()), || sum(mean.detach(), p, trials), normal);
    let [value, slope] = branch(mean.gt(0.0), positive, || [mean.lit(0.0), mean.lit(f64::INFINITY)]);
    value.with_partials([mean], || [finite(slope)])
}

/// The entropy and its slope in the mean.
///
/// That slope is the mean of `ln((k + 1) / mean) - ln((n - k) / (n - mean))` over the successes `k` in one trial fewer.
/// The linear parts of those logarithms would cancel in the sum, so their means are taken in closed form.
fn sum<R: Real>(mean: Num<R>, p: Num<R>, trials: Option<Num<R>>) -> [Num<R>; 2] {
    let (q, [deviations, more]) = (1.0 - p, mean.by_precision(REACH.0, REACH.1));
    let deviation = (mean * q).sqrt();
    let (stride, reach) = ((0.25 * deviation).floor().max(1.0), deviation.mul_add(deviations, more));
    let (ln_none, is_small) = (trials.map_or(-mean, |n| n * (-p).ln_1p()), mean.lt(1.0));
    let deviance = |x, mean: Num<R>, gap| Deviance::with_gap(x, mean, gap, || mean.ln()).value;
    let ln_mass = |k: Num<R>| {
        let Some(n) = trials else { return peak::poisson(k) - deviance(k, mean, mean - k) };
        let deviances = deviance(k, mean, mean - k) + deviance(n - k, n - mean, k - mean);
        select(k.lt(n), peak::binomial(k, n - k, n) - deviances, n * p.ln())
    };
    let add = |[k, value, error, slope]: [Num<R>; 4]| {
        let ln = select(k.gt(0.0), ln_mass(k.max(1.0)), ln_none);
        // The logarithm of a tiny mean holds too few of its digits.
        let mass = select(is_small & k.eq(1.0), ln_none.exp() * (mean / q), ln.exp());
        let [_, excess] = ((k + 1.0 - mean) / mean).ln_1p_parts((k + 1.0) / mean);
        let of_success = select(is_small, ln_ratio(k + 1.0, mean), excess);
        let term = trials.map_or(of_success, |n| {
            let share = (n - k) / (n - mean);
            let [_, of_failure] = ((mean - k) / (n - mean)).ln_1p_parts(share);
            select(k.lt(n), share * (of_success - of_failure), 0.0)
        });
        let [value, lost] = value.exact_sum(-super::times(mass, ln));
        [k + stride, value, error + lost, mass.mul_add(term, slope)]
    };
    let (zero, last) = (mean.lit(0.0), trials.map_or(mean + reach, |n| n.min(mean + reach)));
    let start = [(mean - reach).floor().max(0.0), zero, zero, zero];
    let [_, value, error, slope] = repeat_while(MAX_TERMS, start, |[k, ..]| k.le(last), add);
    let linear = select(is_small, 0.0, q / mean) - trials.map_or(zero, |n| p / (n - mean));
    [(value + error) * stride, slope.mul_add(stride, linear)]
}
