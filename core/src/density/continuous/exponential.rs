use super::shared::{hazard, kept};
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf, Level};
use crate::real::{Num, Real};
use crate::sample::{Random, X};
use crate::special::Tails;
use crate::special::divergence;
use crate::special::saddle::ln_product;

/// The exponential distribution with rate `beta`.
#[derive(Clone, Copy, Debug)]
pub struct Exponential;

impl Density<2> for Exponential {
    const NAME: &'static str = "exponential";
    const ARGS: [Arg; 2] =
        [Arg::data("y", Domain::NON_NEGATIVE_OR_INFINITE), Arg::parameter("beta", Domain::POSITIVE)];

    fn log_density<R: Real>(args: [Num<R>; 2]) -> Num<R> {
        Self::propto(args, [true; 2])
    }

    fn propto<R: Real>([y, beta]: [Num<R>; 2], [_, in_beta]: [bool; 2]) -> Num<R> {
        kept([(true, -beta * y), (in_beta, beta.ln())])
    }

    fn mean<R: Real>([_, beta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(1.0 / beta)
    }

    fn variance<R: Real>([_, beta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(1.0 / beta / beta)
    }

    fn mode<R: Real>([_, beta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(beta.lit(0.0))
    }

    fn entropy<R: Real>([_, beta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(1.0 - beta.ln())
    }

    fn kl_divergence<R: Real>([_, beta]: [Num<R>; 2], [_, other_beta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(divergence::of_ratio(other_beta, beta))
    }
}

impl Cdf<2> for Exponential {
    fn tails<R: Real>([y, beta]: [Num<R>; 2]) -> Tails<R> {
        hazard::tails(beta * y, || ln_product(beta, y))
    }
}

impl InverseCdf<2> for Exponential {
    fn inverse_cdf<R: Real>([p, beta]: [Num<R>; 2]) -> Num<R> {
        hazard::at_probability(p) / beta
    }

    fn at_level([_, beta]: [X; 2], level: Level) -> X {
        hazard::quantile(level.tails, |h| h / beta, 1.0 / beta, 1.0)
    }

    fn draw([_, beta]: [X; 2], random: &mut Random<'_>) -> X {
        random.exponential() / beta
    }
}
