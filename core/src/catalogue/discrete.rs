//! Discrete families.

use super::{density, with_cdf};
use crate::Op;
use crate::density::*;

pub(super) fn ops() -> Vec<&'static Op> {
    [
        with_cdf::<Bernoulli, _>(),
        with_cdf::<BernoulliLogit, _>(),
        with_cdf::<BernoulliProbit, _>(),
        with_cdf::<BernoulliCloglog, _>(),
        with_cdf::<Binomial, _>(),
        with_cdf::<BinomialLogit, _>(),
        density::<BetaBinomial, _>(),
        with_cdf::<Poisson, _>(),
        with_cdf::<PoissonLog, _>(),
        with_cdf::<Geometric, _>(),
        with_cdf::<NegBinomial, _>(),
        with_cdf::<NegBinomial2, _>(),
        with_cdf::<NegBinomial2Log, _>(),
        with_cdf::<ZeroInflatedNegBinomial2Log, _>(),
        vec![
            Op::glm::<BernoulliLogit, _>(),
            Op::glm::<BernoulliProbit, _>(),
            Op::glm::<BernoulliCloglog, _>(),
            Op::glm::<BinomialLogit, _>(),
            Op::glm::<PoissonLog, _>(),
            Op::glm::<NegBinomial2Log, _>(),
        ],
    ]
    .concat()
}
