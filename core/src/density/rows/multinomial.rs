//! The multinomial distribution, by chances and by logits.
//!
//! Its counts are independent Poisson variables with the means `n theta`, given that they sum to `n`. So its log mass
//! is the sum of theirs, in saddle-point form, less that of a Poisson variable with mean `n` at `n`.

use super::derived;
use crate::density::discrete::shared::peak;
use crate::op::{Arg, Density, Domain, Rule};
use crate::real::{Num, Real, branch, select};
use crate::special::Stirling;
use crate::special::saddle::Deviance;

pub const Y: Arg = Arg::data("y", Domain::COUNT);
pub const N: Arg = Arg::data("n", Domain::COUNT);
pub const THETA: Arg = Arg::parameter("theta", Domain::UNIT);
pub const GAMMA: Arg = Arg::parameter("gamma", Domain::BELOW_INFINITY);

/// The arguments of one class's term. Each class has a size: its chance, its odds or its concentration.
///
/// The `total` is that of the row's sizes, and `others` is that without this class. A family has its own use for `extra`.
pub const fn term_args(parameter: Arg) -> [Arg; 7] {
    [Y, parameter, N, derived("sum of y"), derived("total"), derived("extra"), derived("others")]
}

/// The rule on a row of counts. A `sum` that the type cannot hold has been rounded.
pub fn sums_to_n<R: Real>(sum: Num<R>, n: Num<R>) -> Rule<R> {
    let slack = select(n.lt(2.0 / n.epsilon()), 0.0, 8.0 * n.epsilon() * n);
    Rule::new(0, "part of a row that sums to n", (sum - n).abs().le(slack))
}

/// `peak(y) - (y / n) peak(n)` with [`peak::poisson`], for `y >= 1` of `n` trials, which leave `z` for other classes.
pub fn peak_share<R: Real>(y: Num<R>, z: Num<R>, n: Num<R>) -> Num<R> {
    // With most of the trials in one class, the two peaks would cancel.
    let most = || {
        let remainders = Stirling::remainder_from_one(n) - Stirling::remainder_from_one(y);
        (z / y).ln_1p().mul_add(0.5, remainders)
    };
    branch(y.le(z), || peak::poisson(y), most) + select(y.le(z), -y, z) / n * peak::poisson(n)
}

/// The term of chances. `extra` is how far from 1 their total may be.
pub struct ChanceTerm;

impl Density<7> for ChanceTerm {
    const NAME: &'static str = "multinomial";
    const ARGS: [Arg; 7] = term_args(THETA);

    fn log_density<R: Real>([y, theta, n, _, total, ..]: [Num<R>; 7]) -> Num<R> {
        let present = || {
            let deviance = Deviance::with_gap(y, n * theta, n.mul_add(theta, -y), || n.ln() + theta.ln());
            y.mul_add(total - 1.0, peak_share(y, n.count_sub(y).max(0.0), n) - deviance.value)
        };
        let value = branch(y.gt(0.0), present, || -n * theta);
        value.with_partials([theta], || [select(y.eq(0.0), 0.0, y / theta.abs())])
    }

    fn rules<R: Real>([_, _, n, sum, total, slack, _]: [Num<R>; 7]) -> Vec<Rule<R>> {
        vec![sums_to_n(sum, n), Rule::new(1, "part of a row that sums to 1", (total - 1.0).abs().le(slack))]
    }
}

/// The term of logits. `extra` is the largest of the row, and the odds are relative to that class.
pub struct LogitTerm;

impl Density<7> for LogitTerm {
    const NAME: &'static str = "multinomial_logit";
    const ARGS: [Arg; 7] = term_args(GAMMA);

    fn log_density<R: Real>([y, gamma, n, _, total, largest, others]: [Num<R>; 7]) -> Num<R> {
        let (z, p, q) = (n.count_sub(y).max(0.0), (gamma - largest).exp() / total, others / total);
        let gap = z.mul_add(p, -(y * q));
        let present = || {
            // A subnormal chance has lost digits, which its logarithm still has.
            let mean = select(p.lt(n.min_positive()), 0.0, n * p);
            let deviance = Deviance::with_gap(y, mean, gap, || (gamma - largest) + (n / total).ln());
            peak_share(y, z, n) - deviance.value
        };
        branch(y.gt(0.0), present, || -n * p).with_partials([gamma], || {
            [(-gap).with_curvature([gamma, others], || [-n * p * q, n * p / total])]
        })
    }

    fn rules<R: Real>([_, _, n, sum, _, largest, _]: [Num<R>; 7]) -> Vec<Rule<R>> {
        vec![sums_to_n(sum, n), Rule::new(1, "in a row with some logit above -inf", largest.is_finite())]
    }
}
