use super::shared::{Chance, far_tail, trials};
use crate::op::{Arg, Cdf, Density, Domain, Quantile, Rule};
use crate::real::{Num, Real};
use crate::sample::{Discrete, Sample, Sampler};
use crate::special::{BetaLaw, Tails};

/// The successes in `n` trials, each with the chance `theta`.
#[derive(Clone, Copy, Debug)]
pub struct Binomial;

impl Density<3> for Binomial {
    const NAME: &'static str = "binomial";
    const ARGS: [Arg; 3] =
        [Arg::data("y", Domain::COUNT), Arg::data("n", Domain::COUNT), Arg::parameter("theta", Domain::UNIT)];

    fn log_density<R: Real>([y, n, theta]: [Num<R>; 3]) -> Num<R> {
        trials::log_mass(y, n, Chance::Plain(theta))
    }

    fn propto<R: Real>([y, n, theta]: [Num<R>; 3], _: [bool; 3]) -> Num<R> {
        Chance::Plain(theta).ln_powers(y, n.count_sub(y))
    }

    fn rules<R: Real>([y, n, _]: [Num<R>; 3]) -> Vec<Rule<R>> {
        trials::rules(y, n)
    }

    fn mean<R: Real>([_, n, theta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(n * theta)
    }

    fn variance<R: Real>([_, n, theta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(n * theta * (1.0 - theta))
    }

    fn mode<R: Real>([_, n, theta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(trials::mode(n, theta))
    }

    fn entropy<R: Real>([_, n, theta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(trials::entropy(n, Chance::Plain(theta)))
    }

    fn kl_divergence<R: Real>(
        [_, n, theta]: [Num<R>; 3],
        [_, other_n, other_theta]: [Num<R>; 3],
    ) -> Option<Num<R>> {
        Some(trials::kl_divergence([n, other_n], [theta, other_theta].map(Chance::Plain)))
    }
}

impl Cdf<3> for Binomial {
    fn tails<R: Real>([y, n, theta]: [Num<R>; 3]) -> Tails<R> {
        let (a, b) = (y + 1.0, n.count_sub(y));
        far_tail::of_beta(BetaLaw::new(a, b).tails(theta).swapped(), a, b, theta)
    }

    fn support<R: Real>([_, n, _]: [Num<R>; 3]) -> [Num<R>; 2] {
        [n.lit(0.0), n]
    }

    fn mass_ratio<R: Real>([y, n, theta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some((n - y) / (y + 1.0) * (theta / (1.0 - theta)))
    }
}

impl Quantile<3> for Binomial {}

impl Sample<3> for Binomial {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|[_, n, theta], random| {
            random.binomial(n, Chance::Plain(theta).shares())
        })
    }
}
