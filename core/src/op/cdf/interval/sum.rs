//! The probability of an interval from the density.

use super::counts::Counts;
use super::derivative;
use super::difference::Difference;
use super::panels::{Course, Panels};
use crate::op::Cdf;
use crate::op::cdf::support::at;
use crate::op::formula::X;
use crate::program::Traced;
use crate::real::{Mask, Num, repeat_while, select};
use crate::special::Tails;

/// The probability as a weighted sum of the density.
pub(super) struct Sum {
    /// Its logarithm, with the gradients in the parameters.
    pub ln: X,
    /// The probability over the outer tail.
    pub share: X,
    /// The relative error that the rounding of large logarithms may give a tail or the sum.
    pub doubt: X,
    /// Whether the difference bears it out. If not, it has missed a feature of the density.
    pub agrees: Mask<Traced>,
    /// As in [`Panels`].
    pub peaked: Mask<Traced>,
}

impl Sum {
    /// `sway` is the slope of the outer tail's log in the log of its end.
    fn new(ln: X, ln_unit: X, sway: X, peaked: Mask<Traced>, difference: &Difference) -> Self {
        let ln_outer = difference.ln_outer.detach();
        let share = (ln.detach() - ln_outer).exp();
        let doubt = ln.epsilon() * (16.0 * (1.0 - ln_outer) + ln_unit.abs());
        // Nodes are rounded, and a family may round the log of an end.
        let play = select(sway.is_finite(), ln.epsilon() * sway * (4.0 + ln_unit.abs()), 0.0);
        let agrees = (share - difference.share()).abs().le(doubt + play) | doubt.ge(1.0) & ln.is_finite();
        Self { ln, share, doubt, agrees, peaked }
    }

    pub fn of_counts<D: Cdf<N>, const N: usize>(ends: [X; 2], own: [X; N], difference: &Difference) -> Self {
        let (counts, zero) = (Counts::new::<D, N>(ends, own, difference.share()), ends[0].lit(0.0));
        let ln = ln_sum::<D, N>(counts.max_nodes(), counts.nodes(), own, |k| counts.node(k));
        Self::new(ln, zero, zero, zero.lt(0.0), difference)
    }

    /// It is of no use unless both ends are in the support.
    pub fn of_density<D: Cdf<N>, const N: usize>(
        ends @ [lower, upper]: [X; 2],
        own: [X; N],
        tails: [Tails<Traced>; 2],
        difference: &Difference,
    ) -> Self {
        let (&Difference { left, ratio, .. }, [outer, inner]) = (difference, difference.hazards());
        let course = course::<D, N>(ends, own, tails, (ratio * inner / outer).ln().abs());
        let (width, sway) = (upper - lower, select(left, upper, lower).abs() * outer);
        // The first derivative is in the log of the width, as the end of the outer tail moves.
        let pull = width * Num(width.lit(0.0).0.tracked(0));
        let lower = lower.with_gradient_of(|| select(left, 0.0, -pull));
        let upper = upper.with_gradient_of(|| select(left, pull, 0.0));
        let panels =
            Panels::new([lower, upper], upper - lower, D::support(own), difference.share(), Some(course));
        let (ln_unit, ln_outer) = (panels.unit.ln(), difference.ln_outer.detach());
        let ln = ln_unit + ln_sum::<D, N>(panels.max_nodes(), panels.nodes, own, |k| panels.node(k));
        let sum = Self::new(ln, ln_unit, sway, panels.peaked, difference);

        // That derivative holds the density over the probability, and so gives the share. It is blind to the
        // rounding of a large log density, but its terms cancel by the growth.
        let share = outer * width / derivative(sum.ln, 0);
        let ln = ln_outer + share.ln();
        let better = (ln_unit.abs() - ln_outer).gt(panels.growth) & (ln - sum.ln).abs().le(sum.doubt);
        let ln = select(better, ln, sum.ln).with_gradient_of(|| sum.ln);
        Self { ln, share: select(better, share, sum.share), ..sum }
    }
}

/// `slant` is by how much the log density differs between the ends.
fn course<D: Cdf<N>, const N: usize>(
    ends: [X; 2],
    own: [X; N],
    tails: [Tails<Traced>; 2],
    slant: X,
) -> Course {
    let Some(kink) = D::kink(own).map(X::detach) else { return Course { slant, kink: None } };
    let (below, above) = (kink - ends[0], ends[1] - kink);
    let (far, ln_tail) = (below.max(above), select(below.gt(above), tails[0].ln_lower, tails[1].ln_upper));
    let hazard = derivative(ln_tail, 0).abs();
    let drop = (D::log_density(at(kink, own)) - ln_tail - hazard.ln()).detach().max(0.0);
    // Where the power that the density follows at the far end would reach its height at the kink.
    let core = far * (-drop / far.mul_add(hazard, 1.0)).exp();
    Course { slant: select(below.min(above).gt(0.0), drop, slant), kink: Some([kink, core]) }
}

/// The log of a weighted sum of the density over `count` nodes, of which `node(k)` gives the place and the weight.
fn ln_sum<D: Cdf<N>, const N: usize>(cap: u32, count: X, args: [X; N], node: impl Fn(X) -> [X; 2]) -> X {
    let add = |[k, level, sum, surplus]: [X; 4]| {
        let [y, weight] = node(k);
        let ln = D::log_density(at(y, args));
        // Each change of level rounds the sum, so it waits for a term well above the last.
        let raised = select(ln.gt(level + 2.0), ln, level).detach();
        let term = select(ln.eq(f64::NEG_INFINITY), 0.0, weight * (ln - raised).exp());
        // Kahan's sum, whose derivatives are compensated sums too.
        let factor = (level - raised).exp();
        let (sum, term) = (sum * factor, term - surplus * factor);
        let total = sum + term;
        [k + 1.0, raised, total, (total - sum) - term]
    };
    let start = [0.0, -count.max_finite(), 0.0, 0.0].map(|x| count.lit(x));
    let [_, level, sum, _] = repeat_while(cap, start, |[k, ..]| k.lt(count), add);
    level + sum.ln()
}
