//! The log probability of an interval: a difference of the smaller tails at its ends, or where that would cancel,
//! a sum of the density.

mod counts;
mod difference;
mod panels;
mod sum;

use crate::op::Cdf;
use crate::op::formula::{X, first};
use crate::program::Traced;
use crate::real::{Mask, Num, branch, select};
use difference::{Difference, both_tails};
use sum::Sum;

/// A difference cancels where it is less than this share of its terms.
const CANCELS: f64 = 0.25;

/// `args` are the lower end, the upper end and the parameters.
pub(super) fn ln_probability<D: Cdf<N>, const N: usize>(args: &[X]) -> X {
    let (own, discrete) = (first::<N>(&args[1..]), D::ARGS[0].is_discrete());
    let ends @ [lower, upper] =
        [args[0], args[1]].map(|end| if discrete { end.floor() } else { end.detach() });
    let tails = both_tails::<D, N>(ends, own);
    let difference = Difference::new(tails);
    let (ln_outer, is_narrow) = (difference.ln_outer.detach(), difference.share().lt(CANCELS));
    let value = ln_outer + (-difference.ratio).ln_1p();
    let ratio = if discrete { difference.ratio } else { difference.ratio_by_hazards(upper - lower) };
    let terms = difference.terms(ratio, 1.0 - ratio, N - 1);

    // Each arm gives the value, and then its slope in each argument.
    let subtracted = || [value].into_iter().chain(terms.iter().map(|&[a, b]| a + b)).collect::<Vec<_>>();
    let summed = || {
        let sum = if discrete {
            Sum::of_counts::<D, N>(ends, own, &difference)
        } else {
            Sum::of_density::<D, N>(ends, own, tails, &difference)
        };
        let taken = sum.agrees & is_narrow;
        let has_share = taken & sum.share.is_positive_normal();
        let (ratio, share) =
            (select(has_share, 1.0 - sum.share, ratio), select(has_share, sum.share, 1.0 - ratio));
        let terms = difference.terms(ratio, share, N - 1).into_iter().enumerate();
        let slopes = terms
            .map(|(index, [a, b])| if index < 2 { a + b } else { slope(&sum, index, [a, b], is_narrow) });
        [select(taken, sum.ln.detach(), value)].into_iter().chain(slopes).collect()
    };
    let empty = lower.eq(upper) | ln_outer.eq(f64::NEG_INFINITY);
    // The gradient in a parameter may cancel even where the value does not.
    let cancels = terms[2..].iter().fold(is_narrow, |any, &[a, b]| any | (a + b).abs().lt(CANCELS * a.abs()));
    let results = branch(cancels & !empty, summed, subtracted);
    let slopes = results[1..].iter().zip(args);
    let gradient = || slopes.fold(lower.lit(0.0), |sum, (&slope, &arg)| sum + slope.detach() * arg);
    select(empty, f64::NEG_INFINITY, results[0].with_gradient_of(gradient))
}

/// The better slope in the parameter at `index`: that of the sum, or `a + b`, which is that of the difference.
fn slope(sum: &Sum, index: usize, [a, b]: [X; 2], is_narrow: Mask<Traced>) -> X {
    let (summed, subtracted) = (derivative(sum.ln, index), a + b);
    // On the two sides of a peak, the sum's own terms cancel.
    let is_sound = is_narrow & summed.is_finite() & !sum.peaked;
    let is_confirmed = (summed - subtracted).abs().le(0.25 * sum.doubt * (a.abs() + b.abs()));
    let is_intact = subtracted.abs().gt(0.5 * a.abs()) & subtracted.is_finite() & sum.doubt.lt(CANCELS);
    select(sum.agrees & (is_sound | is_confirmed & !is_intact), summed, subtracted)
}

fn derivative(x: X, index: usize) -> X {
    Num(x.0.derivative(index))
}
