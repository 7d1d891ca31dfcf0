//! The families that can be drawn from.

use crate::density::*;
use crate::sample::{Sample, Sampler};

/// Lists a function for each family, so that only those in use are built.
macro_rules! families {
    ($($Family:ident)*) => {
        [$((<$Family as crate::op::Density<_>>::NAME, <$Family as Sample<_>>::sampler as fn() -> _)),*]
    };
}

/// The name of each family that can be drawn from, and the way to its sampler.
pub fn samplers() -> impl Iterator<Item = (&'static str, fn() -> &'static Sampler)> {
    let elementwise = families! {
        StdNormal Normal Lognormal SkewNormal ExpModNormal Cauchy StudentT Logistic DoubleExponential
        SkewDoubleExponential Gumbel Exponential Gamma GammaLog ChiSquare InvGamma InvChiSquare ScaledInvChiSquare
        Weibull Frechet Rayleigh Pareto ParetoType2 Beta BetaProportion BetaProportionLogit Uniform
        HalfNormal HalfCauchy Loglogistic VonMises Geometric
        Bernoulli BernoulliLogit BernoulliProbit BernoulliCloglog Binomial BinomialLogit BetaBinomial
        Poisson PoissonLog NegBinomial NegBinomial2 NegBinomial2Log ZeroInflatedNegBinomial2Log
    };
    let rows: [fn() -> _; 9] = [
        Sampler::dirichlet,
        Sampler::multi_normal_cholesky,
        Sampler::ordered_logistic,
        Sampler::categorical_logit_glm,
        Sampler::categorical_logit,
        Sampler::multinomial,
        Sampler::multinomial_logit,
        Sampler::dirichlet_multinomial,
        Sampler::lkj_corr_cholesky,
    ];
    elementwise.into_iter().chain(rows.map(|sampler| (sampler().name(), sampler)))
}

/// The sampler of the family with this name.
pub fn find_sampler(name: &str) -> Option<&'static Sampler> {
    samplers().find(|&(own, _)| own == name).map(|(_, sampler)| sampler())
}
