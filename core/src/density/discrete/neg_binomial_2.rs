use super::shared::{Chance, Mean, overdispersed, overdispersed_tails};
use crate::op::{Arg, Cdf, Density, Domain};
use crate::real::{Num, Real, branch};
use crate::special::Tails;
use crate::special::saddle::ln_ratio;

/// The negative binomial distribution with mean `mu` and variance `mu + mu^2 / phi`.
#[derive(Clone, Copy, Debug)]
pub struct NegBinomial2;

impl Density<3> for NegBinomial2 {
    const NAME: &'static str = "neg_binomial_2";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::COUNT),
        Arg::parameter("mu", Domain::POSITIVE),
        Arg::parameter("phi", Domain::POSITIVE),
    ];

    fn log_density<R: Real>([y, mu, phi]: [Num<R>; 3]) -> Num<R> {
        overdispersed::log_mass(y, Mean::Plain(mu), phi)
    }

    fn propto<R: Real>(args @ [y, mu, phi]: [Num<R>; 3], [_, in_mu, in_phi]: [bool; 3]) -> Num<R> {
        if in_phi {
            let value = Self::log_density(args);
            return if in_mu { value } else { value - y * mu.ln() };
        }
        let (odds, powers) = (mu / phi, |chance: Chance<R>| chance.ln_powers(y, phi));
        let by_logs = || powers(Chance::Logit(ln_ratio(mu, phi)));
        branch(odds.is_positive_normal(), || powers(Chance::Odds(odds)), by_logs)
    }
}

impl Cdf<3> for NegBinomial2 {
    fn tails<R: Real>([y, mu, phi]: [Num<R>; 3]) -> Tails<R> {
        overdispersed_tails::at(y, Mean::Plain(mu), phi)
    }
}
