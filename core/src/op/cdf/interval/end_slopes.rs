//! The slopes in the ends of an interval that lies deep in a tail, from the integral `H` of the [hazard](super::hazard).
//!
//! ```text
//! f(outer end) / P = h(outer end) / (1 - e^-H)        f(inner end) / P = h(inner end) e^-H / (1 - e^-H)
//! ```

use super::difference::Difference;
use super::hazard::{PowerLaw, is_deep, smooth_width};
use crate::op::Cdf;
use crate::op::cdf::support::at;
use crate::op::formula::X;
use crate::program::derivative_of;
use crate::real::{branch, select};

/// An integrand whose mean is this near that of its ends has no singularity that the rule would feel.
const NEARLY_CONSTANT: f64 = 0.01;

/// `f / P` at the outer end and at the inner one. It is `otherwise` where the integral is not needed, or fails.
pub(super) fn refined<D: Cdf<N>, const N: usize>(
    ends: [X; 2],
    args: [X; N],
    difference: &Difference,
    otherwise: [X; 2],
) -> [X; 2] {
    let (args, depth, width) =
        (args.map(X::detach), -difference.ln_outer.detach(), smooth_width::<D, N>(ends, args));
    let integrated = || {
        let hazards @ [outer, inner] = difference.hazards;
        let [at_outer, at_inner] = difference.ordered(ends);
        let [start, end] =
            [[at_outer, at_inner], [at_inner, at_outer]].map(|[a, b]| select(outer.ge(inner), a, b));
        let law = PowerLaw::new(hazards);
        let excess = law.excess(|offset| {
            let y = (end - start).mul_add(offset, start);
            let [_, slope] = derivative_of(y, |y| {
                let tails = D::tails(at(y, args));
                select(difference.left, tails.ln_lower, tails.ln_upper)
            });
            [(y - start) / (end - start), slope.abs()]
        });
        let mean = law.mean_hazard() * (1.0 + excess);
        let cumulative_hazard = mean * width;
        // A log tail that is an exponential magnifies the rounding of its exponent, and any tail that of its end, or
        // of the log of that.
        let size = start.abs().max(start.min_positive());
        let of_end = size * law.start * (16.0 + size.ln().abs()) * cumulative_hazard.epsilon();
        let error_bound = difference.error_bound().mul_add(depth.ln().mul_add(0.125, 1.0), of_end);
        let agrees = excess.abs().lt(NEARLY_CONSTANT)
            & (cumulative_hazard - difference.cumulative_hazard()).abs().le(error_bound);

        let in_outer = select(
            cumulative_hazard.gt(cumulative_hazard.epsilon()),
            outer / -(-cumulative_hazard).exp_m1(),
            outer / mean / width,
        );
        let root = (-0.5 * cumulative_hazard).exp();
        let slopes = [in_outer, in_outer * root * (inner / outer) * root];
        [0, 1].map(|i| select(agrees, slopes[i], otherwise[i]))
    };
    branch(!(is_deep(-depth, difference.cumulative_hazard()) & width.is_finite()), || otherwise, integrated)
}
