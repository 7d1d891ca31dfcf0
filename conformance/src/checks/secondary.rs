//! The properties, most quantiles and the summed cdfs, against their tables.

use ogive_core::{Memory, catalogue};

use super::named;
use crate::check::{Check, Settings};
use crate::table::Table;

/// The quick selection: a closed form, a sum, and the searches for a count and for a real number.
const SAMPLE: [&str; 4] = ["gamma_kl", "poisson_entropy", "bernoulli_iccdf", "normal_ilcdf"];

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let ops = if settings.quick { &SAMPLE.map(named) } else { catalogue::secondary_ops() };
    let mut checks = Vec::new();
    for &op in ops {
        for &dtype in settings.floats() {
            checks.push(Check::new(op.name(), "secondary table", dtype, move |context, record| {
                Table::with_corners(op, dtype)?.judge(context.bare, op, context.budget, record)
            }));
            if op.has_second_derivatives() {
                checks.push(Check::new(op.name(), "hessian", dtype, move |context, record| {
                    Table::of_hessian(op, dtype)?.judge(context.bare, op, context.budget, record)
                }));
            }
        }
    }
    checks
}
