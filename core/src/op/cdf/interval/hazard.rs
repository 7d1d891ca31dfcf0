//! The ratio of the tails for an interval that lies deep in one.
//!
//! `fall = ln T - ln t` is the integral of the hazard `h = f / tail` over the interval, and a hazard is accurate
//! however large the log tails are. Where the tail is exponential, or a power of the distance to some point, `1 / h`
//! is linear, and the hazards at the ends give the integral. That is enough for the slopes in the parameters, which
//! in any other tail are nearly the same at both ends. For the slopes in the ends, a Gauss-Legendre rule adds what
//! is left. Its nodes are even in the log of that line, which makes the integrand nearly constant.

use super::difference::Difference;
use super::panels::{gauss_node, points};
use super::scale::Scale;
use super::{derivative_in_variable, variable};
use crate::op::Cdf;
use crate::op::cdf::support::at;
use crate::op::formula::X;
use crate::program::Traced;
use crate::real::{Mask, branch, repeat_while, select};

/// The difference serves while `-ln T` is below `DEPTH + DEPTH_PER_FALL fall`.
const DEPTH: f64 = 8.0;
const DEPTH_PER_FALL: f64 = 4.0;
/// An integrand whose mean is this near that of its ends has no singularity that the rule would feel.
const NEARLY_CONSTANT: f64 = 0.01;
/// There is a panel for each factor of `e` in the hazard, up to this many.
const MAX_PANELS: f64 = 32.0;

/// The width of an interval over which the hazard is smooth, or else infinity, for which no integral is taken.
pub(super) fn smooth_width<D: Cdf<N>, const N: usize>([lower, upper]: [X; 2], own: [X; N]) -> X {
    let across = |kink: X| select(kink.le(lower) | kink.ge(upper), upper - lower, f64::INFINITY);
    D::kink(own).map_or(upper - lower, across)
}

/// `ratio`, from the hazards at the ends if that is within the rounding of the outer and the inner log tail.
pub(super) fn ratio_of_power(ratio: X, ln_tails: [X; 2], width: X) -> X {
    let [ln_outer, ln_inner] = ln_tails.map(X::detach);
    let deep = || {
        let fall = width * Line::new(ln_tails.map(|ln| derivative_in_variable(ln).abs())).mean_hazard();
        let miss = fall - (ln_outer - ln_inner);
        select(miss.abs().lt(ln_inner * (-2.5 * width.epsilon())), (-fall).exp(), ratio)
    };
    branch(!is_deep(ln_outer, ln_outer - ln_inner), || ratio, deep)
}

/// `f / P` at the outer end and at the inner one. It is `otherwise` where the integral is not needed, or fails.
pub(super) fn end_slopes<D: Cdf<N>, const N: usize>(
    ends: [X; 2],
    own: [X; N],
    difference: &Difference,
    otherwise: [X; 2],
) -> [X; 2] {
    let (own, depth, width) =
        (own.map(X::detach), -difference.ln_outer.detach(), smooth_width::<D, N>(ends, own));
    let integrated = || {
        let hazards @ [outer, inner] = difference.hazards();
        let [at_outer, at_inner] = difference.ordered(ends);
        let [start, end] =
            [[at_outer, at_inner], [at_inner, at_outer]].map(|[a, b]| select(outer.ge(inner), a, b));
        let line = Line::new(hazards);
        let excess = line.excess(|offset| {
            let y = (end - start).mul_add(offset, start);
            let tails = D::tails(at(variable(y), own));
            let ln = select(difference.left, tails.ln_lower, tails.ln_upper);
            [(y - start) / (end - start), derivative_in_variable(ln).abs()]
        });
        let mean = line.mean_hazard() * (1.0 + excess);
        let fall = mean * width;
        // A log tail that is an exponential magnifies the rounding of its exponent, and any tail that of its end, or
        // of the log of that.
        let size = start.abs().max(start.min_positive());
        let of_end = size * line.start * (16.0 + size.ln().abs()) * fall.epsilon();
        let error_bound = difference.error_bound().mul_add(depth.ln().mul_add(0.125, 1.0), of_end);
        let agrees = excess.abs().lt(NEARLY_CONSTANT) & (fall - difference.fall()).abs().le(error_bound);

        let in_outer = select(fall.gt(fall.epsilon()), outer / -(-fall).exp_m1(), outer / mean / width);
        let root = (-0.5 * fall).exp();
        let slopes = [in_outer, in_outer * root * (inner / outer) * root];
        [0, 1].map(|i| select(agrees, slopes[i], otherwise[i]))
    };
    branch(!(is_deep(-depth, difference.fall()) & width.is_finite()), || otherwise, integrated)
}

fn is_deep(ln_outer: X, fall: X) -> Mask<Traced> {
    ln_outer.lt(fall.mul_add(-DEPTH_PER_FALL, -DEPTH))
}

/// The hazard `start / (1 + change offset)`, for an offset from 0 at its higher end to 1 at the other.
#[derive(Clone, Copy)]
struct Line {
    start: X,
    change: X,
}

impl Line {
    fn new([a, b]: [X; 2]) -> Self {
        Self { start: a.max(b), change: (a.max(b) / a.min(b) - 1.0).max(a.epsilon()) }
    }

    fn mean_hazard(self) -> X {
        self.start * (self.change.ln_1p() / self.change)
    }

    /// By what share the integral of the true hazard exceeds that of this one. `hazard_near` rounds an offset to one
    /// that the type holds, and gives that with the hazard there.
    fn excess(self, hazard_near: impl Fn(X) -> [X; 2]) -> X {
        let Self { start, change } = self;
        let scale = Scale::Logit { behind: 1.0 / change, inverse_ahead: change.lit(0.0) };
        let growth = change.ln_1p();
        let panels = (growth.floor() + 1.0).min(MAX_PANELS);
        let add = |[k, sum]: [X; 2]| {
            let [place, weight] = gauss_node(k, panels);
            let [offset, hazard] = hazard_near(scale.offset(place * growth));
            let excess = (hazard / start).mul_add(offset.mul_add(change, 1.0), -1.0);
            [k + 1.0, excess.mul_add(weight, sum)]
        };
        let (cap, nodes) = ((MAX_PANELS * points(start)) as u32, panels * points(start));
        repeat_while(cap, [start.lit(0.0); 2], |[k, _]| k.lt(nodes), add)[1]
    }
}
