//! Valid arguments give no NaN, and a probability is at most 1.

use ogive_core::op::Kind;

use crate::arithmetic::Arithmetic;
use crate::points::Range;
use crate::search::{Case, search};

fn is_valid(case: &mut Case<'_>, arithmetic: Arithmetic) {
    let (op, outputs) = (case.kernel.op, case.kernel.at(arithmetic, case.point));
    let name = op.name();
    let is_incomplete = name.ends_with("inc") || name.ends_with("incc");
    let is_mass = op.kind() == Kind::Density && op.args()[0].is_discrete();
    let is_probability = op.kind() == Kind::Cdf || is_mass || is_incomplete;
    let is_log = if is_incomplete { name.starts_with("log_") } else { !op.total_is_product() };
    let allowed = if is_log { f64::NEG_INFINITY..=0.0 } else { 0.0..=1.0 };
    if outputs[0].is_nan() || is_probability && !allowed.contains(&outputs[0]) {
        case.fault(0, &format!("{:e}", outputs[0]));
    } else if outputs[0].is_finite() {
        for output in (1..outputs.len()).filter(|&output| outputs[output].is_nan()) {
            case.fault(output, "NaN");
        }
    }
}

#[test]
fn f64_is_valid() {
    search(Range::F64, |case| is_valid(case, Arithmetic::F64));
}

#[test]
fn f32_is_valid() {
    search(Range::F32, |case| is_valid(case, Arithmetic::F32));
}
