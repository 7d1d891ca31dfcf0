use super::shared::{Chance, tails, trials};
use crate::op::{Arg, Cdf, Density, Domain, Glm, Quantile, Rule};
use crate::real::{Num, Real, select};
use crate::sample::{Discrete, Sample, Sampler};
use crate::special::Tails;
use crate::special::saddle::ln_ratio;

/// The successes in `n` trials, each with the log odds `eta`.
#[derive(Clone, Copy, Debug)]
pub struct BinomialLogit;

impl Density<3> for BinomialLogit {
    const NAME: &'static str = "binomial_logit";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::COUNT),
        Arg::data("n", Domain::COUNT),
        Arg::parameter("eta", Domain::NOT_NAN),
    ];

    fn log_density<R: Real>([y, n, eta]: [Num<R>; 3]) -> Num<R> {
        trials::log_mass(y, n, Chance::Logit(eta))
    }

    fn propto<R: Real>([y, n, eta]: [Num<R>; 3], _: [bool; 3]) -> Num<R> {
        Chance::Logit(eta).ln_powers(y, n.count_sub(y))
    }

    fn rules<R: Real>([y, n, _]: [Num<R>; 3]) -> Vec<Rule<R>> {
        trials::rules(y, n)
    }

    fn mean<R: Real>([_, n, eta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(n * Chance::Logit(eta).shares()[0])
    }

    fn variance<R: Real>([_, n, eta]: [Num<R>; 3]) -> Option<Num<R>> {
        let [p, q] = Chance::Logit(eta).shares();
        Some(n * p * q)
    }

    fn mode<R: Real>([_, n, eta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(trials::mode(n, Chance::Logit(eta).shares()[0]))
    }

    fn entropy<R: Real>([_, n, eta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(trials::entropy(n, Chance::Logit(eta)))
    }

    fn kl_divergence<R: Real>(
        [_, n, eta]: [Num<R>; 3],
        [_, other_n, other_eta]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        Some(trials::kl_divergence([n, other_n], [eta, other_eta].map(Chance::Logit)))
    }
}

impl Cdf<3> for BinomialLogit {
    fn tails<R: Real>([y, n, eta]: [Num<R>; 3]) -> Tails<R> {
        tails::by_odds(y, n.count_sub(y), eta.exp(), eta)
    }

    fn support<R: Real>([_, n, _]: [Num<R>; 3]) -> [Num<R>; 2] {
        [n.lit(0.0), n]
    }

    fn mass_ratio<R: Real>([y, n, eta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some((n - y) / (y + 1.0) * eta.exp())
    }
}

impl Glm<3> for BinomialLogit {
    const PREDICTOR: usize = 2;

    fn link<R: Real>([_, n, _]: [Num<R>; 3], mean: Num<R>) -> Option<Num<R>> {
        Some(select(n.eq(0.0), 0.0, ln_ratio(mean, n.count_sub(mean))))
    }
}

impl Quantile<3> for BinomialLogit {}

impl Sample<3> for BinomialLogit {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|[_, n, eta], random| random.binomial(n, Chance::Logit(eta).shares()))
    }
}
