//! The formulas of the densities with one term for each row.
//!
//! Each is written as a sum along the row, of a `Term` that may also use totals of the row. Those totals count
//! as constants, so a term states its own partials. The drivers in `op::rows` compute them, in passes
//! of their own for a long row, and within one program for a short one.

pub mod categorical;
pub mod dirichlet;
pub mod multi_normal;
pub mod ordered;

use crate::op::{Arg, Domain};

/// An argument that a driver works out.
const fn derived(name: &'static str) -> Arg {
    Arg::data(name, Domain::ANY)
}
