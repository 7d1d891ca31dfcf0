//! The formulas of the densities with one term for each row.
//!
//! Each has a `Term`, of a few numbers that stand for the row or of one element beside totals of the row. The
//! drivers in `op::rows` compute those, in passes of their own for a long row, and within one program for a short one.

pub mod categorical;
pub mod dirichlet;
pub mod multi_normal;
pub mod ordered;

use crate::op::{Arg, Domain};

/// An argument that a driver works out.
const fn derived(name: &'static str) -> Arg {
    Arg::data(name, Domain::ANY)
}
