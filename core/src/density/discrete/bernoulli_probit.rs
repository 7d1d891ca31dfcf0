use super::shared::one_trial;
use crate::op::{Arg, Cdf, Density, Domain, Glm, Quantile};
use crate::real::{Num, Real, select};
use crate::sample::{Discrete, Sample, Sampler};
use crate::special::{Tails, log_ndtr, ndtr, ndtri, normal_tails};

/// One trial, whose chance of a 1 is the standard normal cdf at `eta`.
#[derive(Clone, Copy, Debug)]
pub struct BernoulliProbit;

impl Density<2> for BernoulliProbit {
    const NAME: &'static str = "bernoulli_probit";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::BINARY), Arg::parameter("eta", Domain::NOT_NAN)];

    fn log_density<R: Real>([y, eta]: [Num<R>; 2]) -> Num<R> {
        log_ndtr(select(y.eq(1.0), eta, -eta))
    }

    fn mean<R: Real>([_, eta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(ndtr(eta))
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

impl Cdf<2> for BernoulliProbit {
    fn tails<R: Real>([_, eta]: [Num<R>; 2]) -> Tails<R> {
        normal_tails(eta).swapped()
    }
}

impl Glm<2> for BernoulliProbit {
    const PREDICTOR: usize = 1;

    fn link<R: Real>(_: [Num<R>; 2], mean: Num<R>) -> Option<Num<R>> {
        Some(ndtri(mean))
    }
}

impl Quantile<2> for BernoulliProbit {}

impl Sample<2> for BernoulliProbit {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|args, random| {
            let tails = Self::tails(args);
            random.bernoulli([tails.upper, tails.lower])
        })
    }
}
