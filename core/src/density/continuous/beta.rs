use std::f64::consts::TAU;

use super::shared::{kept, power, power_at_zero, power_slope};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf};
use crate::real::{Num, Real, branch, select};
use crate::special::saddle::{Deviance, HALF_LN_TAU, ln_ratio};
use crate::special::{BetaLaw, Stirling, Tails, digamma_difference, ln_rising};

/// Below this, the saddle-point form of the slope in the other shape cancels.
const SMALL_SHAPE: f64 = 1.0 / 16.0;

/// The beta distribution on `[0, 1]`, with shapes `alpha` and `beta`.
#[derive(Clone, Copy, Debug)]
pub struct Beta;

impl Density<3> for Beta {
    const NAME: &'static str = "beta";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::UNIT),
        Arg::parameter("alpha", Domain::POSITIVE),
        Arg::parameter("beta", Domain::POSITIVE),
    ];

    /// The saddle-point form: the textbook terms cancel when the shapes are large.
    fn log_density<R: Real>(args @ [y, a, b]: [Num<R>; 3]) -> Num<R> {
        let (z, n) = (1.0 - y, a + b);
        let gap = y.mul_add(b, -(z * a));
        let left = Deviance::with_gap(a, n * y, gap, || n.ln() + y.ln());
        let right = Deviance::with_gap(b, n * z, -gap, || n.ln() + z.ln());
        let [at_a, at_b, at_n] = [a, b, n].map(Stirling::at);
        let remainders = at_n.remainder - at_a.remainder - at_b.remainder;
        let (share_a, share_b) = (a * (1.0 / n), b * (1.0 / n));

        let variance = share_a * b * (1.0 / TAU);
        let height = variance.sqrt() / (y * z);
        let usual = height.is_positive_normal() & share_a.min(variance).ge(y.min_positive());
        let by_height = || height.ln() + remainders - (left.value + right.value);
        let extreme = || {
            let ln_height = 0.5 * (ln_ratio(a, n) + b.ln()) - HALF_LN_TAU - (y * z).ln();
            let (near, far) = (select(y.eq(0.0), a, b), select(y.eq(0.0), b, a));
            let limit = power_at_zero(near, far.ln());
            select(y.eq(0.0) | y.eq(1.0), limit, ln_height + remainders - (left.value + right.value))
        };
        let d_a = share_b.mul_add(1.0 / a, left.ln_ratio) + (at_n.regular_slope - at_a.regular_slope);
        let d_b = share_a.mul_add(1.0 / b, right.ln_ratio) + (at_n.regular_slope - at_b.regular_slope);
        // A small shape hardly moves `n` from the other one, whose slope is then a difference of neighbours.
        let small_shape = || {
            let ln = select(a.lt(b), (-y).ln_1p(), y.ln());
            let d_larger = ln + digamma_difference(a.max(b), a.min(b));
            [
                branch(usual, by_height, extreme),
                select(a.lt(b), d_a, d_larger),
                select(a.lt(b), d_larger, d_b),
            ]
        };
        let [value, d_a, d_b] =
            branch(usual & a.min(b).ge(SMALL_SHAPE), || [by_height(), d_a, d_b], small_shape);
        value.with_partials(args, || [power_slope(a, y) - power_slope(b, z), d_a, d_b])
    }

    fn propto<R: Real>(args @ [y, a, b]: [Num<R>; 3], [in_y, in_a, in_b]: [bool; 3]) -> Num<R> {
        if in_a && in_b {
            return Self::log_density(args);
        }
        kept([
            (in_y || in_a, power(a, y, y.ln())),
            (in_y || in_b, power(b, 1.0 - y, (-y).ln_1p())),
            (in_a, ln_rising(a, b)),
            (in_b, ln_rising(b, a)),
        ])
    }
}

impl Cdf<3> for Beta {
    fn tails<R: Real>([y, a, b]: [Num<R>; 3]) -> Tails<R> {
        BetaLaw::new(a, b).tails(y)
    }
}

impl InverseCdf<3> for Beta {
    fn inverse_cdf<R: Real>([p, a, b]: [Num<R>; 3]) -> Num<R> {
        BetaLaw::new(a, b).quantile(p)
    }
}
