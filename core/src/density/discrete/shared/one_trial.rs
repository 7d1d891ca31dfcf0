//! The properties of one trial, from its tails at 0: the lower is the chance of a failure, and the upper of a success.

use super::times;
use crate::density::continuous::shared::finite;
use crate::real::{Num, Real, branch, select};
use crate::special::Tails;
use crate::special::saddle::Deviance;

pub fn variance<R: Real>(trial: Tails<R>) -> Num<R> {
    trial.lower * trial.upper
}

pub fn mode<R: Real>(trial: Tails<R>) -> Num<R> {
    select(trial.upper.ge(trial.lower), 1.0, 0.0)
}

pub fn entropy<R: Real>(trial: Tails<R>) -> Num<R> {
    cross_entropy(trial, trial).with_partials([trial.upper], || [finite(trial.ln_lower - trial.ln_upper)])
}

/// The sum of each outcome's deviance, neither of which is negative.
pub fn kl_divergence<R: Real>(own: Tails<R>, other: Tails<R>) -> Num<R> {
    let gap = select(own.upper.lt(0.5), other.upper - own.upper, own.lower - other.lower);
    let outcome = |own: Tails<R>, other: Tails<R>, gap| {
        let possible = || {
            let deviance = Deviance::with_gap(own.upper, other.upper, gap, || other.ln_upper);
            [deviance.value, deviance.ln_ratio]
        };
        let ln_ratio = select(own.ln_upper.eq(other.ln_upper), 0.0, other.ln_upper - own.ln_upper);
        branch(own.upper.gt(0.0), possible, || [other.upper, ln_ratio])
    };
    let ([success, ln_success], [failure, ln_failure]) =
        (outcome(own, other, gap), outcome(own.swapped(), other.swapped(), -gap));
    (success + failure)
        .with_gradient_of(|| finite(ln_failure - ln_success).detach() * own.upper + cross_entropy(own, other))
}

/// With a gradient only through the `other` trial.
fn cross_entropy<R: Real>(own: Tails<R>, other: Tails<R>) -> Num<R> {
    0.0 - (times(own.upper.detach(), other.ln_upper) + times(own.lower.detach(), other.ln_lower))
}
