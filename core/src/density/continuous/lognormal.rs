use std::f64::consts::{LN_2, LOG2_E};

use super::Normal;
use super::shared::location_scale::{MU, SIGMA};
use super::shared::{at_an_end, kept, scaled_exp, unless};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Random, X};
use crate::special::Tails;
use crate::special::saddle::{HALF_LN_TAU, ln_product};
use crate::special::underflow::vanishing_exp;

/// The rounding of a logarithm is felt from this size up.
const LARGE_LOG: f64 = 16.0;

/// The distribution whose logarithm is normal, with mean `mu` and standard deviation `sigma`.
#[derive(Clone, Copy, Debug)]
pub struct Lognormal;

impl Density<3> for Lognormal {
    const NAME: &'static str = "lognormal";
    const ARGS: [Arg; 3] = [Arg::data("y", Domain::NON_NEGATIVE_OR_INFINITE), MU, SIGMA];

    fn log_density<R: Real>(args: [Num<R>; 3]) -> Num<R> {
        Self::propto(args, [true; 3]) - HALF_LN_TAU
    }

    fn propto<R: Real>([y, mu, sigma]: [Num<R>; 3], [in_y, _, in_sigma]: [bool; 3]) -> Num<R> {
        let ln = y.ln();
        let width =
            if in_y && in_sigma { ln_product(y, sigma) } else { kept([(in_y, ln), (in_sigma, sigma.ln())]) };
        unless(at_an_end(y), Normal::propto([ln, mu, sigma], [true, true, false]) - width)
    }

    fn mean<R: Real>([_, mu, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(vanishing_exp((0.5 * sigma).mul_add(sigma, mu)))
    }

    fn variance<R: Real>([_, mu, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        let square = sigma * sigma;
        Some(scaled_exp(-(-square).exp_m1(), 2.0 * (mu + square)))
    }

    fn mode<R: Real>([_, mu, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(vanishing_exp((-sigma).mul_add(sigma, mu)))
    }

    fn entropy<R: Real>(args @ [_, mu, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(Normal::entropy(args)? + mu)
    }

    fn kl_divergence<R: Real>(args: [Num<R>; 3], other: [Num<R>; 3]) -> Option<Num<R>> {
        Normal::kl_divergence(args, other)
    }
}

impl Cdf<3> for Lognormal {
    fn tails<R: Real>([y, mu, sigma]: [Num<R>; 3]) -> Tails<R> {
        Normal::tails([y.ln(), mu, sigma])
    }

    /// Large logs would round each end on its own. So ends near the median are scaled by a power of 2 to near 1.
    fn reduce_interval<R: Real>(
        ends: [Num<R>; 2],
        [y, mu, sigma]: [Num<R>; 3],
    ) -> ([Num<R>; 2], [Num<R>; 3], Num<R>) {
        // Past this, the power of 2 would not be a normal number.
        let limit = y.by_precision(700.0, 85.0);
        let near = || {
            let is_near = |end: Num<R>| (end.ln() - mu).abs().le((8.0 * sigma).min(LARGE_LOG));
            select(is_near(ends[0]) & is_near(ends[1]), (mu * LOG2_E).round(), 0.0)
        };
        let power = branch(mu.abs().lt(LARGE_LOG) | mu.abs().gt(limit), || y.lit(0.0), near);
        let scale = (-power).pow2();
        (ends.map(|end| end * scale), [y, power.mul_add(-LN_2, mu), sigma], y.lit(-0.0))
    }
}

impl InverseCdf<3> for Lognormal {
    fn inverse_cdf<R: Real>(args: [Num<R>; 3]) -> Num<R> {
        vanishing_exp(Normal::inverse_cdf(args))
    }

    fn at_level(args: [X; 3], level: Level) -> X {
        vanishing_exp(Normal::at_level(args, level))
    }

    fn draw(args: [X; 3], random: &mut Random<'_>) -> X {
        vanishing_exp(Normal::draw(args, random))
    }
}
