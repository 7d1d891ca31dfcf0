use super::shared::{Chance, one_trial};
use crate::op::{Arg, Cdf, Density, Domain, Glm, Quantile};
use crate::real::{Num, Real};
use crate::sample::{Discrete, Sample, Sampler};
use crate::special::{Tails, logit};

/// One trial, with the log odds `eta` of a 1.
#[derive(Clone, Copy, Debug)]
pub struct BernoulliLogit;

impl Density<2> for BernoulliLogit {
    const NAME: &'static str = "bernoulli_logit";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::BINARY), Arg::parameter("eta", Domain::NOT_NAN)];

    fn log_density<R: Real>([y, eta]: [Num<R>; 2]) -> Num<R> {
        Chance::Logit(eta).ln(y.eq(1.0))
    }

    fn mean<R: Real>([_, eta]: [Num<R>; 2]) -> Option<Num<R>> {
        Some(Chance::Logit(eta).shares()[0])
    }

    fn variance<R: Real>([_, eta]: [Num<R>; 2]) -> Option<Num<R>> {
        let [p, q] = Chance::Logit(eta).shares();
        Some(p * q)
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

impl Cdf<2> for BernoulliLogit {
    fn tails<R: Real>([_, eta]: [Num<R>; 2]) -> Tails<R> {
        Chance::Logit(eta).tails()
    }
}

impl Glm<2> for BernoulliLogit {
    const PREDICTOR: usize = 1;

    fn link<R: Real>(_: [Num<R>; 2], mean: Num<R>) -> Option<Num<R>> {
        Some(logit(mean))
    }
}

impl Quantile<2> for BernoulliLogit {}

impl Sample<2> for BernoulliLogit {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|[_, eta], random| random.bernoulli(Chance::Logit(eta).shares()))
    }
}
