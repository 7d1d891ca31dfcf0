use std::f64::consts::PI;

use super::shared::location_scale::{self, MU, SIGMA, standardize};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level};
use crate::real::{Num, Real};
use crate::sample::{Random, X};
use crate::special::underflow::chained;
use crate::special::{Tails, expit, log1p_exp};

/// The logistic distribution with location `mu` and scale `sigma`.
#[derive(Clone, Copy, Debug)]
pub struct Logistic;

impl Density<3> for Logistic {
    const NAME: &'static str = "logistic";
    const ARGS: [Arg; 3] = [Arg::data("y", Domain::FINITE), MU, SIGMA];

    fn log_density<R: Real>(args: [Num<R>; 3]) -> Num<R> {
        Self::propto(args, [true; 3])
    }

    fn propto<R: Real>(args: [Num<R>; 3], [_, _, in_sigma]: [bool; 3]) -> Num<R> {
        location_scale::log_density(args, in_sigma, 0.0, |z| {
            let exponent = -z.abs();
            let less_one = exponent.exp_m1();
            let (odds, sum) = (exponent.exp(), less_one + 2.0);
            let slope = (less_one / sum).copysign(-z).with_curvature([z], || [-2.0 * odds / (sum * sum)]);
            [odds.ln_1p().mul_add(-2.0, exponent), slope]
        })
    }

    fn mean<R: Real>([_, mu, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(mu)
    }

    fn variance<R: Real>([_, _, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(sigma * sigma * (PI * PI / 3.0))
    }

    fn mode<R: Real>([_, mu, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(mu)
    }

    fn entropy<R: Real>([_, _, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(sigma.ln() + 2.0)
    }
}

impl Cdf<3> for Logistic {
    fn tails<R: Real>(args: [Num<R>; 3]) -> Tails<R> {
        let z = standardize(args);
        let along_z = |slope| chained(slope, z, || (-0.5 * z.abs()).exp());
        let (lower, upper) = (expit(z), expit(-z));
        let lower = lower.with_gradient_of(|| along_z(lower * upper));
        let ln_lower = (-log1p_exp(-z)).with_gradient_of(|| along_z(upper));
        let ln_upper = (-log1p_exp(z)).with_gradient_of(|| -along_z(lower));
        Tails::new([lower, upper.with_gradient_of(|| -lower)], [ln_lower, ln_upper])
    }
}

impl InverseCdf<3> for Logistic {
    fn inverse_cdf<R: Real>([p, mu, sigma]: [Num<R>; 3]) -> Num<R> {
        let q = 1.0 - p;
        let [logit, _] = (p.mul_add(2.0, -1.0) / q).ln_1p_parts(p / q);
        sigma.mul_add(logit, mu).with_partials([p, mu, sigma], || [sigma / (p * q), p.lit(1.0), logit])
    }

    fn at_level([_, mu, sigma]: [X; 3], level: Level) -> X {
        sigma.mul_add(level.tails.ln_lower - level.tails.ln_upper, mu)
    }

    fn draw([_, mu, sigma]: [X; 3], random: &mut Random<'_>) -> X {
        sigma.mul_add(random.uniform().symmetric(|p| Self::inverse_cdf([p, p.lit(0.0), p.lit(1.0)])), mu)
    }
}
