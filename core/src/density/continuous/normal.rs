use super::shared::location_scale::{self, MU, SIGMA, Y, standardize};
use crate::op::{Arg, Cdf, Density, Glm, InverseCdf, Level};
use crate::real::{Num, Real};
use crate::sample::{Random, X};
use crate::special::divergence;
use crate::special::saddle::HALF_LN_TAU;
use crate::special::{Tails, ndtri, normal_tails};

/// The normal distribution with mean `mu` and standard deviation `sigma`.
#[derive(Clone, Copy, Debug)]
pub struct Normal;

impl Density<3> for Normal {
    const NAME: &'static str = "normal";
    const ARGS: [Arg; 3] = [Y, MU, SIGMA];

    fn log_density<R: Real>(args: [Num<R>; 3]) -> Num<R> {
        location_scale::log_density(args, true, -HALF_LN_TAU, kernel)
    }

    fn propto<R: Real>(args: [Num<R>; 3], [_, _, in_sigma]: [bool; 3]) -> Num<R> {
        location_scale::log_density(args, in_sigma, 0.0, kernel)
    }

    fn mean<R: Real>([_, mu, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(mu)
    }

    fn variance<R: Real>([_, _, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(sigma * sigma)
    }

    fn mode<R: Real>([_, mu, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(mu)
    }

    fn entropy<R: Real>([_, _, sigma]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(sigma.ln() + (HALF_LN_TAU + 0.5))
    }

    fn kl_divergence<R: Real>(
        [_, mu, sigma]: [Num<R>; 3],
        [_, other_mu, other_sigma]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        let z = (mu - other_mu) / other_sigma;
        Some(0.5 * z.mul_add(z, divergence::of_squared_ratio(sigma, other_sigma)))
    }
}

impl Cdf<3> for Normal {
    fn tails<R: Real>(args: [Num<R>; 3]) -> Tails<R> {
        normal_tails(standardize(args))
    }
}

impl InverseCdf<3> for Normal {
    fn inverse_cdf<R: Real>([p, mu, sigma]: [Num<R>; 3]) -> Num<R> {
        sigma.mul_add(ndtri(p), mu)
    }

    fn at_level([y, mu, sigma]: [X; 3], level: Level) -> X {
        sigma.mul_add(level.symmetric::<StdNormal, _>([y]), mu)
    }

    fn draw([_, mu, sigma]: [X; 3], random: &mut Random<'_>) -> X {
        sigma.mul_add(random.normal(), mu)
    }
}

impl Glm<3> for Normal {
    const PREDICTOR: usize = 1;
    const GLM_NAME: &'static str = "normal_id";
    const LEAST_SQUARES: bool = true;

    fn link<R: Real>(_: [Num<R>; 3], mean: Num<R>) -> Option<Num<R>> {
        Some(mean)
    }

    fn scale<R: Real>([_, _, sigma]: [Num<R>; 3]) -> Num<R> {
        sigma * sigma
    }
}

/// `-z^2 / 2` and its slope.
fn kernel<R: Real>(z: Num<R>) -> [Num<R>; 2] {
    [-0.5 * z * z, -z]
}

/// The normal distribution with mean 0 and standard deviation 1.
#[derive(Clone, Copy, Debug)]
pub struct StdNormal;

impl Density<1> for StdNormal {
    const NAME: &'static str = "std_normal";
    const ARGS: [Arg; 1] = [Y];

    fn log_density<R: Real>(args: [Num<R>; 1]) -> Num<R> {
        Normal::log_density(standard(args))
    }

    fn propto<R: Real>(args: [Num<R>; 1], _: [bool; 1]) -> Num<R> {
        Normal::propto(standard(args), [true, false, false])
    }
}

impl Cdf<1> for StdNormal {
    fn tails<R: Real>([y]: [Num<R>; 1]) -> Tails<R> {
        normal_tails(y)
    }
}

impl InverseCdf<1> for StdNormal {
    fn inverse_cdf<R: Real>([p]: [Num<R>; 1]) -> Num<R> {
        ndtri(p)
    }

    fn at_level(args: [X; 1], level: Level) -> X {
        level.symmetric::<Self, _>(args)
    }

    fn draw(_: [X; 1], random: &mut Random<'_>) -> X {
        random.normal()
    }
}

fn standard<R: Real>([y]: [Num<R>; 1]) -> [Num<R>; 3] {
    [y, y.lit(0.0), y.lit(1.0)]
}
