//! The log probability of a narrow interval, from the density.

use super::support::at;
use crate::op::Cdf;
use crate::op::formula::X;
use crate::real::{repeat_while, select};

/// The positive nodes of the Gauss-Legendre rule with 8 points, and their weights.
const GAUSS_8: &[[f64; 2]] = &[
    [0.183_434_642_495_649_8, 0.362_683_783_378_362],
    [0.525_532_409_916_329, 0.313_706_645_877_887_27],
    [0.796_666_477_413_626_7, 0.222_381_034_453_374_48],
    [0.960_289_856_497_536_3, 0.101_228_536_290_376_26],
];
/// The same with 4 points, which are enough for f32.
const GAUSS_4: &[[f64; 2]] = &[
    [0.339_981_043_584_856_26, 0.652_145_154_862_546_1],
    [0.861_136_311_594_052_6, 0.347_854_845_137_453_85],
];

/// The most counts whose probabilities are added.
const MAX_COUNTS: u32 = 256;

/// A sum over the counts or a quadrature. It is NaN where there are too many counts.
pub(super) fn ln_probability<D: Cdf<N>, const N: usize>([lower, upper]: [X; 2], args: [X; N]) -> X {
    let [low, high] = D::support(args);
    let upper = upper.min(high);
    if D::ARGS[0].is_discrete() {
        let below = lower.max(low - 1.0);
        let counts = upper - below;
        let few = counts.le(f64::from(MAX_COUNTS));
        return ln_sum::<D, N>(MAX_COUNTS, select(few, counts, 0.0), args, |k| [upper - k, k.lit(1.0)])
            + select(few, 0.0, f64::NAN);
    }

    let (lower, rule) = (lower.max(low), upper.by_precision(GAUSS_8, GAUSS_4));
    let (width, points) = (upper - lower, 2.0 * rule.len() as f64);
    let kink = D::kink(args).map(|kink| kink.max(lower).min(upper));
    let node = |k: X| {
        let (start, end, k) = match kink {
            None => (lower, upper, k),
            Some(kink) => {
                let first = k.lt(points);
                (select(first, lower, kink), select(first, kink, upper), select(first, k, k - points))
            }
        };
        let pair = (0.5 * k).floor();
        let pick = |column: usize| {
            let rows = rule.iter().enumerate();
            rows.fold(k.lit(0.0), |other, (i, row)| select(pair.eq(i as f64), row[column], other))
        };
        let offset = select(k.eq(2.0 * pair), -pick(0), pick(0));
        let part = if kink.is_some() { (end - start) / width } else { k.lit(1.0) };
        [(0.5 * (end - start)).mul_add(1.0 + offset, start), 0.5 * pick(1) * part]
    };
    let rounds = if kink.is_some() { 2.0 * points } else { points };
    width.ln() + ln_sum::<D, N>(rounds as u32, width.lit(rounds), args, node)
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
