//! Special functions, but for the incomplete ones.

use crate::Op;
use crate::special::*;

pub(super) fn ops() -> Vec<&'static Op> {
    vec![
        Op::function::<Lgamma, _>(),
        Op::function::<Digamma, _>(),
        Op::function::<Trigamma, _>(),
        Op::function::<Polygamma, _>(),
        Op::function::<Zeta, _>(),
        Op::function::<Lbeta, _>(),
        Op::function::<Lchoose, _>(),
        Op::function::<Log1pExp, _>(),
        Op::function::<Log1mExp, _>(),
        Op::function::<Logaddexp, _>(),
        Op::function::<Expit, _>(),
        Op::function::<Logit, _>(),
        Op::function::<Xlogy, _>(),
        Op::function::<Erf, _>(),
        Op::function::<Erfc, _>(),
        Op::function::<Erfcx, _>(),
        Op::function::<Ndtr, _>(),
        Op::function::<LogNdtr, _>(),
        Op::function::<Ndtri, _>(),
        Op::function::<OwensT, _>(),
        Op::function::<I0, _>(),
        Op::function::<I1, _>(),
        Op::function::<I0e, _>(),
        Op::function::<I1e, _>(),
    ]
}
