//! Where to put the nodes of an integral of the density: in panels, each with a Gauss-Legendre rule.
//!
//! The interval is cut in two at a [`Feature`], or at the middle of a bounded support. Unless the density is nearly
//! flat, a segment near a kink or an end of the support gets a [`Substitution`]: its variable is the log of the distance to that
//! point, in which a power is smooth. A density departs from a power only near the ends of a long segment, so the
//! panels widen geometrically from both.

use super::substitution::Substitution;
use crate::op::formula::X;
use crate::program::Traced;
use crate::real::{Mask, branch, select};
use crate::special::quadrature::gauss_legendre;

/// A log density that changes by less than this is nearly flat.
const FLAT: f64 = 0.25;
/// A segment that is shorter than this share of its distance from a singularity needs no substitution.
const SHORT: f64 = 0.1;
/// Panels for an interval that holds all of its tail, which may be a whole bell.
const PANELS_PER_SHARE: f64 = 16.0;
/// Panels for each factor of `e` in the density, or in the width of graded panels.
const PANELS_PER_LOG: f64 = 3.0;
/// Panels for the whole of a boundary layer.
const PANELS_PER_LAYER: f64 = 20.0;
/// Graded panels are as wide as if their variable had poles this far beyond its ends.
const GRADING: f64 = 2.0;

/// What is known of a continuous density over the interval.
#[derive(Clone, Copy)]
pub(super) struct Profile {
    /// By how much its log changes.
    pub ln_change: X,
    pub feature: Option<Feature>,
}

#[derive(Clone, Copy)]
#[allow(clippy::large_enum_variant, reason = "there is one for each traced program")]
pub(super) enum Feature {
    /// From `core` away, the density falls like a power.
    Kink { place: X, core: X },
    /// Just above the lower end, the density has a term that falls by a factor of epsilon.
    BoundaryLayer { width: X },
}

#[derive(Clone, Copy)]
struct Segment {
    start: X,
    /// Its end less its start. It is 0 for a segment that is not there.
    span: X,
    substitution: Substitution,
    /// How many panels it needs beyond what the density at the ends asks for.
    more_panels: X,
}

pub(super) struct Panels {
    /// How many nodes there are.
    pub nodes: X,
    /// The length that a weight of 1 stands for.
    pub unit: X,
    /// The largest range of a segment's variable, or 0 if there is no substitution.
    pub extent: X,
    /// Whether the panels close in on a kink from both sides.
    pub spans_peak: Mask<Traced>,
    is_substituted: Mask<Traced>,
    segments: [Segment; 2],
    /// For each segment: the range of its variable, what rounding has left of that, the range of the grading, and
    /// the number of panels.
    sizes: [[X; 4]; 2],
}

impl Panels {
    /// `share` is how much of its tail the interval holds. Its `width` may be more exact than its ends.
    pub fn new(ends: [X; 2], width: X, support: [X; 2], share: X, profile: Option<Profile>) -> Self {
        let Profile { ln_change, feature } =
            profile.unwrap_or(Profile { ln_change: width.lit(0.0), feature: None });
        // Nothing is known of a mass, so it is taken to be steep.
        let is_steep = profile.map_or(width.lit(FLAT), |profile| profile.ln_change).ge(FLAT);
        let (segments, distance, is_substituted) = match feature {
            Some(Feature::Kink { place, core }) => about_kink(ends, width, [place, core], is_steep),
            Some(Feature::BoundaryLayer { width: layer }) => about_layer(ends, width, layer),
            None => within_support(ends, width, support.map(X::detach), is_steep),
        };
        let sizes = segments.map(|Segment { span, substitution, more_panels, .. }| {
            let extent = substitution.forward(span.abs());
            let residual =
                ((span.abs() - substitution.inverse(extent)) / substitution.jacobian(span.abs())).detach();
            let graded = 2.0 * (extent * (1.0 / GRADING)).ln_1p();
            let logs = select(is_substituted, graded, ln_change).detach();
            // A peak may hold little of a heavy tail, but shows in the change of the density.
            let share = select(is_substituted, share, share.max(ln_change.min(FLAT)));
            let wanted = (PANELS_PER_SHARE * share).max(select(logs.is_finite(), PANELS_PER_LOG * logs, 0.0));
            let panels = ((wanted + more_panels).floor() + 1.0).min(max_panels(width));
            [extent, residual, graded, panels].map(|size| select(span.eq(0.0), 0.0, size))
        });
        let [[first, .., first_panels], [second, .., second_panels]] = sizes;
        let is_kink = matches!(feature, Some(Feature::Kink { .. }));
        let fewer_at_kink = if is_kink { first_panels.min(second_panels) } else { width.lit(0.0) };
        Self {
            nodes: select(width.is_finite(), (first_panels + second_panels) * points(width), 0.0),
            unit: select(is_substituted, distance, width).detach(),
            extent: select(is_substituted, first.max(second), 0.0).detach(),
            spans_peak: is_substituted & fewer_at_kink.gt(0.0),
            is_substituted,
            segments,
            sizes,
        }
    }

    pub fn max_nodes(&self) -> u32 {
        (2.0 * max_panels(self.unit) * points(self.unit)) as u32
    }

    /// The place and the weight of a node.
    pub fn node(&self, k: X) -> [X; 2] {
        let ([first, second], [first_sizes, second_sizes]) = (self.segments, self.sizes);
        let first_nodes = first_sizes[3] * points(k);
        let is_first = k.lt(first_nodes) | second.span.eq(0.0);
        let [extent, residual, graded, panels] =
            [0, 1, 2, 3].map(|i| select(is_first, first_sizes[i], second_sizes[i]));
        let (start, span) =
            (select(is_first, first.start, second.start), select(is_first, first.span, second.span));
        let [place, weight] = gauss_node(select(is_first, k, k - first_nodes), panels);
        let substituted = || {
            let substitution = first.substitution.or(is_first, second.substitution);
            let grading =
                Substitution::Logit { behind: k.lit(GRADING), inverse_ahead: 1.0 / (extent + GRADING) };
            // The grading is symmetric. A large variable would round away the distance of a node from the far end.
            let is_far = place.gt(0.5);
            let from_end = grading.inverse(select(is_far, 1.0 - place, place) * graded);
            let [far, error] = extent.exact_sum(-from_end);
            let offset = substitution.inverse(select(is_far, far, from_end));
            let correction =
                select(is_far, (substitution.jacobian(offset) * (error + residual)).detach(), 0.0);
            let y = start + (offset + correction).copysign(span);
            // Taken at the rounded node, the Jacobian makes up for the change in a power.
            let jacobian = substitution.jacobian((y - start) * select(span.lt(0.0), -1.0, 1.0));
            [y, jacobian / self.unit * (grading.jacobian(from_end) * graded)]
        };
        let [y, length] =
            branch(self.is_substituted, substituted, || [span.mul_add(place, start), span.abs() / self.unit]);
        [y, weight * length]
    }
}

/// The segments, their distance from the nearest singularity, and whether their variable is substituted.
type Partition = ([Segment; 2], X, Mask<Traced>);

/// Upwards and downwards from the point of the interval that is nearest to the kink.
fn about_kink([lower, upper]: [X; 2], width: X, [kink, core]: [X; 2], is_steep: Mask<Traced>) -> Partition {
    let start = select(kink.le(lower), lower, select(kink.ge(upper), upper, kink));
    let behind = select(kink.le(lower), lower - kink, select(kink.ge(upper), kink - upper, 0.0));
    let substitution = Substitution::Asinh { behind, core };
    let distance = substitution.jacobian(width.lit(-0.0));
    let segments = [upper, lower].map(|end| Segment {
        start,
        span: end - start,
        substitution,
        more_panels: width.lit(-0.0),
    });
    (segments, distance, is_steep & width.gt(SHORT * distance))
}

/// Up through the layer, and down to it from the upper end. Neither has a substitution.
fn about_layer([lower, upper]: [X; 2], width: X, layer: X) -> Partition {
    let (rise, zero) = (layer.min(width), width.lit(0.0));
    let substitution = Substitution::Logit { behind: width, inverse_ahead: zero };
    let segment = |start, span, more_panels| Segment { start, span, substitution, more_panels };
    (
        [segment(lower, rise, PANELS_PER_LAYER * (rise / layer)), segment(upper, rise - width, zero)],
        width,
        zero.lt(0.0),
    )
}

/// From each end of the interval away from the end of the support that lies behind it.
fn within_support(
    [lower, upper]: [X; 2],
    width: X,
    [low, high]: [X; 2],
    is_steep: Mask<Traced>,
) -> Partition {
    let (below, above, has_top) = (lower - low, high - upper, high.is_finite());
    let distance = select(has_top, below.min(above), below);
    // Between two singularities, a density can be the same at both ends and yet not flat.
    let may_bend = is_steep | has_top & width.gt(SHORT * below.max(above));
    let is_substituted = may_bend & width.gt(SHORT * distance) & distance.gt(0.0);
    let to_middle = 0.5 * (width + above - below);
    let rise = select(has_top & is_substituted, to_middle.max(0.0).min(width), width);
    let segment = |start, span, behind, ahead: X| {
        let substitution =
            Substitution::Logit { behind, inverse_ahead: select(has_top, 1.0 / (width + ahead), 0.0) };
        Segment { start, span, substitution, more_panels: width.lit(-0.0) }
    };
    let segments = [
        segment(lower, rise, below, above),
        segment(upper, select(has_top, rise - width, 0.0), above, below),
    ];
    (segments, distance, is_substituted)
}

/// The place from 0 to 1 and the weight of node `k`, in a composite rule with this many equal panels.
pub(super) fn gauss_node(k: X, panels: X) -> [X; 2] {
    let panel = ((k + 0.5) / points(k)).floor();
    let k = k - panel * points(k);
    let pair = (0.5 * k).floor();
    let [node, weight] = [0, 1].map(|i| lookup(pair, gauss_legendre(k).iter().map(|row| 0.5 * row[i])));
    [(panel + 0.5 + select(k.eq(2.0 * pair), -node, node)) / panels, weight / panels]
}

/// In each panel.
pub(super) fn points(like: X) -> f64 {
    2.0 * gauss_legendre(like).len() as f64
}

/// In each segment. That is enough for one that spans the range of the type.
fn max_panels(like: X) -> f64 {
    like.by_precision(48.0, 32.0)
}

/// The entry at a whole `index`, or 0.
pub(super) fn lookup(index: X, entries: impl IntoIterator<Item = f64>) -> X {
    let entries = entries.into_iter().enumerate();
    entries.fold(index.lit(0.0), |other, (i, entry)| select(index.eq(i as f64), entry, other))
}
