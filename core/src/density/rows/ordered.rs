//! The ordered logistic distribution. With `c[y - 1] < c[y]` around the class `y`,
//!
//! ```text
//! P(y) = expit(eta - c[y - 1]) expit(c[y] - eta) (1 - exp(c[y - 1] - c[y]))
//! ```
//!
//! so only those two cut points take part, and nothing cancels in the logarithm.

use super::derived;
use crate::op::{Arg, Density, Domain, Rule};
use crate::real::{Num, Real, select};
use crate::special::{expit, log1m_exp};

pub const Y: Arg = Arg::data("y", Domain::COUNT);
pub const ETA: Arg = Arg::parameter("eta", Domain::FINITE);
pub const CUTS: Arg = Arg::parameter("c", Domain::FINITE);
pub const OFFSET: Arg = Arg::offset(Domain::NOT_NAN);

/// `ln(1 - exp(-gap))` for the `gap` between a class's two cut points, and its slope.
pub fn gap_term<R: Real>(gap: Num<R>) -> [Num<R>; 2] {
    // Differentiating the quotient would give NaN once the exponential overflows.
    let slope = 1.0 / gap.exp_m1();
    [log1m_exp(-gap), slope.with_partials([gap], || [-slope * (1.0 + slope)])]
}

/// `ln P(y)`, then its partials in `eta`, `lower` and `upper`. An end class lacks one cut point, and its [`gap_term`] is 0.
pub fn class_term<R: Real>(
    [y, eta, lower, upper, cuts]: [Num<R>; 5],
    [of_gap, d_gap]: [Num<R>; 2],
) -> [Num<R>; 4] {
    let side = |is_missing, beyond: Num<R>| {
        [beyond.max(0.0), (-beyond.abs()).exp(), expit(beyond)].map(|x| select(is_missing, 0.0, x))
    };
    let ([below, a, up], [above, b, down]) = (side(y.eq(0.0), lower - eta), side(y.eq(cuts), eta - upper));
    // -ln expit(-x) = max(x, 0) + ln(1 + e^-|x|), and the two sides share one logarithm: (1 + a)(1 + b) = 1 + (a b + a + b).
    let of_sides = (below + above) + a.mul_add(b, a + b).ln_1p();
    [of_gap - of_sides, up - down, -(up + d_gap), down + d_gap]
}

/// [`gap_term`] of the class `y`.
pub fn own_gap_term<R: Real>([y, lower, upper, cuts]: [Num<R>; 4]) -> [Num<R>; 2] {
    let is_inner = y.gt(0.0) & y.lt(cuts);
    gap_term(select(is_inner, upper - lower, 1.0)).map(|x| select(is_inner, x, 0.0))
}

pub struct Term;

impl Density<6> for Term {
    const NAME: &'static str = "ordered_logistic";
    const ARGS: [Arg; 6] = [Y, ETA, CUTS, CUTS, derived("cuts"), OFFSET];

    fn log_density<R: Real>([y, eta, lower, upper, cuts, offset]: [Num<R>; 6]) -> Num<R> {
        let eta = eta + offset;
        let args = [y, eta, lower, upper, cuts].map(Num::detach);
        let [value, partials @ ..] = class_term(args, own_gap_term([y, lower, upper, cuts].map(Num::detach)));
        value.with_partials([eta, lower, upper], || partials)
    }

    fn rules<R: Real>([y, _, _, _, cuts, _]: [Num<R>; 6]) -> Vec<Rule<R>> {
        vec![Rule::new(0, "at most the number of cut points", y.le(cuts))]
    }
}

/// 0 for a cut point and the next, or NaN unless they rise.
pub struct Rising;

impl Density<2> for Rising {
    const NAME: &'static str = "rising";
    const ARGS: [Arg; 2] = [CUTS, CUTS];

    fn log_density<R: Real>([cut, _]: [Num<R>; 2]) -> Num<R> {
        cut.lit(0.0)
    }

    fn rules<R: Real>([cut, next]: [Num<R>; 2]) -> Vec<Rule<R>> {
        vec![Rule::new(0, "below the cut point after it", cut.lt(next))]
    }
}
