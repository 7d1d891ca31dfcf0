//! Successes and failures in trials that share one chance.

use super::{Chance, entropy, one_trial, peak, times};
use crate::op::Rule;
use crate::real::{Num, Real, branch, select};
use crate::special::saddle::Deviance;

/// The binomial log mass of `y` successes in `n` trials.
pub fn log_mass<R: Real>(y: Num<R>, n: Num<R>, chance: Chance<R>) -> Num<R> {
    let z = n.count_sub(y);
    let mixed = || {
        let [successes, failures] = deviances(y, z, chance);
        let value = peak::binomial(y, z, n) - (successes.value + failures.value);
        value.with_gradient_of(|| chance.ln_powers(y, z))
    };
    branch(y.min(z).gt(0.0), mixed, || chance.ln_power(n, z.eq(0.0)))
}

/// Positive numbers of successes and failures, each compared with its mean.
pub fn deviances<R: Real>(successes: Num<R>, failures: Num<R>, chance: Chance<R>) -> [Deviance<R>; 2] {
    let ([p, q], n) = (chance.shares(), successes + failures);
    let gap = p.mul_add(failures, -(q * successes));
    // A subnormal share has lost digits, which its logarithm still has.
    let mean = |share: Num<R>| select(share.lt(n.min_positive()), 0.0, n * share);
    [
        Deviance::with_gap(successes, mean(p), gap, || n.ln() + chance.logs()[0]),
        Deviance::with_gap(failures, mean(q), -gap, || n.ln() + chance.logs()[1]),
    ]
}

/// The rule on an outcome `y` out of `n` trials.
pub fn rules<R: Real>(y: Num<R>, n: Num<R>) -> Vec<Rule<R>> {
    vec![Rule::new(0, "at most n", y.count_le(n))]
}

/// The likeliest number of successes in `n` trials with the chance `p`.
pub fn mode<R: Real>(n: Num<R>, p: Num<R>) -> Num<R> {
    n.mul_add(p, p).floor().min(n)
}

/// The entropy of that number.
pub fn entropy<R: Real>(n: Num<R>, chance: Chance<R>) -> Num<R> {
    let [p, q] = chance.shares();
    entropy::of_count(n * p.min(q), Some(n))
}

/// It has no closed form where the other distribution has more trials.
pub fn kl_divergence<R: Real>([n, other_n]: [Num<R>; 2], chances: [Chance<R>; 2]) -> Num<R> {
    let ([own, other], more) = (chances.map(Chance::tails), n.count_sub(other_n));
    let unequal = select(more.gt(0.0) & own.ln_upper.is_finite(), f64::INFINITY, f64::NAN);
    select(more.eq(0.0), times(n, one_trial::kl_divergence(own, other)), unequal)
}
