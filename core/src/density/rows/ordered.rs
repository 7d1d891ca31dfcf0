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
pub const OFFSET: Arg = Arg::offset(Domain::NOT_NAN);

/// The log chance of not passing a cut point that `eta` is `beyond` by so much, and minus its slope.
pub fn side<R: Real>(beyond: Num<R>) -> [Num<R>; 2] {
    [-log1p_exp(beyond), expit(beyond)]
}

/// The term of the `gap` between a class's two cut points, and its slope.
pub fn width<R: Real>(gap: Num<R>) -> [Num<R>; 2] {
    [log1m_exp(-gap), 1.0 / gap.exp_m1()]
}

pub struct Term;

impl Density<8> for Term {
    const NAME: &'static str = "ordered_logistic";
    const ARGS: [Arg; 8] =
        [Y, ETA, CUTS, derived("gap below"), derived("gap above"), derived("index"), derived("cuts"), OFFSET];

    fn log_density<R: Real>([y, eta, cut, below, above, index, cuts, offset]: [Num<R>; 8]) -> Num<R> {
        let (upper, eta) = (y.eq(index), eta + offset);
        let beside = || {
            let (inner, sign) = (y.gt(0.0) & y.lt(cuts), select(upper, 1.0, -1.0));
            let [side, pull] = side(sign * (eta - cut));
            let [width, push] = width(select(upper, below, above));
            (select(inner & upper, width, 0.0) + side)
                .with_partials([eta, cut], || [-sign * pull, sign * (pull + select(inner, push, 0.0))])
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
