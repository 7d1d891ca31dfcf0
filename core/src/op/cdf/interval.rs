//! The log probability of an interval: a difference of the smaller tails at its ends, or where that would cancel,
//! a sum of the density.

use std::array::from_fn;

use super::{narrow, support};
use crate::op::Cdf;
use crate::op::formula::{X, first};
use crate::program::Traced;
use crate::real::{Num, branch, repeat_while, select};
use crate::special::Tails;

/// A difference cancels where it is less than this share of its terms.
const CANCELS: f64 = 0.25;

/// `args` are the lower end, the upper end and the parameters.
pub(super) fn ln_probability<D: Cdf<N>, const N: usize>(args: &[X]) -> X {
    let (ends, own, discrete) = ([args[0], args[1]], first::<N>(&args[1..]), D::ARGS[0].is_discrete());
    let difference = Difference::new(both_tails::<D, N>(ends, own), N - 1);
    let Difference { value, ln_outer, share, slant, ref terms } = difference;
    let partials: Vec<_> = terms.iter().map(|&[a, b]| a + b).collect();
    let [lower, upper] = if discrete { ends.map(X::floor) } else { ends };

    let is_narrow = share.lt(CANCELS);
    let summed = || {
        let (sum, ln_width) = if discrete {
            (narrow::over_counts::<D, N>([lower, upper], own), share.lit(0.0))
        } else {
            (narrow::quadrature::<D, N>([lower, upper], own, share, slant), (upper - lower).ln())
        };
        // A sum that the difference refutes has missed a feature of the density.
        let doubt = share.epsilon() * (16.0 * (1.0 - ln_outer) + ln_width.abs());
        let agrees = ((sum - ln_outer).exp() - share).abs().le(doubt) | doubt.ge(1.0) & sum.is_finite();
        let best = terms.iter().enumerate().map(|(index, &[a, b])| {
            let partial = derivative(sum, index);
            let confirmed = (partial - (a + b)).abs().le(0.25 * doubt * (a.abs() + b.abs()));
            select(agrees & (is_narrow & partial.is_finite() | confirmed), partial, a + b)
        });
        [select(agrees & is_narrow, sum.detach(), value)].into_iter().chain(best).collect::<Vec<_>>()
    };
    let empty = lower.eq(upper) | ln_outer.eq(f64::NEG_INFINITY);
    // The gradient in a parameter may cancel even where the value does not.
    let cancels = terms[2..].iter().fold(is_narrow, |any, &[a, b]| any | (a + b).abs().lt(CANCELS * a.abs()));
    let results = branch(cancels & !empty, summed, || [&[value], &partials[..]].concat());
    let terms = results[1..].iter().zip(args);
    let gradient = || terms.fold(share.lit(0.0), |sum, (&partial, &arg)| sum + partial.detach() * arg);
    select(empty, f64::NEG_INFINITY, results[0].with_gradient_of(gradient))
}

/// The probability as `outer - inner`, which are two lower tails or two upper ones.
struct Difference {
    /// Its logarithm.
    value: X,
    ln_outer: X,
    /// The probability over `outer`.
    share: X,
    /// By how much the log density differs between the ends.
    slant: X,
    /// For each argument, two terms whose sum is the slope of `value`.
    terms: Vec<[X; 2]>,
}

impl Difference {
    fn new([at_lower, at_upper]: [Tails<Traced>; 2], parameters: usize) -> Self {
        let left = at_upper.ln_lower.le(at_lower.ln_upper);
        let side = |on_left: Tails<Traced>, on_right: Tails<Traced>| {
            [select(left, on_left.lower, on_right.upper), select(left, on_left.ln_lower, on_right.ln_upper)]
        };
        let ([outer, ln_outer], [inner, ln_inner]) = (side(at_upper, at_lower), side(at_lower, at_upper));
        let ratio = branch(inner.is_positive_normal(), || inner / outer, || (ln_inner - ln_outer).exp());
        let ratio = ratio.min(1.0).detach();
        let (share, zero) = (1.0 - ratio, ratio.lit(0.0));
        let terms = |index| {
            // The slope of a tail can outlast the tail, as on an end of the support.
            let vanishing =
                select(outer.is_positive_normal(), derivative(inner, index) / outer.detach(), 0.0);
            let of_inner = select(ratio.is_positive_normal(), ratio * derivative(ln_inner, index), vanishing);
            [derivative(ln_outer, index) / share, -of_inner / share]
        };
        let [of_outer, of_inner] = terms(0);
        let of_ends = [[select(left, of_inner, of_outer), zero], [select(left, of_outer, of_inner), zero]];
        Self {
            value: (ln_outer + (-ratio).ln_1p()).detach(),
            ln_outer: ln_outer.detach(),
            share,
            slant: (ratio * derivative(ln_inner, 0) / derivative(ln_outer, 0)).ln().abs(),
            terms: of_ends.into_iter().chain((2..parameters + 2).map(terms)).collect(),
        }
    }
}

fn derivative(x: X, index: usize) -> X {
    Num(x.0.derivative(index))
}

/// The tails at both ends, through one call site. Each has its slope in its own end as its first derivative.
fn both_tails<D: Cdf<N>, const N: usize>(ends: [X; 2], own: [X; N]) -> [Tails<Traced>; 2] {
    let round = |state: [X; 9]| {
        let y = Num(select(state[8].eq(0.0), ends[0], ends[1]).detach().0.tracked(0));
        let tails = support::tails::<D, N>(support::at(y, own));
        let new = [tails.lower, tails.upper, tails.ln_lower, tails.ln_upper, state[8] + 1.0];
        from_fn(|i| if i < 4 { state[i + 4] } else { new[i - 4] })
    };
    let state = repeat_while(2, [ends[0].lit(0.0); 9], |state| state[8].lt(2.0), round);
    [0, 4].map(|i| Tails::new([state[i], state[i + 1]], [state[i + 2], state[i + 3]]))
}
