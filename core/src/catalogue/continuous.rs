//! Continuous families.

use super::{density, with_cdf, with_inverse};
use crate::Op;
use crate::density::*;

pub(super) fn ops() -> Vec<&'static Op> {
    [
        with_inverse::<StdNormal, _>(),
        with_inverse::<Normal, _>(),
        with_inverse::<HalfNormal, _>(),
        with_inverse::<Lognormal, _>(),
        density::<SkewNormal, _>(),
        with_cdf::<ExpModNormal, _>(),
        with_inverse::<Cauchy, _>(),
        with_inverse::<HalfCauchy, _>(),
        with_inverse::<StudentT, _>(),
        with_inverse::<Logistic, _>(),
        with_inverse::<Loglogistic, _>(),
        with_inverse::<DoubleExponential, _>(),
        with_inverse::<SkewDoubleExponential, _>(),
        with_inverse::<Gumbel, _>(),
        with_inverse::<Exponential, _>(),
        with_inverse::<Gamma, _>(),
        density::<GammaLog, _>(),
        with_inverse::<ChiSquare, _>(),
        with_inverse::<InvGamma, _>(),
        with_inverse::<InvChiSquare, _>(),
        with_inverse::<ScaledInvChiSquare, _>(),
        with_inverse::<Weibull, _>(),
        with_inverse::<Frechet, _>(),
        with_inverse::<Rayleigh, _>(),
        with_inverse::<Pareto, _>(),
        with_inverse::<ParetoType2, _>(),
        with_inverse::<Beta, _>(),
        with_inverse::<BetaProportion, _>(),
        density::<BetaProportionLogit, _>(),
        with_inverse::<Uniform, _>(),
        density::<VonMises, _>(),
        vec![Op::glm::<Normal, _>(), Op::glm::<GammaLog, _>(), Op::glm::<BetaProportionLogit, _>()],
    ]
    .concat()
}
