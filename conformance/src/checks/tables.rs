//! Every op against its table.

use ogive_core::op::Kind;
use ogive_core::{DType, Memory, Op};

use crate::check::{Check, Settings, is_representative};
use crate::ops;
use crate::table::{self, Table};

/// The quick selection on a GPU takes one in this many of the distributions' ops.
const SAMPLE: usize = 7;

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let chosen = |index: usize, op: &Op, dtype| {
        let sampled = dtype == DType::F32 && (op.kind() == Kind::Function || index.is_multiple_of(SAMPLE));
        !(settings.quick && settings.gpu) || is_representative(op) || sampled
    };
    let mut checks = Vec::new();
    for (index, &op) in ops().iter().enumerate().filter(|(_, op)| table::file(op).is_some()) {
        for dtype in table::DTYPES.into_iter().filter(|&dtype| chosen(index, op, dtype)) {
            checks.push(Check::new(op.name(), "table", dtype, move |context, record| {
                Table::of(op, dtype)?.judge(context.bare, op, context.budget, record)
            }));
        }
    }
    checks
}
