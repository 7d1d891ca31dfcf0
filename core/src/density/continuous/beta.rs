use std::f64::consts::TAU;

use super::shared::beta::Shapes;
use super::shared::{kept, power, power_at_zero, power_slope};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Random, X};
use crate::special::saddle::{Deviance, HALF_LN_TAU, ln_ratio};
use crate::special::{
    BetaLaw, Stirling, Tails, digamma_difference, ln_factorial, ln_rising, ln_rising_power, trigamma,
    trigamma_difference,
};

/// Below this, the terms of the saddle-point form cancel.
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

        let height = (share_a * b * (1.0 / TAU)).sqrt() / (y * z);
        let d_a = share_b.mul_add(1.0 / a, left.ln_ratio) + (at_n.regular_slope - at_a.regular_slope);
        let d_b = share_a.mul_add(1.0 / b, right.ln_ratio) + (at_n.regular_slope - at_b.regular_slope);
        let saddle_point =
            |ln_height: Num<R>| [ln_height + remainders - (left.value + right.value), d_a, d_b];
        let is_small = a.min(b).lt(SMALL_SHAPE);
        let usual = height.is_positive_normal() & share_a.ge(y.min_positive()) & !is_small;
        let rare = || {
            let by_small_shape = || {
                let [value, d_larger] = small_shape(args);
                [value, select(a.lt(b), d_a, d_larger), select(a.lt(b), d_larger, d_b)]
            };
            let by_logs = || saddle_point(0.5 * (ln_ratio(a, n) + b.ln()) - HALF_LN_TAU - (y * z).ln());
            let [value, d_a, d_b] = branch(is_small, by_small_shape, by_logs);
            let (near, far) = (select(y.eq(0.0), a, b), select(y.eq(0.0), b, a));
            [select(y.eq(0.0) | y.eq(1.0), power_at_zero(near, far.ln()), value), d_a, d_b]
        };
        let [value, d_a, d_b] = branch(usual, || saddle_point(height.ln()), rare);
        value.with_partials(args, || {
            let mixed = || trigamma(n);
            [
                power_slope(a, y) - power_slope(b, z),
                d_a.with_curvature(args, || [1.0 / y, trigamma_difference(a, b), mixed()]),
                d_b.with_curvature(args, || [-1.0 / z, mixed(), trigamma_difference(b, a)]),
            ]
        })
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

    fn mean<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(Shapes::new(alpha, beta).mean())
    }

    fn variance<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(Shapes::new(alpha, beta).variance())
    }

    fn mode<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(Shapes::new(alpha, beta).mode())
    }

    fn entropy<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(Shapes::new(alpha, beta).entropy())
    }

    fn kl_divergence<R: Real>(
        [_, alpha, beta]: [Num<R>; 3],
        [_, other_alpha, other_beta]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        let other_law = Shapes::new(other_alpha, other_beta);
        Some(Shapes::new(alpha, beta).kl_divergence(other_law))
    }
}

impl Cdf<3> for Beta {
    fn tails<R: Real>([y, a, b]: [Num<R>; 3]) -> Tails<R> {
        BetaLaw::new(a, b).tails(y)
    }
}

impl InverseCdf<3> for Beta {
    fn inverse_cdf<R: Real>([p, a, b]: [Num<R>; 3]) -> Num<R> {
        BetaLaw::new(a, b).quantile(p, 1.0 - p)
    }

    fn at_level(args @ [_, alpha, beta]: [X; 3], level: Level) -> X {
        level.solve::<Self, _>(args, || {
            BetaLaw::new(alpha, beta).quantile(level.tails.lower, level.tails.upper)
        })
    }

    fn draw([_, a, b]: [X; 3], random: &mut Random<'_>) -> X {
        random.beta(a, b)[0]
    }
}

/// The log density and its slope in the larger shape, where the smaller one is below 1. There
/// `1 / B(a, b) = a b / (a + b) Gamma(1 + a + b) / (Gamma(1 + a) Gamma(1 + b))`.
fn small_shape<R: Real>([y, a, b]: [Num<R>; 3]) -> [Num<R>; 2] {
    let (small, large, z) = (a.min(b), a.max(b), 1.0 - y);
    let x = select(a.lt(b), y, z);
    let [ln_rest, _] = (-x).ln_1p_parts(select(a.lt(b), z, y));
    let ln_height = ln_ratio(small, y * z) - (small / large).ln_1p();
    let ln_power = ln_rising_power(small, large + 1.0, x) - ln_factorial(small);
    [ln_height + large.mul_add(ln_rest, ln_power), ln_rest + digamma_difference(large, small)]
}
