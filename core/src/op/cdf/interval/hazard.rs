//! The ratio of the tails for an interval that lies deep in one.
//!
//! `H = ln T - ln t` is the integral of the hazard `h = f / tail` over the interval, and a hazard is accurate
//! however large the log tails are. Where the tail is exponential, or a power of the distance to some point, `1 / h`
//! is linear, and the hazards at the ends give the integral. That is enough for the slopes in the parameters, which
//! in any other tail are nearly the same at both ends. For the slopes in the ends, a Gauss-Legendre rule adds what
//! is left. Its nodes are even in the log of that line, which makes the integrand nearly constant.

use super::panels::{gauss_node, points};
use super::substitution::Substitution;
use crate::op::Cdf;
use crate::op::formula::X;
use crate::program::Traced;
use crate::real::{Mask, branch, repeat_while, select};

/// The difference serves while `-ln T` is below `DEPTH + DEPTH_PER_HAZARD H`. The slopes magnify the rounding of
/// `ln T` by `1 / (e^H - 1)`, so a larger `H` allows a larger depth.
const DEPTH: f64 = 8.0;
const DEPTH_PER_HAZARD: f64 = 4.0;
/// A [`PowerLaw`] is taken to hold where its `H` is within this many roundings of `ln t` from that of the difference.
const POWER_ROUNDINGS: f64 = 2.5;
/// There is a panel for each factor of `e` in the hazard, up to this many.
const MAX_PANELS: f64 = 32.0;

/// The width of an interval over which the hazard is smooth, or else infinity, for which no integral is taken.
pub(super) fn smooth_width<D: Cdf<N>, const N: usize>([lower, upper]: [X; 2], args: [X; N]) -> X {
    let across = |kink: X| select(kink.le(lower) | kink.ge(upper), upper - lower, f64::INFINITY);
    D::kink(args).map_or(upper - lower, across)
}

/// `ratio`, from the hazards at the ends if that is within the rounding of the outer and the inner log tail.
pub(super) fn ratio_of_power(ratio: X, ln_tails: [X; 2], hazards: [X; 2], width: X) -> X {
    let [ln_outer, ln_inner] = ln_tails.map(X::detach);
    let deep = || {
        let cumulative_hazard = width * PowerLaw::new(hazards).mean_hazard();
        let discrepancy = cumulative_hazard - (ln_outer - ln_inner);
        select(
            discrepancy.abs().lt(ln_inner * (-POWER_ROUNDINGS * width.epsilon())),
            (-cumulative_hazard).exp(),
            ratio,
        )
    };
    branch(!is_deep(ln_outer, ln_outer - ln_inner), || ratio, deep)
}

pub(super) fn is_deep(ln_outer: X, cumulative_hazard: X) -> Mask<Traced> {
    ln_outer.lt(cumulative_hazard.mul_add(-DEPTH_PER_HAZARD, -DEPTH))
}

/// The hazard of a power law, `start / (1 + change offset)`, for an offset from 0 at its higher end to 1 at the other.
#[derive(Clone, Copy)]
pub(super) struct PowerLaw {
    pub start: X,
    change: X,
}

impl PowerLaw {
    pub fn new([a, b]: [X; 2]) -> Self {
        Self { start: a.max(b), change: (a.max(b) / a.min(b) - 1.0).max(a.epsilon()) }
    }

    /// `start ln(1 + change) / change`
    pub fn mean_hazard(self) -> X {
        self.start * (self.change.ln_1p() / self.change)
    }

    /// By what share the integral of the true hazard exceeds that of this one. `hazard_near` rounds an offset to one
    /// that the type holds, and gives that with the hazard there.
    pub fn excess(self, hazard_near: impl Fn(X) -> [X; 2]) -> X {
        let Self { start, change } = self;
        let substitution = Substitution::Logit { behind: 1.0 / change, inverse_ahead: change.lit(0.0) };
        let extent = change.ln_1p();
        let panels = (extent.floor() + 1.0).min(MAX_PANELS);
        let add = |[k, sum]: [X; 2]| {
            let [place, weight] = gauss_node(k, panels);
            let [offset, hazard] = hazard_near(substitution.inverse(place * extent));
            let excess = (hazard / start).mul_add(offset.mul_add(change, 1.0), -1.0);
            [k + 1.0, excess.mul_add(weight, sum)]
        };
        let (cap, nodes) = ((MAX_PANELS * points(start)) as u32, panels * points(start));
        repeat_while(cap, [start.lit(0.0); 2], |[k, _]| k.lt(nodes), add)[1]
    }
}
