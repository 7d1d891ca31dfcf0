use super::shared::{Chance, peak, tails, trials};
use crate::op::{Arg, Cdf, Density, Domain, Quantile};
use crate::real::{Num, Real, branch};
use crate::sample::{Discrete, Sample, Sampler};
use crate::special::Tails;

/// The negative binomial distribution with shape `alpha` and rate `beta`, whose mean is `alpha / beta`.
#[derive(Clone, Copy, Debug)]
pub struct NegBinomial;

impl Density<3> for NegBinomial {
    const NAME: &'static str = "neg_binomial";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::COUNT),
        Arg::parameter("alpha", Domain::POSITIVE),
        Arg::parameter("beta", Domain::POSITIVE_OR_INFINITE),
    ];

    /// The saddle-point form of `y` failures before `alpha` successes, each with the odds `beta`.
    fn log_density<R: Real>([y, alpha, beta]: [Num<R>; 3]) -> Num<R> {
        let chance = Chance::Odds(beta);
        let saddle = || {
            let ([peak, d_peak], [successes, failures]) =
                (peak::neg_binomial(y, alpha), trials::deviances(alpha, y, chance));
            let curvature = || [-y / (y + alpha) / alpha, 1.0 / beta / (1.0 + beta)];
            let ln_ratio = successes.ln_ratio.with_curvature([alpha, beta], curvature);
            [peak - (successes.value + failures.value), d_peak + ln_ratio]
        };
        let none = || [alpha * chance.logs()[0], chance.logs()[0]];
        let [value, d_alpha] = branch(y.gt(0.0), saddle, none);
        value.with_partials([alpha, beta], || [d_alpha, rate_slope(y, alpha, beta)])
    }

    fn propto<R: Real>(args @ [y, alpha, beta]: [Num<R>; 3], [_, in_alpha, _]: [bool; 3]) -> Num<R> {
        if in_alpha {
            return Self::log_density(args);
        }
        let chance = Chance::Odds(beta);
        chance
            .ln_powers(alpha, y)
            .with_partials([alpha, beta], || [chance.logs()[0], rate_slope(y, alpha, beta)])
    }

    fn mean<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(alpha / beta)
    }

    fn variance<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(alpha / beta * (1.0 + 1.0 / beta))
    }

    fn mode<R: Real>([_, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(((alpha - 1.0).max(0.0) / beta).floor())
    }
}

impl Cdf<3> for NegBinomial {
    fn tails<R: Real>([y, alpha, beta]: [Num<R>; 3]) -> Tails<R> {
        tails::by_odds(y, alpha, 1.0 / beta, -beta.ln())
    }

    fn mass_ratio<R: Real>([y, alpha, beta]: [Num<R>; 3]) -> Option<Num<R>> {
        Some((y + alpha) / (y + 1.0) / (1.0 + beta))
    }
}

impl Quantile<3> for NegBinomial {}

impl Sample<3> for NegBinomial {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|[_, alpha, beta], random| {
            let mean = random.gamma(alpha).over(beta).value();
            random.poisson(mean)
        })
    }
}

/// The slope of `alpha ln(beta) - (alpha + y) ln(1 + beta)` in `beta`.
fn rate_slope<R: Real>(y: Num<R>, alpha: Num<R>, beta: Num<R>) -> Num<R> {
    (alpha / beta - y) / (1.0 + beta)
}
