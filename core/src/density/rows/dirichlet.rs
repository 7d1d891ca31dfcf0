//! The Dirichlet density, in the saddle-point form of the beta's.

use super::derived;
use crate::density::continuous::shared::{power, power_slope};
use crate::op::{Arg, Density, Domain, Rule};
use crate::real::{Num, Real, branch};
use crate::special::Stirling;
use crate::special::saddle::{Deviance, HALF_LN_TAU, ln_ratio};

pub const Y: Arg = Arg::data("y", Domain::UNIT);
pub const ALPHA: Arg = Arg::parameter("alpha", Domain::POSITIVE);

pub struct Term;

impl Density<5> for Term {
    const NAME: &'static str = "dirichlet";
    const ARGS: [Arg; 5] = [Y, ALPHA, derived("sum of y"), derived("sum of alpha"), derived("slack")];

    fn log_density<R: Real>([y, alpha, mass, total, _]: [Num<R>; 5]) -> Num<R> {
        let [own, whole] = [alpha, total].map(Stirling::at);
        let deviance = Deviance::with_gap(alpha, total * y, total.mul_add(y, -alpha), || total.ln() + y.ln());
        // Along the row, alpha ln(total y / alpha) adds up to the negated deviances and total (mass - 1).
        let inside = || alpha * (mass - 1.0) - deviance.value - y.ln();
        let at_zero = || power(alpha, y, y.ln()) + alpha * (ln_ratio(total, alpha) + mass);
        let width = |x: Num<R>, at: &Stirling<R>| 0.5 * x.ln() - HALF_LN_TAU - at.remainder;
        let value =
            branch(y.gt(0.0), inside, at_zero) + (width(alpha, &own) - alpha / total * width(total, &whole));
        value.with_partials([y, alpha], || {
            let pole = (total - alpha) / total / alpha;
            [power_slope(alpha, y), deviance.ln_ratio + pole + (whole.regular_slope - own.regular_slope)]
        })
    }

    fn propto<R: Real>(args @ [y, alpha, ..]: [Num<R>; 5], [_, in_alpha, ..]: [bool; 5]) -> Num<R> {
        if in_alpha { Self::log_density(args) } else { power(alpha, y, y.ln()) }
    }

    fn rules<R: Real>([_, _, mass, total, slack]: [Num<R>; 5]) -> Vec<Rule<R>> {
        vec![
            Rule::new(0, "part of a row that sums to 1", (mass - 1.0).abs().le(slack)),
            Rule::new(1, "part of a row with a finite sum", total.is_finite()),
        ]
    }
}
