//! The incomplete beta and gamma functions, with their logs and inverses.

use crate::Op;
use crate::special::*;

pub(super) fn ops() -> Vec<&'static Op> {
    vec![
        Op::function::<Betainc, _>(),
        Op::function::<Betaincc, _>(),
        Op::function::<LogBetainc, _>(),
        Op::function::<LogBetaincc, _>(),
        Op::function::<Betaincinv, _>(),
        Op::function::<Gammainc, _>(),
        Op::function::<Gammaincc, _>(),
        Op::function::<LogGammainc, _>(),
        Op::function::<LogGammaincc, _>(),
        Op::function::<Gammaincinv, _>(),
    ]
}
