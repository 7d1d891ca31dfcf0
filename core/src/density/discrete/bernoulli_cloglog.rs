use super::shared::one_trial;
use crate::density::continuous::shared::hazard;
use crate::op::{Arg, Cdf, Density, Domain, Glm, Quantile};
use crate::real::{Num, Real, select};
use crate::sample::{Discrete, Sample, Sampler};
use crate::special::Tails;
use crate::special::underflow::vanishing_exp;

/// One trial, whose chance of a 1 is `1 - exp(-exp(eta))`: that of an event under a cumulative hazard of `exp(eta)`.
#[derive(Clone, Copy, Debug)]
pub struct BernoulliCloglog;

impl Density<2> for BernoulliCloglog {
    const NAME: &'static str = "bernoulli_cloglog";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::BINARY), Arg::parameter("eta", Domain::NOT_NAN)];

    fn log_density<R: Real>(args @ [y, _]: [Num<R>; 2]) -> Num<R> {
        let tails = Self::tails(args);
        select(y.eq(1.0), tails.ln_upper, tails.ln_lower)
    }

    fn mean<R: Real>(args: [Num<R>; 2]) -> Option<Num<R>> {
        Some(Self::tails(args).upper)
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

impl Cdf<2> for BernoulliCloglog {
    fn tails<R: Real>([_, eta]: [Num<R>; 2]) -> Tails<R> {
        hazard::tails(vanishing_exp(eta), || eta).swapped()
    }
}

impl Glm<2> for BernoulliCloglog {
    const PREDICTOR: usize = 1;

    fn link<R: Real>(_: [Num<R>; 2], mean: Num<R>) -> Option<Num<R>> {
        Some(hazard::at_probability(mean).ln())
    }
}

impl Quantile<2> for BernoulliCloglog {}

impl Sample<2> for BernoulliCloglog {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|args, random| {
            let tails = Self::tails(args);
            random.bernoulli([tails.upper, tails.lower])
        })
    }
}
