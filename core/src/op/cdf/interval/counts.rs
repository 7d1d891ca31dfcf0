//! Where to put the nodes of a sum of the mass over an interval of counts.
//!
//! A few counts are all nodes. Of many, only those near the ends are, and an integral stands for the rest.

use super::panels::{Panels, lookup};
use crate::op::Cdf;
use crate::op::formula::X;
use crate::program::Traced;
use crate::real::{Mask, branch, select};

/// The most counts that are all added one by one.
const MAX_COUNTS: f64 = 256.0;
/// Of more counts, this many at each end are left out of the integral. That keeps it away from a pole at 0.
const MARGIN: f64 = 32.0;
/// The Euler-Maclaurin terms of the midpoint rule, by central differences. These weights are added to the counts
/// just inside an end of the integral, and taken from those just outside. They are exact up to degree 10.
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

/// The counts that are nodes beside an integral.
const SINGLES: f64 = 2.0 * (MARGIN + CORRECTIONS.len() as f64);

/// The counts above `lower` and up to `upper`, all of which are in the support.
pub(super) struct Counts {
    lower: X,
    upper: X,
    few: Mask<Traced>,
    panels: Panels,
}

impl Counts {
    /// `share` is how much of its tail the interval holds.
    pub fn new<D: Cdf<N>, const N: usize>([lower, upper]: [X; 2], own: [X; N], share: X) -> Self {
        let support @ [low, high] = D::support(own);
        let (lower, upper) = (lower.max(low - 1.0), upper.min(high));
        // This is a constant, so the kernels of a family with few outcomes hold no integral.
        let is_bounded = lower.lit(D::ARGS[0].domain().ends()[1]).lt(MAX_COUNTS);
        let (counts, inner) = (upper - lower, [lower + (MARGIN + 0.5), upper - (MARGIN - 0.5)]);
        let panels = Panels::new(inner, counts - 2.0 * MARGIN, support, share, None);
        Self { lower, upper, few: counts.le(MAX_COUNTS) | is_bounded, panels }
    }

    pub fn nodes(&self) -> X {
        select(self.few, self.upper - self.lower, SINGLES + self.panels.nodes)
    }

    pub fn max_nodes(&self) -> u32 {
        (SINGLES as u32 + self.panels.max_nodes()).max(MAX_COUNTS as u32)
    }

    /// The place and the weight of a node.
    pub fn node(&self, k: X) -> [X; 2] {
        let near_an_end = || {
            let depth = (0.5 * k).floor();
            let past = depth - (MARGIN - 0.5);
            let correction = lookup(past.abs() - 0.5, CORRECTIONS);
            let y = select(k.eq(2.0 * depth), self.upper - depth, self.lower + (depth + 1.0));
            [y, select(past.lt(0.0), 1.0 - correction, correction)]
        };
        let between = || {
            let [y, weight] = self.panels.node(k - SINGLES);
            [y, weight * self.panels.unit]
        };
        branch(self.few, || [self.upper - k, k.lit(1.0)], || branch(k.lt(SINGLES), near_an_end, between))
    }
}
