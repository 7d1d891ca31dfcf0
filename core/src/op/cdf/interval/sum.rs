//! The probability of an interval as a weighted sum of the density: `P = sum of w f(y)`.

use super::counts::Counts;
use super::difference::{Difference, End};
use super::panels::{Feature, Panels, Profile};
use crate::op::Cdf;
use crate::op::cdf::support::at;
use crate::op::formula::X;
use crate::program::{Traced, derivative_of};
use crate::real::{Mask, branch, repeat_while, select};
use crate::special::saddle::ln_ratio;

/// The terms of a sum are held relative to `e^ln_scale`. A new scale rounds the sum, so it waits for a log density
/// that is this far above the old one.
const RESCALE_ABOVE: f64 = 2.0;

/// The probability as a weighted sum of the density.
pub(super) struct Sum {
    /// Its logarithm, with the gradients in the parameters.
    pub ln: X,
    /// The probability over the outer tail.
    pub share: X,
    /// The density at the outer end over the probability.
    pub outer_slope: X,
    /// The relative error that the rounding of large logarithms may give a tail or the sum.
    pub error_bound: X,
    /// Whether its share is that of the difference, within their errors. If not, it has missed a feature.
    pub agrees: Mask<Traced>,
    /// As in [`Panels`].
    pub spans_peak: Mask<Traced>,
}

impl Sum {
    /// `ln_unit` is the log of the length that the density was multiplied by. Given the share, `elasticity` gives
    /// `|d ln T / d ln y|` at the outer end.
    fn new(ln: X, ln_unit: X, elasticity: impl FnOnce(X) -> X, difference: &Difference) -> Self {
        let share = (ln - difference.ln_outer).detach().exp();
        let error_bound = size_of_logs(ln, ln_unit).mul_add(ln.epsilon(), difference.error_bound());
        // Nodes are rounded, and a family may round an end, or its log.
        let of_ends = ln.epsilon() * elasticity(share) * (4.0 + ln_unit.abs());
        let is_near =
            (share - difference.share()).abs().le(error_bound + select(of_ends.is_finite(), of_ends, 0.0));
        let is_unchecked = error_bound.ge(1.0) | difference.share().eq(0.0);
        let (agrees, outer_slope) =
            ((is_near | is_unchecked) & ln.is_finite(), difference.hazards[0] / share);
        Self { ln, share, outer_slope, error_bound, agrees, spans_peak: ln.lit(0.0).lt(0.0) }
    }

    pub fn of_counts<D: Cdf<N>, const N: usize>(ends: [X; 2], args: [X; N], difference: &Difference) -> Self {
        let counts = Counts::new::<D, N>(ends, args, difference);
        let ln = ln_sum::<D, N>(counts.max_nodes(), counts.nodes(), counts.unit, args, |k| counts.node(k));
        Self::new(ln, counts.width.ln(), |share| share * (ends[1] / counts.width), difference)
    }

    /// It is of no use unless both ends are in the support.
    pub fn of_density<D: Cdf<N>, const N: usize>(
        ends @ [lower, upper]: [X; 2],
        args: [X; N],
        at_ends: [End; 2],
        difference: &Difference,
    ) -> Self {
        let ([hazard, inner_hazard], width) = (difference.hazards, upper - lower);
        let profile =
            profile::<D, N>(ends, args, at_ends, (difference.ratio * inner_hazard / hazard).ln().abs());
        let panels_over = |ends @ [lower, upper]: [X; 2]| {
            Panels::new(ends, upper - lower, D::support(args), difference.share(), Some(profile))
        };
        let panels = panels_over(ends);
        // As the outer end moves, `in_width = d ln P / d ln(width) = width f / P`, with the density at that end.
        let [ln, in_width] = derivative_of(width.lit(0.0), |ln_stretch| {
            let step = width * ln_stretch;
            let panels = panels_over([
                lower.with_gradient_of(|| select(difference.left, 0.0, -step)),
                upper.with_gradient_of(|| select(difference.left, step, 0.0)),
            ]);
            ln_sum::<D, N>(panels.max_nodes(), panels.nodes, panels.unit, args, |k| panels.node(k))
        });
        let (ln_unit, ln_outer) = (panels.unit.ln(), difference.ln_outer.detach());
        let sum = Self::new(ln, ln_unit, |_| difference.ordered(ends)[0].abs() * hazard, difference);

        // `in_width` gives the share without the rounding of a large log density, but its terms cancel by a factor of
        // the panels' extent.
        let by_slope = ln_outer + ln_ratio(width / in_width, 1.0 / hazard);
        let is_better = (size_of_logs(ln, ln_unit) - ln_outer).gt(panels.extent)
            & (by_slope - ln).abs().le(sum.error_bound);
        Self {
            ln: select(is_better, by_slope, ln).with_gradient_of(|| ln),
            share: select(is_better, hazard * width / in_width, sum.share),
            outer_slope: select(is_better, in_width / width, sum.outer_slope),
            spans_peak: panels.spans_peak,
            ..sum
        }
    }
}

/// `|ln f| + |ln_unit|`, where `ln = ln f + ln_unit`. The rounding error of `ln` is relative to this.
fn size_of_logs(ln: X, ln_unit: X) -> X {
    (ln.detach() - ln_unit).abs() + ln_unit.abs()
}

/// `ln_change` is by how much the log density differs between the ends.
fn profile<D: Cdf<N>, const N: usize>(
    ends: [X; 2],
    args: [X; N],
    [lower, upper]: [End; 2],
    ln_change: X,
) -> Profile {
    let Some(kink) = D::kink(args).map(X::detach) else {
        let layer = D::boundary_layer(at(ends[0], args)).map(X::detach);
        return Profile { ln_change, feature: layer.map(|width| Feature::BoundaryLayer { width }) };
    };
    let (below, above) = (kink - ends[0], ends[1] - kink);
    let (far, is_below) = (below.max(above), below.gt(above));
    let ln_tail = select(is_below, lower.tails.ln_lower, upper.tails.ln_upper);
    let hazard = select(is_below, lower.slopes.ln_lower, upper.slopes.ln_upper).abs();
    let drop = (D::log_density(at(kink, args)) - ln_tail - hazard.ln()).detach().max(0.0);
    // Where the power that the density follows at the far end would reach its height at the kink.
    let core = far * (-drop / far.mul_add(hazard, 1.0)).exp();
    Profile {
        ln_change: select(below.min(above).gt(0.0), drop, ln_change),
        feature: Some(Feature::Kink { place: kink, core }),
    }
}

/// `ln(unit sum of w f(y))` over `count` nodes, where `node(k)` gives `[y, w]`.
fn ln_sum<D: Cdf<N>, const N: usize>(
    cap: u32,
    count: X,
    unit: X,
    args: [X; N],
    node: impl Fn(X) -> [X; 2],
) -> X {
    let add = |[k, ln_scale, sum, compensation]: [X; 4]| {
        let [y, weight] = node(k);
        let ln = D::log_density(at(y, args));
        let raised = select(ln.gt(ln_scale + RESCALE_ABOVE), ln, ln_scale).detach();
        // A slope meets the whole term, as the density alone may be tiny beside a large weight.
        let density = (ln - raised).exp();
        let term = (weight * density).with_partials([ln, weight], || [weight * density, density]);
        let term = select(ln.eq(f64::NEG_INFINITY), 0.0, term);
        // Kahan's sum, whose derivatives are compensated sums too.
        let factor = (ln_scale - raised).exp();
        let (sum, term) = (sum * factor, term - compensation * factor);
        let total = sum + term;
        [k + 1.0, raised, total, (total - sum) - term]
    };
    let start = [0.0, -count.max_finite(), 0.0, 0.0].map(|x| count.lit(x));
    let [_, ln_scale, sum, _] = repeat_while(cap, start, |[k, ..]| k.lt(count), add);
    // The logs of the factors may be far larger than that of their product.
    let (height, length) = (ln_scale.exp(), sum * unit);
    let in_range =
        height.is_positive_normal() & length.is_positive_normal() & (height * length).is_positive_normal();
    let ln = branch(in_range, || (height * length).ln(), || ln_scale + sum.ln() + unit.ln());
    ln.with_gradient_of(|| sum.ln())
}
