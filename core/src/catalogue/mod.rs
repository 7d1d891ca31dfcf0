//! The list of Ogive's own ops, which the command line, conformance suite, benchmarks and docs all read.

mod continuous;
mod discrete;
mod incomplete;
mod rows;
mod samplers;
mod secondary;
mod special;

use std::sync::LazyLock;

pub use samplers::{find_sampler, samplers};

use crate::Op;
use crate::op::{Cdf, Density, InverseCdf};

/// Every op that is made from a formula, but the [`secondary_ops`].
pub fn ops() -> &'static [&'static Op] {
    static OPS: LazyLock<Vec<&Op>> = LazyLock::new(|| {
        [special::ops(), incomplete::ops(), continuous::ops(), discrete::ops(), rows::ops()].concat()
    });
    &OPS
}

/// The families' properties, most of their quantiles, and the cdfs that are long sums.
///
/// They are many, and use no kernel pattern that the others do not. So they are held to their tables, but left out of
/// the benchmarks and of the checks that compile every op.
pub fn secondary_ops() -> &'static [&'static Op] {
    static OPS: LazyLock<Vec<&Op>> = LazyLock::new(secondary::ops);
    &OPS
}

/// The op with this name, from either list.
pub fn find(name: &str) -> Option<&'static Op> {
    [ops, secondary_ops].into_iter().flat_map(|list| list()).copied().find(|op| op.name() == name)
}

/// The ops of a family that has only a density.
fn density<D: Density<N>, const N: usize>() -> Vec<&'static Op> {
    vec![Op::density::<D, N>()]
}

/// The ops of a family with a cdf.
fn with_cdf<D: Cdf<N>, const N: usize>() -> Vec<&'static Op> {
    let cdfs = [Op::cdf::<D, N>(), Op::lcdf::<D, N>(), Op::lccdf::<D, N>(), Op::linterval::<D, N>()];
    [density::<D, N>(), cdfs.into()].concat()
}

/// The ops of a family with a cdf and its inverse.
fn with_inverse<D: InverseCdf<N>, const N: usize>() -> Vec<&'static Op> {
    [with_cdf::<D, N>(), vec![Op::icdf::<D, N>()]].concat()
}
