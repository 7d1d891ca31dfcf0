use super::shared::{Mean, overdispersed, overdispersed_tails, times};
use super::{NegBinomial2, PoissonLog};
use crate::op::{Arg, Cdf, Density, Domain, Glm, Quantile};
use crate::real::{Num, Real, branch, select};
use crate::sample::{Discrete, Sample, Sampler};
use crate::special::{Tails, lgamma, log1p_exp};

/// The negative binomial distribution with mean `mu = exp(eta)` and variance `mu + mu^2 / phi`.
///
/// It is always 0 where `eta` is minus infinity, and Poisson where `phi` is infinite.
#[derive(Clone, Copy, Debug)]
pub struct NegBinomial2Log;

impl Density<3> for NegBinomial2Log {
    const NAME: &'static str = "neg_binomial_2_log";
    const ARGS: [Arg; 3] = [
        Arg::data("y", Domain::COUNT),
        Arg::parameter("eta", Domain::BELOW_INFINITY),
        Arg::parameter("phi", Domain::POSITIVE_OR_INFINITE),
    ];

    fn log_density<R: Real>([y, eta, phi]: [Num<R>; 3]) -> Num<R> {
        overdispersed::log_mass(y, Mean::Log(eta), phi)
    }

    fn propto<R: Real>(args @ [y, eta, phi]: [Num<R>; 3], [_, in_eta, in_phi]: [bool; 3]) -> Num<R> {
        if in_phi {
            let value = Self::log_density(args) + lgamma(y + 1.0);
            return if in_eta { value } else { value - select(eta.is_finite(), y * eta, 0.0) };
        }
        branch(phi.is_finite(), || at_fixed_shape(args, in_eta), || PoissonLog::propto([y, eta], [true; 2]))
    }

    fn mean<R: Real>([_, eta, _]: [Num<R>; 3]) -> Option<Num<R>> {
        Some(eta.exp())
    }

    fn variance<R: Real>([_, eta, phi]: [Num<R>; 3]) -> Option<Num<R>> {
        let mu = eta.exp();
        Some(mu * (1.0 + select(phi.is_finite(), mu / phi, 0.0)))
    }

    fn mode<R: Real>([y, eta, phi]: [Num<R>; 3]) -> Option<Num<R>> {
        NegBinomial2::mode([y, eta.exp(), phi])
    }
}

/// The terms with the mean, for a finite `phi`. That of `y eta` is kept only if `in_eta`.
fn at_fixed_shape<R: Real>([y, eta, phi]: [Num<R>; 3], in_eta: bool) -> Num<R> {
    let ln_phi = phi.ln();
    let ln_sum = |eta: Num<R>| ln_phi + log1p_exp(eta - ln_phi);
    if !in_eta {
        return -(y + phi) * ln_sum(eta);
    }
    // `y eta - (y + phi) ln(mu + phi)`, without the two large multiples of y that cancel.
    let rest = (-(eta - ln_phi).abs()).exp().ln_1p();
    let value = -times(y, (ln_phi - eta).max(0.0) + rest) - phi * (ln_phi.max(eta) + rest);
    // The dropped terms are constant in eta, and the full density's slope in it does not cancel.
    let whole = || NegBinomial2Log::log_density([y, eta, phi.detach()]);
    value.with_gradient_of(|| whole() - (y + phi) * ln_sum(eta.detach()))
}

impl Cdf<3> for NegBinomial2Log {
    fn tails<R: Real>([y, eta, phi]: [Num<R>; 3]) -> Tails<R> {
        overdispersed_tails::at(y, Mean::Log(eta), phi)
    }

    fn mass_ratio<R: Real>([y, eta, phi]: [Num<R>; 3]) -> Option<Num<R>> {
        NegBinomial2::mass_ratio([y, eta.exp(), phi])
    }
}

impl Glm<3> for NegBinomial2Log {
    const PREDICTOR: usize = 1;

    fn link<R: Real>(_: [Num<R>; 3], mean: Num<R>) -> Option<Num<R>> {
        Some(mean.ln())
    }
}

impl Quantile<3> for NegBinomial2Log {}

impl Sample<3> for NegBinomial2Log {
    type Outcome = Discrete;

    fn sampler() -> &'static Sampler {
        Sampler::discrete::<Self, _>(|[_, eta, phi], random| {
            let mean = random.gamma_with_mean_one(phi).times_exp(eta).value();
            random.poisson(mean)
        })
    }
}
