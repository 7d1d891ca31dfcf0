//! f32 agrees with f64, also where subnormal numbers are flushed to zero.

use std::cell::LazyCell;

use crate::kernel::Arithmetic;
use crate::points::Range;
use crate::search::{Case, GRADIENT_LIMIT, VALUE_LIMIT, search};

const EPSILON: f64 = f32::EPSILON as f64;
const SMALLEST: f64 = f32::MIN_POSITIVE as f64;
/// A result from here up may overflow.
const LARGEST: f64 = f32::MAX as f64 / 4.0;

/// Reports the outputs that are wrong in `arithmetic`, unless they are also wrong in `excused`.
fn agrees(case: &mut Case<'_>, arithmetic: Arithmetic, excused: Option<Arithmetic>) {
    let (kernel, point) = (case.kernel, case.point);
    let truth = kernel.at(Arithmetic::F64, point);
    let sensitivities = LazyCell::new(|| kernel.sensitivities(point, EPSILON));
    let miss = |actual: &[f64], output: usize| {
        let (actual, truth) = (actual[output], truth[output]);
        let limit = if output == 0 { VALUE_LIMIT } else { GRADIENT_LIMIT };
        let clamp = |x: f64| x.clamp(-LARGEST, LARGEST);
        let distance = (clamp(actual) - clamp(truth)).abs();
        if distance <= limit * EPSILON * clamp(truth).abs() {
            return None;
        }
        let error = distance / (EPSILON * truth.abs() + sensitivities[output]).max(SMALLEST);
        (distance.is_nan() || error > limit)
            .then(|| format!("{actual:.7e}, not {truth:.7e}: {error:.2e} epsilons"))
    };
    let actual = kernel.at(arithmetic, point);
    // A value that overflows has no gradient to speak of.
    for output in 0..if truth[0].abs() > LARGEST { 1 } else { truth.len() } {
        if let Some(what) = miss(&actual, output)
            && excused.is_none_or(|excused| miss(&kernel.at(excused, point), output).is_none())
        {
            case.inaccurate(output, &what);
        }
    }
}

#[test]
fn f32_agrees_with_f64() {
    search(Range::F32, |case| agrees(case, Arithmetic::F32, None));
}

/// The points are those of the test above, which reports what is wrong without flushing too.
#[test]
fn flushing_changes_no_normal_result() {
    search(Range::F32, |case| agrees(case, Arithmetic::Flushing, Some(Arithmetic::F32)));
}
