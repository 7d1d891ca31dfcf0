//! The categorical distribution on logits, as `-log1p_exp(rivals - chosen)`, where `rivals` is the logsumexp of
//! the other classes. Unlike `chosen - logsumexp(all)`, this keeps its digits when the class is almost sure.
//!
//! A logit of minus infinity masks its class.

use super::derived;
use crate::op::{Arg, Density, Domain, Function, Rule};
use crate::real::{Num, Real, branch, select};
use crate::special::{expit, log1p_exp};

pub const Y: Arg = Arg::data("y", Domain::COUNT);
pub const ALPHA: Arg = Arg::intercept(Domain::BELOW_INFINITY);
/// The logits of the family with no design, which take the place of `alpha` in a term.
pub const BETA: Arg = Arg::parameter("beta", Domain::BELOW_INFINITY);
pub const OFFSET: Arg = Arg::offset(Domain::BELOW_INFINITY);
const LOGIT: [Arg; 5] = [Y, derived("index"), derived("x beta"), ALPHA, derived("offset")];

/// The logit of the outcome's class, and 0 for the others.
pub struct Chosen;

impl Function<5> for Chosen {
    const NAME: &'static str = "chosen_logit";
    const ARGS: [Arg; 5] = LOGIT;

    fn value<R: Real>([y, index, product, alpha, offset]: [Num<R>; 5]) -> Num<R> {
        select(y.eq(index), product + alpha + offset, 0.0)
    }
}

/// The logits of the other classes, and minus infinity for the outcome's.
pub struct Rival;

impl Function<5> for Rival {
    const NAME: &'static str = "rival_logit";
    const ARGS: [Arg; 5] = LOGIT;

    fn value<R: Real>([y, index, product, alpha, offset]: [Num<R>; 5]) -> Num<R> {
        select(y.eq(index), f64::NEG_INFINITY, product + alpha + offset)
    }
}

/// The log chance of the outcome's class and the chance of any other, from the log `odds` against it.
pub fn outcome<R: Real>(odds: Num<R>) -> [Num<R>; 2] {
    [-log1p_exp(odds), expit(odds)]
}

/// What to take from each rival's logit, for a `level` that is minus infinity where all are masked.
pub fn baseline<R: Real>(level: Num<R>) -> Num<R> {
    level.max(-level.max_finite())
}

/// A rival's part of the chance of all `rivals`.
pub fn share<R: Real>(logit: Num<R>, rivals: Num<R>) -> Num<R> {
    (logit - baseline(rivals)).exp()
}

/// The term of a row whose log odds a backend has found.
pub struct Outcome;

impl Density<2> for Outcome {
    const NAME: &'static str = "categorical_outcome";
    const ARGS: [Arg; 2] = [Arg::parameter("the log odds", Domain::NOT_NAN), Y];

    fn log_density<R: Real>([odds, _]: [Num<R>; 2]) -> Num<R> {
        let [value, others] = outcome(odds.detach());
        value.with_partials([odds], || [-others])
    }
}

pub struct Term;

impl Density<8> for Term {
    const NAME: &'static str = "categorical_logit";
    const ARGS: [Arg; 8] = [
        Y,
        derived("x beta"),
        ALPHA,
        derived("index"),
        derived("classes"),
        derived("chosen"),
        derived("rivals"),
        OFFSET,
    ];

    fn log_density<R: Real>([y, product, alpha, index, _, chosen, rivals, offset]: [Num<R>; 8]) -> Num<R> {
        let (logit, odds) = (product + alpha + offset, rivals - chosen);
        let value = branch(y.eq(index), || outcome(odds)[0], || y.lit(0.0));
        logit.lead_mixed_partials();
        value.with_partials([logit], || {
            let (others, is_own) = (outcome(odds)[1], y.eq(index));
            let slope = others * select(is_own, 1.0, -share(logit, rivals));
            // A rival's slope is minus its probability, whose two factors would cancel in `rivals`.
            let curvature = || {
                let in_chosen = -slope * expit(-odds);
                [select(is_own, 0.0, slope), in_chosen, select(is_own, -in_chosen, -slope * others)]
            };
            [slope.with_curvature([logit, chosen, rivals], curvature)]
        })
    }

    fn rules<R: Real>([y, product, alpha, _, classes, chosen, rivals, offset]: [Num<R>; 8]) -> Vec<Rule<R>> {
        let is_bounded = product.is_finite() & (product + alpha + offset).lt(f64::INFINITY);
        vec![
            Rule::new(0, "below the number of classes", y.lt(classes)),
            Rule::new(1, "finite, also with alpha and the offset", is_bounded),
            Rule::new(0, "in a row with some logit above -inf", chosen.max(rivals).gt(f64::NEG_INFINITY)),
        ]
    }
}
