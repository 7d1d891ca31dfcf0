//! The probability of an interval from the tails at its ends.

use std::array::from_fn;

use super::hazard::ratio_of_power;
use super::{derivative, derivative_in_variable, variable};
use crate::op::Cdf;
use crate::op::cdf::support;
use crate::op::formula::X;
use crate::program::Traced;
use crate::real::{Mask, branch, repeat_while, select};
use crate::special::Tails;

/// The probability as `outer - inner`, which are two lower tails or two upper ones.
pub(super) struct Difference {
    /// Whether they are lower tails.
    pub left: Mask<Traced>,
    pub ln_outer: X,
    ln_inner: X,
    /// `inner / outer`, with no gradient.
    pub ratio: X,
    /// `1 - ratio` as the slopes take it, which are more sensitive to it than the value is.
    slope_share: X,
    /// The derivatives of the inner tail, over the outer tail.
    inner_slopes: Vec<X>,
}

impl Difference {
    /// `width` is that of a continuous interval, and the op has this many `arguments`.
    pub fn new([at_lower, at_upper]: [Tails<Traced>; 2], width: Option<X>, arguments: usize) -> Self {
        let left = at_upper.ln_lower.le(at_lower.ln_upper);
        let side = |on_left: Tails<Traced>, on_right: Tails<Traced>| {
            [select(left, on_left.lower, on_right.upper), select(left, on_left.ln_lower, on_right.ln_upper)]
        };
        let ([outer, ln_outer], [inner, ln_inner]) = (side(at_upper, at_lower), side(at_lower, at_upper));
        let ratio = branch(inner.is_positive_normal(), || inner / outer, || (ln_inner - ln_outer).exp());
        let ratio = ratio.min(1.0).detach();
        let slope_ratio = width.map_or(ratio, |width| ratio_of_power(ratio, [ln_outer, ln_inner], width));

        let usual = || (0..arguments).map(|index| slope_ratio * derivative(ln_inner, index)).collect();
        // A slope can outlast the ratio, and on an end of the support even the tail.
        let vanishing = || {
            let (outer, root) = (outer.detach(), (0.5 * (ln_inner - ln_outer).detach()).exp());
            let of = |index| {
                let (plain, by_logs) = (derivative(inner, index), root * derivative(ln_inner, index) * root);
                let is_plain = outer.is_positive_normal() & plain.abs().ge(plain.min_positive());
                select(is_plain, plain / outer, select(by_logs.is_finite(), by_logs, 0.0))
            };
            (0..arguments).map(of).collect()
        };
        let inner_slopes = branch(slope_ratio.is_positive_normal(), usual, vanishing);
        Self { left, ln_outer, ln_inner, ratio, slope_share: 1.0 - slope_ratio, inner_slopes }
    }

    /// A pair for the outer and the inner end as one for the lower and the upper end, or the other way round.
    pub fn ordered(&self, [a, b]: [X; 2]) -> [X; 2] {
        [select(self.left, b, a), select(self.left, a, b)]
    }

    /// The probability over the outer tail.
    pub fn share(&self) -> X {
        1.0 - self.ratio
    }

    /// `-ln(ratio)`, even where the ratio underflows.
    pub fn fall(&self) -> X {
        (self.ln_outer - self.ln_inner).detach()
    }

    /// The error that the rounding of the log tails may give the [`fall`](Self::fall).
    pub fn error_bound(&self) -> X {
        (1.0 - self.ln_outer.detach()) * (16.0 * self.ratio.epsilon())
    }

    /// The density over the outer tail and over the inner one, each at its own end.
    pub fn hazards(&self) -> [X; 2] {
        [self.ln_outer, self.ln_inner].map(|ln| derivative_in_variable(ln).abs())
    }

    /// The density at the outer end and at the inner one, both over the probability.
    pub fn end_slopes(&self) -> [X; 2] {
        [self.hazards()[0], self.inner_slopes[0].abs()].map(|density| density / self.slope_share)
    }

    /// Two terms whose sum is the slope of the log probability in the parameter at `index`.
    pub fn terms(&self, index: usize) -> [X; 2] {
        self.terms_over(index, self.inner_slopes[index], self.slope_share)
    }

    /// The same with a `share` that is known better, and is well below 1.
    pub fn terms_at(&self, index: usize, share: X) -> [X; 2] {
        self.terms_over(index, (1.0 - share) * derivative(self.ln_inner, index), share)
    }

    fn terms_over(&self, index: usize, inner_slope: X, share: X) -> [X; 2] {
        let [a, b] = [derivative(self.ln_outer, index) / share, -inner_slope / share];
        // Where the inner term overflows, the outer one is about as large, and has the sign of the sum.
        [a, select(b.is_finite(), b, 0.0)]
    }
}

/// The tails at both ends, through one call site. Each has its own end as its [`variable`].
pub(super) fn both_tails<D: Cdf<N>, const N: usize>(ends: [X; 2], own: [X; N]) -> [Tails<Traced>; 2] {
    let round = |state: [X; 9]| {
        let y = variable(select(state[8].eq(0.0), ends[0], ends[1]));
        let tails = support::tails::<D, N>(support::at(y, own));
        let new = [tails.lower, tails.upper, tails.ln_lower, tails.ln_upper, state[8] + 1.0];
        from_fn(|i| if i < 4 { state[i + 4] } else { new[i - 4] })
    };
    let state = repeat_while(2, [ends[0].lit(0.0); 9], |state| state[8].lt(2.0), round);
    [0, 4].map(|i| Tails::new([state[i], state[i + 1]], [state[i + 2], state[i + 3]]))
}
