use super::Beta;
use super::shared::kept;
use crate::op::{Arg, Cdf, Density, Domain, InverseCdf};
use crate::real::{Num, Real};
use crate::special::{BetaLaw, Tails, lgamma};

/// The beta distribution with mean `mu`, whose shapes sum to `kappa`.
#[derive(Clone, Copy, Debug)]
pub struct BetaProportion;

impl Density<3> for BetaProportion {
    const NAME: &'static str = "beta_proportion";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::UNIT),
        Arg::parameter("mu", Domain::OPEN_UNIT),
        Arg::parameter("kappa", Domain::POSITIVE),
    ];

    fn log_density<R: Real>(args: [Num<R>; 3]) -> Num<R> {
        Beta::log_density(shapes(args))
    }

    fn propto<R: Real>(args @ [_, _, kappa]: [Num<R>; 3], [_, in_mu, in_kappa]: [bool; 3]) -> Num<R> {
        if in_mu || in_kappa {
            return kept([(true, Self::log_density(args)), (!in_kappa, -lgamma(kappa))]);
        }
        Beta::propto(shapes(args), [true, false, false])
    }
}

impl Cdf<3> for BetaProportion {
    fn tails<R: Real>([y, mu, kappa]: [Num<R>; 3]) -> Tails<R> {
        BetaLaw::with_mean(mu, kappa).tails(y)
    }
}

impl InverseCdf<3> for BetaProportion {
    fn inverse_cdf<R: Real>([p, mu, kappa]: [Num<R>; 3]) -> Num<R> {
        BetaLaw::with_mean(mu, kappa).quantile(p)
    }
}

fn shapes<R: Real>([y, mu, kappa]: [Num<R>; 3]) -> [Num<R>; 3] {
    [y, mu * kappa, (1.0 - mu) * kappa]
}
