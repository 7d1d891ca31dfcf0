//! Each type agrees with a wider one, also where subnormal numbers are flushed to zero.

use std::cell::LazyCell;

use crate::arithmetic::Arithmetic;
use crate::misses::ceiling;
use crate::points::Range;
use crate::search::{Case, GRADIENT_BUDGET, VALUE_BUDGET, search};

/// Holds `arithmetic` to `factor` times the budgets.
fn agrees(case: &mut Case<'_>, arithmetic: Arithmetic, factor: f64) {
    let (kernel, point, reference) = (case.kernel, case.point, case.range.reference());
    let [epsilon, smallest, largest] = case.range.limits();
    let in_range = |x: f64| x.clamp(-largest / 4.0, largest / 4.0);
    let (actual, truth) = (kernel.at(arithmetic, point), kernel.at(reference, point));
    // Over as many roundings as the budget allows, in case a result jumps within them.
    let sensitivities = LazyCell::new(|| kernel.sensitivities(reference, point, VALUE_BUDGET * epsilon));
    // A value that overflows has no gradient to speak of.
    for output in 0..if in_range(truth[0]) == truth[0] { truth.len() } else { 1 } {
        let (actual, truth) = (actual[output], truth[output]);
        let limit = factor * if output == 0 { VALUE_BUDGET } else { GRADIENT_BUDGET };
        let (distance, rounding) =
            ((in_range(actual) - in_range(truth)).abs(), epsilon * in_range(truth).abs());
        if distance <= limit * rounding.max(smallest) {
            continue;
        }
        let error = distance / (rounding + sensitivities[output] / VALUE_BUDGET).max(smallest);
        if distance.is_nan() || error > limit {
            let [actual, truth] = [actual, truth].map(|x| case.range.show(x));
            let what = format!("{actual}, not {truth}: {error:.2e} epsilons");
            if ceiling(kernel, output, case.range).is_some_and(|ceiling| error <= factor * ceiling) {
                println!(
                    "known miss: {} {} at {}: {what}",
                    kernel.op.name(),
                    kernel.output_name(output),
                    case.place()
                );
            } else {
                case.inaccurate(output, &what);
            }
        }
    }
}

#[test]
fn f64_agrees_with_a_wider_type() {
    search(Range::F64, |case| agrees(case, Arithmetic::F64, 1.0));
}

#[test]
fn f32_agrees_with_f64() {
    search(Range::F32, |case| agrees(case, Arithmetic::F32, 1.0));
}

/// A GPU has twice the budgets.
#[test]
fn flushing_f32_agrees_with_f64() {
    search(Range::F32, |case| agrees(case, Arithmetic::Flushing, 2.0));
}
