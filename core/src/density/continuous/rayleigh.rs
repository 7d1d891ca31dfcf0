use std::f64::consts::{FRAC_PI_2, LN_2, SQRT_2};

use super::shared::location_scale::{SIGMA, standardize};
use super::shared::{hazard, kept, unless};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level};
use crate::real::{Num, Real, branch};
use crate::sample::{Random, X};
use crate::special::Tails;
use crate::special::divergence::{self, EULER};
use crate::special::saddle::ln_ratio;

/// The Rayleigh distribution with scale `sigma`.
#[derive(Clone, Copy, Debug)]
pub struct Rayleigh;

impl Density<2> for Rayleigh {
    const NAME: &'static str = "rayleigh";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::NON_NEGATIVE_OR_INFINITE), SIGMA];

    fn log_density<R: Real>(args @ [y, sigma]: [Num<R>; 2]) -> Num<R> {
        let z = y / sigma;
        let ln_height = branch(z.is_positive_normal(), || ln_ratio(z, sigma), || y.ln() - 2.0 * sigma.ln());
        let value = unless(!z.is_finite(), (-0.5 * z).mul_add(z, ln_height));
        value.with_partials(args, || [1.0 / y.abs() - z / sigma, z.mul_add(z, -2.0) / sigma])
    }

    fn propto<R: Real>(args @ [y, sigma]: [Num<R>; 2], [in_y, in_sigma]: [bool; 2]) -> Num<R> {
        if in_y && in_sigma {
            return Self::log_density(args);
        }
        let z = y / sigma;
        unless(!z.is_finite(), kept([(true, -0.5 * z * z), (in_y, y.ln()), (in_sigma, -2.0 * sigma.ln())]))
    }

    fn mean<R: Real>([_, sigma]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(sigma * FRAC_PI_2.sqrt())
    }

    fn variance<R: Real>([_, sigma]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(sigma * sigma * (2.0 - FRAC_PI_2))
    }

    fn mode<R: Real>([_, sigma]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(sigma)
    }

    fn entropy<R: Real>([_, sigma]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(sigma.ln() + (1.0 + 0.5 * (EULER - LN_2)))
    }

    fn kl_divergence<R: Real>([_, sigma]: [Num<R>; 2], [_, other_sigma]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(divergence::of_squared_ratio(sigma, other_sigma))
    }
}

impl Cdf<2> for Rayleigh {
    fn tails<R: Real>([y, sigma]: [Num<R>; 2]) -> Tails<R> {
        let z = standardize([y, y.lit(0.0), sigma]);
        hazard::tails(0.5 * z * z, || ln_ratio(y, sigma).mul_add(2.0, -LN_2))
    }
}

impl InverseCdf<2> for Rayleigh {
    fn inverse_cdf<R: Real>([p, sigma]: [Num<R>; 2]) -> Num<R> {
        sigma * (2.0 * hazard::at_probability(p)).sqrt()
    }

    fn at_level([_, sigma]: [X; 2], level: Level) -> X {
        hazard::quantile(level.tails, |h| sigma * (2.0 * h).sqrt(), SQRT_2 * sigma, 0.5)
    }

    fn draw([_, sigma]: [X; 2], random: &mut Random<'_>) -> X {
        sigma * (2.0 * random.exponential()).sqrt()
    }
}
