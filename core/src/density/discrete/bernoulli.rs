use super::shared::{Chance, one_trial};
use crate::op::{Arg, Cdf, Density, Domain, Quantile};
use crate::real::{Num, Real};
use crate::sample::{Discrete, Sample, Sampler};
use crate::special::Tails;

/// One trial, with the chance `theta` of a 1.
#[derive(Clone, Copy, Debug)]
pub struct Bernoulli;

impl Density<2> for Bernoulli {
    const NAME: &'static str = "bernoulli";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::BINARY), Arg::parameter("theta", Domain::UNIT)];

    fn log_density<R: Real>([y, theta]: [Num<R>; 2]) -> Num<R> {
        Chance::Plain(theta).ln(y.eq(1.0))
    }

    fn mean<R: Real>([_, theta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(theta)
    }

    fn variance<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        Some(one_trial::variance(Self::tails(args)))
    }

    fn mode<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        Some(one_trial::mode(Self::tails(args)))
    }

    fn entropy<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        Some(one_trial::entropy(Self::tails(args)))
    }

    fn kl_divergence<R: Real>(args: [Num<R>; 2], other: [Num<R>; 2]) -> Option<Num<R>> {
        Some(one_trial::kl_divergence(Self::tails(args), Self::tails(other)))
    }
}

impl Cdf<2> for Bernoulli {
    fn tails<R: Real>([_, theta]: [Num<R>; 2]) -> Tails<R> {
        Chance::Plain(theta).tails()
    }
}

impl Quantile<2> for Bernoulli {}

impl Sample<2> for Bernoulli {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|[_, theta], random| random.bernoulli(Chance::Plain(theta).shares()))
    }
}
