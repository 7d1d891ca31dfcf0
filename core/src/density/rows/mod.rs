//! The formulas of the densities with one term for each row.
//!
//! Each has a `Term`, of a few numbers that stand for the row or of one element beside totals of the row. The
//! drivers in `op::rows` compute those, in passes of their own for a long row, and within one program for a short one.

pub mod categorical;
pub mod dirichlet;
pub mod dirichlet_multinomial;
pub mod lkj;
pub mod multi_normal;
pub mod multinomial;
pub mod ordered;

use crate::DType;
use crate::op::{Arg, Domain};

/// An argument that a driver works out.
const fn derived(name: &'static str) -> Arg {
    Arg::data(name, Domain::ANY)
}

/// How far from 1 the sum of a simplex, or the squared length of a unit vector, may be: Stan's allowance, or what the
/// roundings of a narrower type need.
pub fn slack(dtype: DType) -> f64 {
    match dtype {
        DType::F16 | DType::BF16 => 1e-2,
        DType::F32 => 1e-4,
        _ => 1e-8,
    }
}
