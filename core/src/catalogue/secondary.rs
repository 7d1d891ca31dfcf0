//! Each family's properties and further quantiles, and the cdfs that are long sums.

use crate::Op;
use crate::density::*;
use crate::op::{Density, Property, Quantile};

pub(super) fn ops() -> Vec<&'static Op> {
    macro_rules! each {
        ($list:ident: $($Family:ident)*) => {
            [$($list::<$Family, _>()),*].concat()
        };
    }
    [
        each! { with_other_tails:
            StdNormal Normal Lognormal Cauchy StudentT Logistic DoubleExponential SkewDoubleExponential Gumbel
            Exponential Gamma ChiSquare InvGamma InvChiSquare ScaledInvChiSquare Weibull Frechet Rayleigh Pareto
            ParetoType2 Beta BetaProportion Uniform HalfNormal HalfCauchy Loglogistic
        },
        each! { with_quantiles:
            ExpModNormal Bernoulli BernoulliLogit BernoulliProbit BernoulliCloglog Binomial BinomialLogit Poisson
            PoissonLog NegBinomial NegBinomial2 NegBinomial2Log ZeroInflatedNegBinomial2Log Geometric
        },
        each! { with_cdfs: SkewNormal BetaBinomial },
        each! { properties: GammaLog BetaProportionLogit VonMises },
    ]
    .concat()
}

/// Those that the family states.
fn properties<D: Density<N>, const N: usize>() -> Vec<&'static Op> {
    Property::ALL.iter().filter_map(|&property| Op::property::<D, N>(property).ok()).collect()
}

/// For a family whose `_icdf` is among the main ops.
fn with_other_tails<D: Quantile<N>, const N: usize>() -> Vec<&'static Op> {
    [vec![Op::iccdf::<D, N>(), Op::ilcdf::<D, N>(), Op::ilccdf::<D, N>()], properties::<D, N>()].concat()
}

/// For a family whose cdfs are among them.
fn with_quantiles<D: Quantile<N>, const N: usize>() -> Vec<&'static Op> {
    [vec![Op::icdf::<D, N>()], with_other_tails::<D, N>()].concat()
}

/// For a family with only its density among them.
fn with_cdfs<D: Quantile<N>, const N: usize>() -> Vec<&'static Op> {
    [&super::with_cdf::<D, N>()[1..], &with_quantiles::<D, N>()].concat()
}
