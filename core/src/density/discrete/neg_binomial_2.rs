use super::Poisson;
use super::shared::{Chance, Mean, overdispersed, overdispersed_tails};
use crate::op::{Arg, Cdf, Density, Domain, Quantile};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Discrete, Sample, Sampler};
use crate::special::Tails;
use crate::special::saddle::ln_ratio;

/// The negative binomial distribution with mean `mu` and variance `mu + mu^2 / phi`.
///
/// It is always 0 where `mu` is 0, and Poisson where `phi` is infinite.
#[derive(Clone, Copy, Debug)]
pub struct NegBinomial2;

impl Density<3> for NegBinomial2 {
    const NAME: &'static str = "neg_binomial_2";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::COUNT),
        Arg::parameter("mu", Domain::NON_NEGATIVE),
        Arg::parameter("phi", Domain::POSITIVE_OR_INFINITE),
    ];

    fn log_density<R: Real>([y, mu, phi]: [Num<R>; 3]) -> Num<R> {
        overdispersed::log_mass(y, Mean::Plain(mu), phi)
    }

    fn propto<R: Real>(args @ [y, mu, phi]: [Num<R>; 3], [_, in_mu, in_phi]: [bool; 3]) -> Num<R> {
        if in_phi {
            let value = Self::log_density(args);
            return if in_mu { value } else { value - y * select(mu.gt(0.0), mu.ln(), 0.0) };
        }
        let (odds, powers) = (mu / phi, |chance: Chance<R>| chance.ln_powers(y, phi));
        let by_logs = || powers(Chance::Logit(ln_ratio(mu, phi)));
        let extreme =
            || branch(mu.gt(0.0) & phi.is_finite(), by_logs, || Poisson::propto([y, mu], [true; 2]));
        branch(odds.is_positive_normal(), || powers(Chance::Odds(odds)), extreme)
    }

    fn mean<R: Real>([_, mu, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(mu)
    }

    fn variance<R: Real>([_, mu, phi]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(mu * (1.0 + mu / phi))
    }

    fn mode<R: Real>([_, mu, phi]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(select(phi.gt(1.0), (mu - mu / phi).floor(), 0.0))
    }
}

impl Cdf<3> for NegBinomial2 {
    fn tails<R: Real>([y, mu, phi]: [Num<R>; 3]) -> Tails<R> {
        // Without the sign of -0, which would turn an infinite slope round.
        let tails = overdispersed_tails::at(y, Mean::Plain(mu.abs()), phi);
        // At a mean of 0 the upper tail is empty, but that of the count 0 has a slope.
        let first_order = select(y.max(mu).eq(0.0), mu, 0.0);
        Tails::new(
            [tails.lower - first_order, tails.upper + first_order],
            [tails.ln_lower - first_order, tails.ln_upper],
        )
    }

    fn mass_ratio<R: Real>([y, mu, phi]: [Num<R>; 3]) -> Option<Num<R>> {
        let (ratio, total) = (select(phi.is_finite(), (y + phi) / (mu + phi), 1.0), mu + phi);
        // The quotient rule would cancel in both slopes.
        let slopes = || [ratio / (1.0 + mu / phi), (mu / total) * ((mu - y) / total)];
        Some((mu * ratio).with_partials([mu, phi], slopes) / (y + 1.0))
    }
}

impl Quantile<3> for NegBinomial2 {}

impl Sample<3> for NegBinomial2 {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|[_, mu, phi], random| {
            let mean = random.gamma_with_mean_one(phi).times(mu).value();
            random.poisson(mean)
        })
    }
}
