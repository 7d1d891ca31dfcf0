//! Every op against its table.

use ogive_core::op::Kind;
use ogive_core::{DType, Memory, Op};

use crate::check::{Check, Settings, is_representative};
use crate::ops;
use crate::table::{self, Table};

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let tabled: Vec<_> = ops().iter().copied().filter(|op| table::file(op).is_some()).collect();
    // The quick selection on a GPU takes every function, and one op of each family.
    let is_sampled = |op: &Op| {
        let mut relatives = tabled.iter().filter(|other| family(other) == family(op));
        op.kind() == Kind::Function || relatives.all(|other| hash(op) <= hash(other))
    };
    let chosen = |op: &Op, dtype| {
        !(settings.quick && settings.gpu) || is_representative(op) || dtype == DType::F32 && is_sampled(op)
    };
    let mut checks = Vec::new();
    for &op in &tabled {
        for dtype in table::DTYPES.into_iter().filter(|&dtype| chosen(op, dtype)) {
            checks.push(Check::new(op.name(), "table", dtype, move |context, record| {
                Table::with_corners(op, dtype)?.judge(context.bare, op, context.budget, record)
            }));
        }
    }
    checks
}

/// The name of the density that stands for a distribution and all its ops.
fn family(op: &Op) -> &str {
    op.base_density().unwrap_or(op).name()
}

/// FNV-1a of the name, so that the choice in a family does not change with the rest of the catalogue.
fn hash(op: &Op) -> u32 {
    op.name().bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
