//! Continuous families.

use super::density;
use crate::Op;
use crate::density::*;

pub(super) fn ops() -> Vec<&'static Op> {
    [density::<Beta, _>()].concat()
}
