//! Where to put the nodes of an integral of the density.
//!
//! Unless the density is nearly flat, they are even in the log of the distance to the nearer end of the support, or
//! to a kink. That makes a power of the distance smooth.

use crate::op::formula::X;
use crate::program::Traced;
use crate::real::{Mask, branch, select};
use crate::special::quadrature::gauss_legendre;

/// A log density that changes by less than this is nearly flat.
const FLAT: f64 = 0.25;

/// What is known of a continuous density's course over the interval.
#[derive(Clone, Copy)]
pub(super) struct Course {
    /// By how much its log changes.
    pub slant: X,
    /// The place of any kink, and the distance from there at which it starts to fall like a power.
    pub kink: Option<[X; 2]>,
}

/// Equal panels that run from an anchor to one end of the interval, and from a kink inside it to the other too.
pub(super) struct Panels {
    /// How many nodes there are.
    pub nodes: X,
    /// The length that a weight of 1 stands for.
    pub unit: X,
    /// By how much the log of the distance grows, or 0 where the nodes are even in the distance itself.
    pub growth: X,
    /// Whether the panels close in on a kink from both sides.
    pub peaked: Mask<Traced>,
    anchor: X,
    /// For each side, the way to its end and the growth on that way.
    sides: [[X; 2]; 2],
    per_side: X,
    curved: Mask<Traced>,
    origin: Origin,
}

/// The point that distances are taken from.
#[derive(Clone, Copy)]
struct Origin {
    /// Of the anchor.
    distance: X,
    /// About a kink, `asinh(distance / core)` takes the place of the log.
    core: Option<X>,
}

impl Origin {
    /// The slope of the distance in its log, at `offset` beyond the anchor.
    fn stretch(self, offset: X) -> X {
        let distance = self.distance + offset;
        self.core.map_or(distance, |core| {
            let (longer, ratio) = (distance.max(core), distance.min(core) / distance.max(core));
            longer * ratio.mul_add(ratio, 1.0).sqrt()
        })
    }

    /// By how much that log has grown at `offset`.
    fn growth(self, offset: X) -> X {
        let Some(core) = self.core else { return (offset / self.distance).ln_1p() };
        let near = self.stretch(core.lit(-0.0));
        let lean = self.distance.mul_add(2.0, offset) / (near + self.stretch(offset));
        (offset / (self.distance + near) * (1.0 + lean)).ln_1p()
    }

    /// The inverse of [`growth`](Self::growth).
    fn offset(self, growth: X) -> X {
        let gain = growth.exp_m1();
        let Some(core) = self.core else { return self.distance * gain };
        let sum = self.distance + self.stretch(core.lit(-0.0));
        0.5 * sum.mul_add(gain, core / sum * core * (gain / (gain + 1.0)))
    }
}

impl Panels {
    /// `share` is how much of its tail the interval holds. Its `width` may be more exact than its ends.
    pub fn new([lower, upper]: [X; 2], width: X, support: [X; 2], share: X, course: Option<Course>) -> Self {
        let ([low, high], zero) = (support.map(X::detach), width.lit(0.0));
        let (slant, kink) = course.map_or((width.lit(FLAT), None), |course| (course.slant, course.kink));
        let (anchor, ways, origin) = match kink {
            Some([kink, core]) => {
                let anchor = select(kink.le(lower), lower, select(kink.ge(upper), upper, kink));
                let (down, up, rises) = (lower - anchor, upper - anchor, anchor.lt(upper));
                let distance = select(kink.le(lower), lower - kink, select(rises, 0.0, kink - upper));
                let ways = [select(rises, up, down), select(rises, down, 0.0)];
                (anchor, ways, Origin { distance, core: Some(core) })
            }
            None => {
                let downwards = (high - upper).lt(lower - low);
                let origin = Origin { distance: select(downwards, high - upper, lower - low), core: None };
                (select(downwards, upper, lower), [select(downwards, -width, width), zero], origin)
            }
        };
        let reach = origin.stretch(width.lit(-0.0));
        let curved = slant.ge(FLAT) & width.gt(0.1 * reach);
        let side = |way: X| [way, origin.growth(way.abs())];
        let sides = [side(ways[0]), kink.map_or([zero; 2], |_| side(ways[1]))];
        let growth = select(curved, sides[0][1].max(sides[1][1]), 0.0).detach();

        let wanted = (16.0 * share).max(8.0 * select(curved, growth, slant)).floor() + 2.0;
        let (per_side, both) = (wanted.min(max_panels(width)), ways[1].abs().gt(0.0));
        let nodes = per_side * select(both, 2.0, 1.0) * points(width);
        let unit = select(curved, reach, width).detach();
        Self { nodes, unit, growth, peaked: curved & both, anchor, sides, per_side, curved, origin }
    }

    pub fn max_nodes(&self) -> u32 {
        (2.0 * max_panels(self.unit) * points(self.unit)) as u32
    }

    /// The place and the weight of a node.
    pub fn node(&self, k: X) -> [X; 2] {
        let &Self { anchor, per_side, origin, sides: [first, second], .. } = self;
        let panel = ((k + 0.5) / points(k)).floor();
        let (is_first, k) = (panel.lt(per_side) | second[0].eq(0.0), k - panel * points(k));
        let [way, growth] = [0, 1].map(|i| select(is_first, first[i], second[i]));
        let pair = (0.5 * k).floor();
        let [node, weight] = [0, 1].map(|i| lookup(pair, gauss_legendre(k).iter().map(|row| 0.5 * row[i])));
        let centre = select(is_first, panel, panel - per_side) + 0.5;
        let place = (centre + select(k.eq(2.0 * pair), -node, node)) / per_side;
        let stretched = || {
            let y = anchor + origin.offset(place * growth).copysign(way);
            // Taken at the rounded node, the stretch makes up for the change in a power.
            [y, origin.stretch((y - anchor) * select(way.lt(0.0), -1.0, 1.0)) / self.unit * growth]
        };
        let [y, length] =
            branch(self.curved, stretched, || [way.mul_add(place, anchor), way.abs() / self.unit]);
        [y, weight / per_side * length]
    }
}

/// In each panel.
fn points(like: X) -> f64 {
    2.0 * gauss_legendre(like).len() as f64
}

/// On each side.
fn max_panels(like: X) -> f64 {
    like.by_precision(256.0, 64.0)
}

/// The entry at a whole `index`, or 0.
pub(super) fn lookup(index: X, entries: impl IntoIterator<Item = f64>) -> X {
    let entries = entries.into_iter().enumerate();
    entries.fold(index.lit(0.0), |other, (i, entry)| select(index.eq(i as f64), entry, other))
}
