//! Continuous families.

use crate::Op;
use crate::density::*;

pub(super) fn ops() -> Vec<&'static Op> {
    vec![Op::density::<Beta, _>()]
}
