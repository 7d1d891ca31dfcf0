//! Where to put the nodes of a sum of the mass over an interval of counts.
//!
//! A few counts are all nodes. For many, the Euler-Maclaurin formula of the midpoint rule gives the sum from `a` to
//! `b` as the integral from `a - 1/2` to `b + 1/2`, plus `-f' / 24 + 7 f''' / 5760 - ...` between those limits.

use super::difference::Difference;
use super::panels::{Panels, lookup, points};
use crate::op::Cdf;
use crate::op::formula::X;
use crate::program::Traced;
use crate::real::{Mask, branch, select};

/// The most counts that are all added one by one.
const MAX_COUNTS: f64 = 256.0;
/// The formula needs a mass that is smooth over this many counts. Those as near an end of the support, where the
/// mass may have a pole, are left out of the integral.
const MARGIN: f64 = 32.0;
/// The formula's derivatives, by central differences. These weights are added to the counts just inside a limit
/// of the integral, and taken from those just outside. They are exact up to degree 10.
const CORRECTIONS: [f64; 5] = {
    let unit = 122_624_409_600.0;
    [
        7_080_838_098.0 / unit,
        -857_741_268.0 / unit,
        144_638_580.0 / unit,
        -19_017_003.0 / unit,
        1_295_803.0 / unit,
    ]
};

/// The counts above `lower` and up to `upper`, all of which are in the support.
pub(super) struct Counts {
    /// How many there are.
    pub width: X,
    /// The number of counts that a weight of 1 stands for.
    pub unit: X,
    /// The highest outcome if the interval is nearer to that, else 0. Places are counted from here, which keeps a
    /// node's distance to it even among counts that the type cannot hold.
    origin: X,
    lower: X,
    upper: X,
    is_few: Mask<Traced>,
    /// How many are left out of the integral, at its lower and at its upper limit.
    margins: [X; 2],
    /// How many counts on each side of a limit are corrected: none, one, or all of [`CORRECTIONS`].
    order: X,
    panels: Panels,
}

impl Counts {
    pub fn new<D: Cdf<N>, const N: usize>(
        [lower, upper]: [X; 2],
        args: [X; N],
        difference: &Difference,
    ) -> Self {
        let [low, high] = D::support(args);
        // This is a constant, so the kernels of a family with few outcomes hold no integral.
        let is_bounded = lower.lit(D::ARGS[0].domain().ends()[1]).lt(MAX_COUNTS);
        let (lower, upper) =
            (select(lower.lt(low), low - 1.0, lower), select(upper.count_le(high), upper, high));
        let (width, distances) = (upper.count_sub(lower), [lower - (low - 1.0), high.count_sub(upper)]);
        let origin = select(high.is_finite() & !is_bounded & distances[1].lt(distances[0]), high, 0.0);
        let ([lower, upper], support) =
            ([lower, upper].map(|end| end.count_sub(origin)), [low - origin, high - origin]);
        let margins = distances.map(|distance| (MARGIN - distance).max(0.0));
        let limits = [lower + (margins[0] + 0.5), upper - (margins[1] - 0.5)];
        let panels =
            Panels::new(limits, width - (margins[0] + margins[1]), support, difference.share(), None);

        // The mass changes over no fewer counts than the tail does, or than lie between it and a pole. The second
        // correction is of the order of the fourth power of that rate.
        let hazard = difference.cumulative_hazard() / width;
        let rate = hazard.max(1.0 / distances[0].min(distances[1]));
        let order = select(rate.lt(2.0 * rate.epsilon().powf(0.25)), 1.0, CORRECTIONS.len() as f64);
        // Among masses that rounding has blurred, a negative weight could outweigh all others.
        let order = select(difference.error_bound().lt(1.0), order, 0.0);

        let is_cheaper = width.le(order.mul_add(4.0, margins[0] + margins[1]) + points(width));
        let is_few = is_cheaper | width.le(MAX_COUNTS) & hazard.gt(1.0 / MARGIN) | is_bounded;
        let unit = select(is_few, 1.0, panels.unit);
        Self { width, unit, origin, lower, upper, is_few, margins, order, panels }
    }

    pub fn nodes(&self) -> X {
        select(self.is_few, self.width, self.singles() + 4.0 * self.order + self.panels.nodes)
    }

    pub fn max_nodes(&self) -> u32 {
        (2 * MARGIN as u32 + 4 * CORRECTIONS.len() as u32 + self.panels.max_nodes()).max(MAX_COUNTS as u32)
    }

    /// The place and the weight of a node: the single counts, the corrections, then the integral.
    pub fn node(&self, k: X) -> [X; 2] {
        let &Self { lower, upper, margins: [below, above], .. } = self;
        let single =
            || [select(self.is_few | k.lt(above), upper - k, lower + (k - above + 1.0)), 1.0 / self.unit];
        let (k, corrections) = (k - self.singles(), 4.0 * self.order);
        let correction = || {
            let (depth, pair) = ((0.25 * k).floor(), (0.5 * k).floor());
            let is_outside = pair.eq(2.0 * depth);
            let inwards = select(is_outside, -1.0 - depth, depth);
            let y = select(k.eq(2.0 * pair), upper - (above + inwards), lower + (below + inwards + 1.0));
            let weight = select(self.order.eq(1.0), 1.0 / 24.0, lookup(depth, CORRECTIONS));
            // Where the type cannot tell neighbouring counts apart, their differences say nothing.
            [y, select(y.abs().lt(1.0 / y.epsilon()), select(is_outside, -weight, weight) / self.unit, 0.0)]
        };
        let integral = || self.panels.node(k - corrections);
        let [place, weight] =
            branch(self.is_few | k.lt(0.0), single, || branch(k.lt(corrections), correction, integral));
        [self.origin.count_add(place), weight]
    }

    fn singles(&self) -> X {
        self.margins[0] + self.margins[1]
    }
}
