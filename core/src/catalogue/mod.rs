//! The list of Ogive's own ops, which the command line, conformance suite, benchmarks and docs all read.

mod continuous;
mod discrete;
mod incomplete;
mod special;

use std::sync::LazyLock;

use crate::Op;

/// Every op that is made from a formula.
pub fn ops() -> &'static [&'static Op] {
    static OPS: LazyLock<Vec<&Op>> =
        LazyLock::new(|| [special::ops(), incomplete::ops(), continuous::ops(), discrete::ops()].concat());
    &OPS
}

/// The op with this name.
pub fn find(name: &str) -> Option<&'static Op> {
    ops().iter().copied().find(|op| op.name() == name)
}
