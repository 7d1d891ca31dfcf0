//! Gradients agree with differences of the value, in f64.

use crate::points::Range;
use crate::search::{Case, search};

/// Relative steps. The long one sees slopes that barely move the value, and the short one is sharper.
const STEPS: [f64; 2] = [1e-2, 1e-7];

/// By the mean value theorem, a secant's slope lies between the gradients at its ends, unless the gradient has an
/// extremum in between. That does not excuse secants on both sides of a point that agree with each other.
fn agrees_with_secants(case: &mut Case<'_>) {
    let (kernel, point) = (case.kernel, case.point);
    let here = kernel.estimate(point);
    for (which, &index) in kernel.reals.iter().enumerate() {
        let slope = here.gradients[which];
        let stray_secant = |step: f64| {
            let moved = kernel.moved(point, index, step);
            let (there, run) = (kernel.estimate(&moved), moved[index] - point[index]);
            let (secant, other) = ((there.value - here.value) / run, there.gradients[which]);
            let noise = (here.error_bound + there.error_bound) / run.abs() + f64::MIN_POSITIVE;
            let slack = noise + (slope - other).abs() + 0.1 * step.abs() * slope.abs();
            ((secant - slope).abs() > slack).then_some(secant)
        };
        let stray_pair = |step: f64| {
            let (left, right) = (stray_secant(-step)?, stray_secant(step)?);
            ((left - right).abs() < 0.5 * (right - slope).abs() || slope.is_infinite()).then_some(right)
        };
        // Over the poles of the gamma family or the turns of an angle, the gradient has any number of extrema.
        let has_poles = kernel.op.name().ends_with("gamma") && point[index] < 0.0;
        let is_angle = kernel.op.name() == "von_mises_lpdf" && kernel.args[index].name() != "kappa";
        let steps = STEPS.iter().filter(|&&step| !(has_poles || is_angle) || step * point[index].abs() < 0.1);
        if let Some(secant) = steps.copied().find_map(stray_pair) {
            case.inaccurate(which + 1, &format!("{slope:e}, but a secant has the slope {secant:e}"));
        }
    }
}

#[test]
fn gradients_agree_with_differences() {
    search(Range::F64, agrees_with_secants);
}
