//! The log probability of an interval, as a difference of the smaller tails at its ends.

use std::array::from_fn;

use super::{narrow, support};
use crate::op::Cdf;
use crate::op::formula::{X, first};
use crate::program::Traced;
use crate::real::{Num, branch, repeat_while, select};
use crate::special::Tails;

/// Where the interval holds less than this share of the tail, the difference cancels and the density is summed.
const NARROW: f64 = 0.25;

/// `args` are the lower end, the upper end and the parameters.
pub(super) fn ln_probability<D: Cdf<N>, const N: usize>(args: &[X]) -> X {
    let (ends, own) = ([args[0], args[1]], first::<N>(&args[1..]));
    let [at_lower, at_upper] = both_tails::<D, N>(ends, own);
    // The probability is `outer - inner`, two lower tails or two upper ones.
    let left = at_upper.ln_lower.le(at_lower.ln_upper);
    let (outer, ln_outer) =
        (select(left, at_upper.lower, at_lower.upper), select(left, at_upper.ln_lower, at_lower.ln_upper));
    let (inner, ln_inner) =
        (select(left, at_lower.lower, at_upper.upper), select(left, at_lower.ln_lower, at_upper.ln_upper));
    let ratio = branch(inner.is_positive_normal(), || inner / outer, || (ln_inner - ln_outer).exp()).min(1.0);
    let share = 1.0 - ratio;

    let partials = |index| {
        let of = |x: X| Num(x.0.derivative(index));
        let vanishing = select(of(inner).eq(0.0), 0.0, of(inner) / outer);
        let of_inner = select(ratio.eq(0.0), vanishing, ratio * of(ln_inner));
        [of(ln_outer) / share, -of_inner / share]
    };
    let difference = (ln_outer + (-ratio).ln_1p()).with_gradient_of(|| {
        let [of_outer, of_inner] = partials(0);
        let of_ends = [select(left, of_inner, of_outer), select(left, of_outer, of_inner)];
        let of_parameters = (2..=N).map(partials).map(|[of_outer, of_inner]| of_outer + of_inner);
        let terms = of_ends.into_iter().chain(of_parameters).zip(args);
        terms.fold(share.lit(0.0), |sum, (partial, &arg)| sum + partial.detach() * arg)
    });

    let [lower, upper] = if D::ARGS[0].is_discrete() { ends.map(X::floor) } else { ends };
    let summed = || {
        let sum = narrow::ln_probability::<D, N>([lower, upper], own);
        // A sum that the difference refutes has missed a feature of the density.
        let doubt = 16.0 * share.epsilon() * (1.0 - ln_outer);
        let gap = ((sum - ln_outer).exp() - share).abs();
        select(gap.le(doubt) | doubt.ge(1.0) & sum.is_finite(), sum, difference)
    };
    let empty = lower.eq(upper) | ln_outer.eq(f64::NEG_INFINITY);
    select(empty, f64::NEG_INFINITY, branch(share.lt(NARROW) & !empty, summed, || difference))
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
