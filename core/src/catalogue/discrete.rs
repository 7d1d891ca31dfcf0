//! Discrete families.

use crate::Op;
use crate::density::*;

pub(super) fn ops() -> Vec<&'static Op> {
    vec![Op::density::<NegBinomial2Log, _>(), Op::glm::<NegBinomial2Log, _>()]
}
