//! The log probability `ln P` of an interval, and its slopes.
//!
//! Of the two ways to write `P` as a difference of tails, take the one with the smaller terms. The *outer* tail `T`
//! includes the interval, and the *inner* tail `t` does not. With the density `f` and a parameter `p`,
//!
//! ```text
//! ratio = t / T        share = 1 - ratio        ln P = ln T + ln(share)
//! d ln P / dp = (d ln T / dp - ratio d ln t / dp) / share
//! |d ln P / d end| = f(end) / P
//! ```
//!
//! That is [`difference`]. It loses digits in three ways.
//!
//! 1. The share is small. Then [`sum`] adds up the density, at the nodes of [`panels`] or of [`counts`].
//! 2. The two terms of a slope cancel, by more than its conditioning explains. The same sum gives that slope, as the
//!    mean of `d ln f / dp` under `f`.
//! 3. The log tails are so large that their rounding blurs the ratio. The value is as large, and does not feel
//!    it. For the slopes, [`hazard`] gives the ratio by an integral.
//!
//! A quadrature can miss a feature of a density that it knows nothing about. So it is used only where it agrees
//! with the difference, to within the error bound of that.

mod counts;
mod difference;
mod hazard;
mod panels;
mod scale;
mod sum;

use super::support::at;
use crate::op::Cdf;
use crate::op::formula::{X, first, scaled};
use crate::program::Traced;
use crate::real::{Mask, Num, branch, repeat_while, select};
use difference::{Difference, both_tails};
use sum::Sum;

/// A difference cancels where it is less than this share of its terms.
const CANCELS: f64 = 0.25;
/// Where the tails have rounded their counts, the sum, which has the exact width, is taken up to this share.
const ROUNDED: f64 = 0.9;
/// That rounding is not felt in an interval that lies less than this many of its widths from 0.
const WIDTHS: f64 = 64.0;

/// `args` are the lower end, the upper end and the parameters.
pub(super) fn ln_probability<D: Cdf<N>, const N: usize>(args: &[X]) -> X {
    let discrete = D::ARGS[0].is_discrete();
    let (tracked_ends, own, ln_factor) = D::reduce_interval([args[0], args[1]], first::<N>(&args[1..]));
    let ends @ [lower, upper] = tracked_ends.map(|end| if discrete { end.floor() } else { end.detach() });
    let tails = both_tails::<D, N>(ends, own);
    let difference =
        Difference::new(tails, (!discrete).then(|| hazard::smooth_width::<D, N>(ends, own)), N + 1);
    let ln_outer = difference.ln_outer.detach();
    let narrow = if discrete {
        select(lower.lt(1.0 / lower.epsilon()) | lower.lt(WIDTHS * (upper - lower)), CANCELS, ROUNDED)
    } else {
        lower.lit(CANCELS)
    };
    let (value, is_narrow) = (ln_outer + (-difference.ratio).ln_1p(), difference.share().lt(narrow));
    let in_ends = difference.end_slopes();
    let terms: Vec<_> = (2..=N).map(|index| difference.terms(index)).collect();

    // Each arm gives the value, the sizes of its slopes in the outer and the inner end, and those in the parameters.
    let subtracted = || [value].into_iter().chain(in_ends).chain(terms.iter().map(|&[a, b]| a + b)).collect();
    let summed = || {
        let sum = if discrete {
            Sum::of_counts::<D, N>(ends, own, &difference)
        } else {
            Sum::of_density::<D, N>(ends, own, tails, &difference)
        };
        let is_taken = sum.agrees & is_narrow;
        let [outer, inner] = difference.hazards();
        let density_ratio =
            scaled((1.0 - sum.share).max(0.0), select(inner.eq(outer) | outer.eq(0.0), 1.0, inner / outer));
        let by_sum = [sum.ln.detach().min(0.0), sum.outer_slope, scaled(density_ratio, sum.outer_slope)];
        let leading = by_sum.into_iter().zip([value, in_ends[0], in_ends[1]]);
        let has_share = is_taken & sum.share.is_positive_normal();
        // Where the log of a tail has next to no fraction, the sum's weights are noise. But there a slope changes by
        // only a few roundings over the part of the tail that holds the mass.
        let slopes = terms.iter().zip(2..).map(|(terms, index)| {
            let better = difference.terms_at(index, sum.share);
            let slope = slope(&sum, index, [0, 1].map(|i| select(has_share, better[i], terms[i])), is_narrow);
            select(ln_outer.lt(-0.25 / ln_outer.epsilon()), derivative(difference.ln_outer, index), slope)
        });
        leading.map(|(by_sum, other)| select(is_taken, by_sum, other)).chain(slopes).collect::<Vec<_>>()
    };
    let is_empty = upper.count_le(lower) | ln_outer.eq(f64::NEG_INFINITY);
    // Tracing knows which slopes are wanted, and leaves nothing of the others.
    let cancels = |allowances: &[X]| {
        let each = terms.iter().zip(allowances).zip(2..).map(|((&[a, b], &allowance), index)| {
            derivative(args[index], index).eq(1.0) & ((a + b).abs() + allowance).lt(CANCELS * a.abs())
        });
        each.fold(is_narrow, |any, cancels| any | cancels)
    };
    let mut allowances = vec![lower.lit(-0.0); N - 1];
    if !discrete {
        let by_ends = || sensitivities::<D, N>(ends, own, &difference, &terms);
        allowances = branch(is_narrow | !cancels(&allowances), || allowances.clone(), by_ends);
    }
    let results = branch(cancels(&allowances) & !is_empty, summed, subtracted);

    let gradient = || {
        let in_parameters = results[3..].iter().zip(&args[2..]);
        let sum = in_parameters.fold(lower.lit(0.0), |sum, (&slope, &arg)| sum + slope.detach() * arg);
        if discrete {
            return sum;
        }
        let [outer, inner] = hazard::end_slopes::<D, N>(ends, own, &difference, [results[1], results[2]]);
        let [in_lower, in_upper] = difference.ordered([outer, inner]).map(X::detach);
        sum + (in_upper * tracked_ends[1] - in_lower * tracked_ends[0])
    };
    select(is_empty, f64::NEG_INFINITY, results[0].with_gradient_of(gradient) + ln_factor)
}

/// For each slope `g` in a parameter `p`, the sum of `|y dg / dy| = |y (f / P) (d ln f / dp - g)|` over the ends.
/// `g` is that of the difference, so its error is taken off.
///
/// What cancels below that is lost with the rounding of the ends, and no sum would bring it back.
fn sensitivities<D: Cdf<N>, const N: usize>(
    ends: [X; 2],
    own: [X; N],
    difference: &Difference,
    terms: &[[X; 2]],
) -> Vec<X> {
    let in_ends = difference.ordered(difference.end_slopes());
    let add_end = |state: Vec<X>| {
        let [y, in_end] = [ends, in_ends].map(|[lower, upper]| select(state[0].eq(0.0), lower, upper));
        let ln = D::log_density(at(y, own));
        let sums = state[1..].iter().zip(terms).zip(2..).map(|((&sum, &[a, b]), index)| {
            let gap = (derivative(ln, index) - (a + b)).abs() - difference.error_bound() * a.abs();
            let term = y.abs() * in_end * gap.max(0.0);
            sum + select(term.is_finite(), term, 0.0)
        });
        [state[0] + 1.0].into_iter().chain(sums).collect()
    };
    repeat_while(2, vec![ends[0].lit(0.0); N], |state| state[0].lt(2.0), add_end).split_off(1)
}

/// The better slope in the parameter at `index`: that of the sum, or `a + b`, which is that of the difference.
fn slope(sum: &Sum, index: usize, [a, b]: [X; 2], is_narrow: Mask<Traced>) -> X {
    let (summed, subtracted) = (derivative(sum.ln, index), a + b);
    // On the two sides of a peak, the sum's own terms cancel.
    let is_sound = is_narrow & summed.is_finite() & !sum.spans_peak;
    let (miss, size) = ((summed - subtracted).abs(), a.abs() + b.abs());
    let is_intact = subtracted.abs().gt(0.5 * a.abs()) & subtracted.is_finite() & sum.error_bound.lt(CANCELS);
    // The mean of a nearly constant slope is right even where the sum is not. It then agrees to the last places.
    let tolerance = select(sum.agrees, 0.25 * sum.error_bound, 4.0 * a.epsilon());
    select(sum.agrees & is_sound | miss.le(tolerance * size) & !is_intact, summed, subtracted)
}

/// The derivative in the argument at `index`.
fn derivative(x: X, index: usize) -> X {
    Num(x.0.derivative(index))
}

/// `x` as a variable of its own. The ends are detached, so it can take the place of the first among the derivatives.
fn variable(x: X) -> X {
    Num(x.detach().0.tracked(0))
}

/// The derivative in that [`variable`].
fn derivative_in_variable(x: X) -> X {
    derivative(x, 0)
}
