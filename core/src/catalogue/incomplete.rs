//! The incomplete beta and gamma functions, with their logs and inverses.

use crate::Op;

pub(super) fn ops() -> Vec<&'static Op> {
    Vec::new()
}
