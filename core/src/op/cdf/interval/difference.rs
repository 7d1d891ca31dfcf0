//! The probability of an interval from the tails at its ends.

use std::array::from_fn;

use super::derivative;
use crate::op::Cdf;
use crate::op::cdf::support;
use crate::op::formula::X;
use crate::program::Traced;
use crate::real::{Mask, Num, branch, repeat_while, select};
use crate::special::Tails;

/// The rounding of a log tail below this is felt in the ratio of two tails.
const DEEP: f64 = -16.0;

/// The probability as `outer - inner`, which are two lower tails or two upper ones.
pub(super) struct Difference {
    /// Whether they are lower tails.
    pub left: Mask<Traced>,
    outer: X,
    inner: X,
    pub ln_outer: X,
    ln_inner: X,
    /// `inner / outer`, with no gradient.
    pub ratio: X,
}

impl Difference {
    pub fn new([at_lower, at_upper]: [Tails<Traced>; 2]) -> Self {
        let left = at_upper.ln_lower.le(at_lower.ln_upper);
        let side = |on_left: Tails<Traced>, on_right: Tails<Traced>| {
            [select(left, on_left.lower, on_right.upper), select(left, on_left.ln_lower, on_right.ln_upper)]
        };
        let ([outer, ln_outer], [inner, ln_inner]) = (side(at_upper, at_lower), side(at_lower, at_upper));
        let ratio = branch(inner.is_positive_normal(), || inner / outer, || (ln_inner - ln_outer).exp());
        Self { left, outer, inner, ln_outer, ln_inner, ratio: ratio.min(1.0).detach() }
    }

    /// The probability over the outer tail.
    pub fn share(&self) -> X {
        1.0 - self.ratio
    }

    /// The density over the outer tail and over the inner one, each at its own end.
    pub fn hazards(&self) -> [X; 2] {
        [self.ln_outer, self.ln_inner].map(|ln| derivative(ln, 0).abs())
    }

    /// `ratio`, free of the roundings of two large logs where the tail is a power of the distance to some point.
    /// The inverse of the hazard is then linear, and its integral known.
    pub fn ratio_by_hazards(&self, width: X) -> X {
        let ([outer, inner], ln_inner) = (self.hazards(), self.ln_inner.detach());
        let deep = || {
            let change = outer / inner;
            let fall = width * outer * select(change.eq(1.0), 1.0, change.ln() / (change - 1.0));
            let miss = fall - (self.ln_outer.detach() - ln_inner);
            select(miss.abs().lt(ln_inner * (-2.5 * width.epsilon())), (-fall).exp(), self.ratio)
        };
        branch(ln_inner.ge(DEEP), || self.ratio, deep)
    }

    /// For each argument, two terms whose sum is the slope of the log probability. `share` is `1 - ratio`.
    pub fn terms(&self, ratio: X, share: X, parameters: usize) -> Vec<[X; 2]> {
        let &Self { left, outer, inner, ln_outer, ln_inner, .. } = self;
        let terms = |index| {
            // The slope of a tail can outlast the tail, as on an end of the support.
            let vanishing =
                select(outer.is_positive_normal(), derivative(inner, index) / outer.detach(), 0.0);
            let of_inner = select(ratio.is_positive_normal(), ratio * derivative(ln_inner, index), vanishing);
            [derivative(ln_outer, index) / share, -of_inner / share]
        };
        let ([of_outer, of_inner], zero) = (terms(0), ratio.lit(0.0));
        let of_ends = [[select(left, of_inner, of_outer), zero], [select(left, of_outer, of_inner), zero]];
        // Where the inner term overflows, the outer one is about as large, and has the sign of the sum.
        let of_parameters = (2..parameters + 2).map(terms).map(|[a, b]| [a, select(b.is_finite(), b, 0.0)]);
        of_ends.into_iter().chain(of_parameters).collect()
    }
}

/// The tails at both ends, through one call site. Each has its slope in its own end as its first derivative.
pub(super) fn both_tails<D: Cdf<N>, const N: usize>(ends: [X; 2], own: [X; N]) -> [Tails<Traced>; 2] {
    let round = |state: [X; 9]| {
        let y = Num(select(state[8].eq(0.0), ends[0], ends[1]).detach().0.tracked(0));
        let tails = support::tails::<D, N>(support::at(y, own));
        let new = [tails.lower, tails.upper, tails.ln_lower, tails.ln_upper, state[8] + 1.0];
        from_fn(|i| if i < 4 { state[i + 4] } else { new[i - 4] })
    };
    let state = repeat_while(2, [ends[0].lit(0.0); 9], |state| state[8].lt(2.0), round);
    [0, 4].map(|i| Tails::new([state[i], state[i + 1]], [state[i + 2], state[i + 3]]))
}
