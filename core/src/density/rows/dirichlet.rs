//! The Dirichlet density, in the saddle-point form of the beta's.

use super::derived;
use crate::density::continuous::shared::{power, power_slope};
use crate::op::{Arg, Density, Domain, Rule};
use crate::real::{Num, Real, branch};
use crate::special::saddle::{Deviance, HALF_LN_TAU, ln_ratio};
use crate::special::{Stirling, trigamma, trigamma_difference};

pub const Y: Arg = Arg::data("y", Domain::UNIT);
pub const ALPHA: Arg = Arg::parameter("alpha", Domain::POSITIVE);
/// The sum of the rest of `alpha`'s row. Only second derivatives need it.
const OTHERS: Arg = derived("sum of the others");

pub struct Term;

impl Density<6> for Term {
    const NAME: &'static str = "dirichlet";
    const ARGS: [Arg; 6] = [Y, ALPHA, derived("sum of y"), derived("sum of alpha"), derived("slack"), OTHERS];

    fn log_density<R: Real>([y, alpha, mass, total, _, others]: [Num<R>; 6]) -> Num<R> {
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
            let d_alpha = deviance.ln_ratio + pole + (whole.regular_slope - own.regular_slope);
            let curvature = || [trigamma_difference(alpha, others), trigamma(total)];
            [power_slope(alpha, y), d_alpha.with_curvature([alpha, others], curvature)]
        })
    }

    fn propto<R: Real>(args @ [y, alpha, ..]: [Num<R>; 6], [_, in_alpha, ..]: [bool; 6]) -> Num<R> {
        if in_alpha { Self::log_density(args) } else { power(alpha, y, y.ln()) }
    }

    fn rules<R: Real>([_, _, mass, total, slack, _]: [Num<R>; 6]) -> Vec<Rule<R>> {
        vec![
            Rule::new(0, "part of a row that sums to 1", (mass - 1.0).abs().le(slack)),
            Rule::new(1, "part of a row with a finite sum", total.is_finite()),
        ]
    }
}
