//! The ordered logistic distribution. With `c[y - 1] < c[y]` around the class `y`,
//!
//! ```text
//! P(y) = expit(eta - c[y - 1]) expit(c[y] - eta) (1 - exp(c[y - 1] - c[y]))
//! ```
//!
//! so its logarithm is a sum over the cut points in which at most two take part, and nothing cancels.

use super::derived;
use crate::op::{Arg, Density, Domain, Rule};
use crate::real::{Num, Real, branch, select};
use crate::special::{expit, log1m_exp, log1p_exp};

pub const Y: Arg = Arg::data("y", Domain::COUNT);
pub const ETA: Arg = Arg::parameter("eta", Domain::FINITE);
pub const CUTS: Arg = Arg::parameter("c", Domain::FINITE);

pub struct Term;

impl Density<8> for Term {
    const NAME: &'static str = "ordered_logistic";
    const ARGS: [Arg; 8] = [
        Y,
        ETA,
        CUTS,
        derived("gap below"),
        derived("gap above"),
        derived("index"),
        derived("cuts"),
        Arg::OFFSET,
    ];

    fn log_density<R: Real>([y, eta, cut, below, above, index, cuts, offset]: [Num<R>; 8]) -> Num<R> {
        let (upper, eta) = (y.eq(index), eta + offset);
        let beside = || {
            let (inner, gap) = (y.gt(0.0) & y.lt(cuts), select(upper, below, above));
            let (sign, distance) = (select(upper, 1.0, -1.0), select(upper, eta - cut, cut - eta));
            let value = select(inner & upper, log1m_exp(-gap), 0.0) - log1p_exp(distance);
            value.with_partials([eta, cut], || {
                let pull = sign * expit(distance);
                [-pull, pull + select(inner, sign / gap.exp_m1(), 0.0)]
            })
        };
        branch(upper | y.eq(index + 1.0), beside, || y.lit(0.0))
    }

    fn rules<R: Real>([y, _, _, below, _, index, cuts, _]: [Num<R>; 8]) -> Vec<Rule<R>> {
        vec![
            Rule::new(0, "at most the number of cut points", y.le(cuts)),
            Rule::new(2, "above the cut point before it", below.gt(0.0) | index.eq(0.0)),
        ]
    }
}
