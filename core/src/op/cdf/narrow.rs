//! The log probability of a narrow interval, from the density.

use super::support::at;
use crate::op::Cdf;
use crate::op::formula::X;
use crate::real::{branch, repeat_while, select};
use crate::special::quadrature::gauss_legendre;

/// The most counts whose probabilities are added.
const MAX_COUNTS: u32 = 256;
/// The most panels on each side of the middle.
const MAX_PANELS: f64 = 32.0;

/// The sum over the counts, or NaN where there are too many.
pub(super) fn over_counts<D: Cdf<N>, const N: usize>([lower, upper]: [X; 2], args: [X; N]) -> X {
    let [low, high] = D::support(args);
    let upper = upper.min(high);
    let counts = upper - lower.max(low - 1.0);
    let few = counts.le(f64::from(MAX_COUNTS));
    let sum = ln_sum::<D, N>(MAX_COUNTS, select(few, counts, 0.0), args, |k| [upper - k, k.lit(1.0)]);
    select(few, sum, f64::NAN)
}

/// The integral, over panels on both sides of any kink. It is of no use unless both ends are in the support.
///
/// `share` is how much of the tail it holds, and `slant` how much the log density differs between its ends.
/// Unless that is small, the nodes are even in the log of the distance to the nearer end of the support, which
/// makes a power of that distance smooth.
pub(super) fn quadrature<D: Cdf<N>, const N: usize>(
    [lower, upper]: [X; 2],
    args: [X; N],
    share: X,
    slant: X,
) -> X {
    let [low, high] = D::support(args).map(X::detach);
    let (width, downwards) = (upper - lower, (high - upper).lt(lower - low));
    let (start, step) = (select(downwards, upper, lower), select(downwards, -width, width));
    let distance = select(downwards, high - upper, lower - low);
    let ratio = width / distance;
    let curved = slant.gt(0.25) & ratio.gt(0.1);
    let growth = ratio.ln_1p();

    // Places are shares of the width, and nodes are shares of the growth.
    let middle = D::kink(args).map_or(width.lit(0.5), |kink| {
        let place = ((kink - start) / step).max(0.0).min(1.0);
        select(curved, (place * ratio).ln_1p() / growth, place).detach()
    });
    let rule = gauss_legendre(width);
    let points = 2.0 * rule.len() as f64;
    let panels = (8.0 * share).max(4.0 * select(curved, growth, slant)).floor().min(MAX_PANELS - 1.0) + 1.0;
    let node = |k: X| {
        let panel = ((k + 0.5) / points).floor();
        let (first, k) = (panel.lt(panels), k - panel * points);
        let half = 0.5 * select(first, middle, 1.0 - middle) / panels;
        let from = select(first, 2.0 * half * panel, (2.0 * half).mul_add(panel - panels, middle));
        let pair = (0.5 * k).floor();
        let [offset, weight] = [0, 1].map(|column| {
            let rows = rule.iter().enumerate();
            rows.fold(k.lit(0.0), |other, (i, row)| select(pair.eq(i as f64), row[column], other))
        });
        let node = half.mul_add(1.0 + select(k.eq(2.0 * pair), -offset, offset), from);
        let stretched = || [(node * growth).exp_m1() / ratio, (node * growth).exp() * distance];
        let [place, stretch] = branch(curved, stretched, || [node, k.lit(1.0)]);
        [step.mul_add(place, start), half * weight * stretch]
    };
    let ln_length = select(curved, growth, width).ln();
    ln_length + ln_sum::<D, N>((2.0 * points * MAX_PANELS) as u32, 2.0 * points * panels, args, node)
}

/// The log of a weighted sum of the density over `count` nodes, of which `node(k)` gives the place and the weight.
fn ln_sum<D: Cdf<N>, const N: usize>(cap: u32, count: X, args: [X; N], node: impl Fn(X) -> [X; 2]) -> X {
    let add = |[k, peak, sum]: [X; 3]| {
        let [y, weight] = node(k);
        let ln = D::log_density(at(y, args));
        let higher = peak.max(ln).detach();
        let term = select(ln.eq(f64::NEG_INFINITY), 0.0, weight * (ln - higher).exp());
        [k + 1.0, higher, sum.mul_add((peak - higher).exp(), term)]
    };
    let start = [0.0, -count.max_finite(), 0.0].map(|x| count.lit(x));
    let [_, peak, sum] = repeat_while(cap, start, |[k, ..]| k.lt(count), add);
    peak + sum.ln()
}
