//! The log probability `ln P` of an interval, and its derivatives, which are called slopes here.
//!
//! # As a difference of tails
//!
//! `P = F(upper) - F(lower) = S(lower) - S(upper)`, with the cdf `F` and `S = 1 - F`. Take the form with the smaller
//! terms, and write it `P = T - t`. The *outer* tail `T` includes the interval, and the *inner* tail `t` does not.
//! A family gives `ln T` and `ln t` even where the tails underflow, so everything is relative to `T`:
//!
//! ```text
//! ratio = t / T        share = P / T = 1 - ratio        ln P = ln T + ln(share)
//! ```
//!
//! For a parameter `p`, `dP = T d ln T - t d ln t`. For an end, `|dP| = f dy` with the density `f`, and the hazard
//! `h = f / tail = |d ln tail / dy|` comes from differentiating the tail. Dividing by `P = T share` gives
//!
//! ```text
//! d ln P / dp = (d ln T / dp - ratio d ln t / dp) / share
//! |d ln P / d outer end| = h(outer end) / share        |d ln P / d inner end| = ratio h(inner end) / share
//! ```
//!
//! That is [`difference`]. The ratio has a relative error of about `epsilon (1 + |ln T|)`, and the share has that
//! error over `share`. So digits are lost in three ways.
//!
//! | Where | Remedy | File |
//! |---|---|---|
//! | The share is small | `P = sum of w f(y)` over nodes `y` with weights `w` | [`sum`], at the nodes of [`panels`] or [`counts`] |
//! | The two terms of a slope cancel, by more than its conditioning explains | `d ln P / dp = sum of w f (d ln f / dp) / P`, a mean with no subtraction | [`sum`] |
//! | `ln T` is so large that its rounding blurs the ratio. The value is as large, so only slopes feel it | `-ln(ratio)` is the integral of `h` over the interval | [`hazard`], [`end_slopes`] |
//!
//! A quadrature can miss a feature of a density that it knows nothing about. So it is used only where it agrees
//! with the difference, to within the error bound of that.

mod any_real;
mod counts;
mod difference;
mod end_slopes;
mod hazard;
mod panels;
mod substitution;
mod sum;

pub(in crate::op) use any_real::ln_interval;

use super::support::at;
use crate::op::Cdf;
use crate::op::formula::{X, first, scaled};
use crate::program::Traced;
use crate::real::{Mask, branch, repeat_while, select};
use difference::{Difference, End, derivative};
use sum::Sum;

/// A difference cancels where it is less than this share of its terms, and so has lost more than two bits.
const CANCELS: f64 = 0.25;
/// Where the tails have rounded their counts, the sum, which has the exact width, is taken up to this share.
const CANCELS_IF_ROUNDED: f64 = 0.9;
/// That rounding is not felt in an interval that lies less than this many of its widths from 0.
const EXACT_WITHIN_WIDTHS: f64 = 64.0;
/// From `|ln T| = NO_FRACTION / epsilon` on, a log density has at most two bits after the point.
const NO_FRACTION: f64 = 0.25;
/// A slope from the difference keeps its digits where it is above this share of its outer term.
const KEEPS_DIGITS: f64 = 0.5;

/// `op_args` are the lower end, the upper end and the parameters.
pub(super) fn ln_probability<D: Cdf<N>, const N: usize>(op_args: &[X]) -> X {
    let discrete = D::ARGS[0].is_discrete();
    let (tracked_ends, args, ln_factor) =
        D::reduce_interval([op_args[0], op_args[1]], first::<N>(&op_args[1..]));
    let ends @ [lower, upper] = tracked_ends.map(|end| if discrete { end.floor() } else { end.detach() });
    let at_ends = End::both::<D, N>(ends, args);
    let difference =
        Difference::new(at_ends, (!discrete).then(|| hazard::smooth_width::<D, N>(ends, args)), N + 1);
    let ln_outer = difference.ln_outer.detach();
    let narrow = if discrete {
        select(
            lower.lt(1.0 / lower.epsilon()) | lower.lt(EXACT_WITHIN_WIDTHS * (upper - lower)),
            CANCELS,
            CANCELS_IF_ROUNDED,
        )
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
            Sum::of_counts::<D, N>(ends, args, &difference)
        } else {
            Sum::of_density::<D, N>(ends, args, at_ends, &difference)
        };
        let is_taken = sum.agrees & is_narrow;
        let [outer, inner] = difference.hazards;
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
            select(
                ln_outer.lt(-NO_FRACTION / ln_outer.epsilon()),
                derivative(difference.ln_outer, index),
                slope,
            )
        });
        leading.map(|(by_sum, other)| select(is_taken, by_sum, other)).chain(slopes).collect::<Vec<_>>()
    };
    let is_empty = upper.count_le(lower) | ln_outer.eq(f64::NEG_INFINITY);
    // Tracing knows which slopes are wanted, and leaves nothing of the others.
    let cancels = |allowances: &[X]| {
        let each = terms.iter().zip(allowances).zip(2..).map(|((&[a, b], &allowance), index)| {
            derivative(op_args[index], index).eq(1.0) & ((a + b).abs() + allowance).lt(CANCELS * a.abs())
        });
        each.fold(is_narrow, |any, cancels| any | cancels)
    };
    let mut allowances = vec![lower.lit(-0.0); N - 1];
    if !discrete {
        let by_ends = || sensitivities::<D, N>(ends, args, &difference, &terms);
        allowances = branch(is_narrow | !cancels(&allowances), || allowances.clone(), by_ends);
    }
    let results = branch(cancels(&allowances) & !is_empty, summed, subtracted);

    let gradient = || {
        let in_parameters = results[3..].iter().zip(&op_args[2..]);
        let sum = in_parameters.fold(lower.lit(0.0), |sum, (&slope, &arg)| sum + slope.detach() * arg);
        if discrete {
            return sum;
        }
        let [outer, inner] = end_slopes::refined::<D, N>(ends, args, &difference, [results[1], results[2]]);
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
    args: [X; N],
    difference: &Difference,
    terms: &[[X; 2]],
) -> Vec<X> {
    let in_ends = difference.ordered(difference.end_slopes());
    let add_end = |state: Vec<X>| {
        let [y, in_end] = [ends, in_ends].map(|[lower, upper]| select(state[0].eq(0.0), lower, upper));
        let ln = D::log_density(at(y, args));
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
    let is_stable = is_narrow & summed.is_finite() & !sum.spans_peak;
    let (discrepancy, size) = ((summed - subtracted).abs(), a.abs() + b.abs());
    let keeps_digits =
        subtracted.abs().gt(KEEPS_DIGITS * a.abs()) & subtracted.is_finite() & sum.error_bound.lt(CANCELS);
    // The mean of a nearly constant slope is right even where the sum is not. It then agrees to the last places.
    let tolerance = select(sum.agrees, 0.25 * sum.error_bound, 4.0 * a.epsilon());
    select(sum.agrees & is_stable | discrepancy.le(tolerance * size) & !keeps_digits, summed, subtracted)
}
