//! The probability of an interval from the tails at its ends.

use std::array::from_fn;

use super::hazard::ratio_of_power;
use crate::op::Cdf;
use crate::op::cdf::support;
use crate::op::formula::X;
use crate::program::{Traced, derivative_of};
use crate::real::{Mask, Num, branch, repeat_while, select};
use crate::special::Tails;

/// The roundings that a log tail may be off by, relative to `1 + |ln T|`.
const TAIL_ROUNDINGS: f64 = 16.0;

/// The tails at one end of the interval.
#[derive(Clone, Copy)]
pub(super) struct End {
    /// With their gradients in the parameters.
    pub tails: Tails<Traced>,
    /// Their derivatives in the end.
    pub slopes: Tails<Traced>,
}

impl End {
    /// The lower and the upper end, in a loop, so that the program holds the family's tails only once.
    pub fn both<D: Cdf<N>, const N: usize>(ends: [X; 2], args: [X; N]) -> [Self; 2] {
        let zero = ends[0].lit(0.0);
        // Each tail depends on one end alone, so a shift of both gives every derivative.
        let [values, slopes] = derivative_of(zero, |shift| {
            // The state is four numbers for each end, then a counter.
            let round = |state: [X; 9]| {
                let y = select(state[8].eq(0.0), ends[0], ends[1]).with_gradient_of(|| shift);
                let tails = support::tails::<D, N, _>(support::at(y, args));
                let new = [tails.lower, tails.upper, tails.ln_lower, tails.ln_upper, state[8] + 1.0];
                from_fn(|i| if i < 4 { state[i + 4] } else { new[i - 4] })
            };
            repeat_while(2, [zero; 9], |state| state[8].lt(2.0), round)
        });
        let tails = |state: &[X]| Tails::new([state[0], state[1]], [state[2], state[3]]);
        [0, 4].map(|start| Self { tails: tails(&values[start..]), slopes: tails(&slopes[start..]) })
    }
}

/// The probability as `outer - inner`, which are two lower tails or two upper ones.
pub(super) struct Difference {
    /// Whether they are lower tails.
    pub left: Mask<Traced>,
    pub ln_outer: X,
    ln_inner: X,
    /// `inner / outer`, with no gradient.
    pub ratio: X,
    /// The density over the outer tail and over the inner one, each at its own end.
    pub hazards: [X; 2],
    /// `1 - ratio` as the slopes take it, which are more sensitive to it than the value is.
    slope_share: X,
    /// The derivative of the inner tail in each argument of the op, over the outer tail.
    inner_slopes: Vec<X>,
    /// The same in the inner end.
    inner_end_slope: X,
}

impl Difference {
    /// `width` is that of a continuous interval, and the op has this many `arguments`.
    pub fn new([lower, upper]: [End; 2], width: Option<X>, arguments: usize) -> Self {
        let left = upper.tails.ln_lower.le(lower.tails.ln_upper);
        let side = |on_left: Tails<Traced>, on_right: Tails<Traced>| {
            [select(left, on_left.lower, on_right.upper), select(left, on_left.ln_lower, on_right.ln_upper)]
        };
        let ([outer, ln_outer], [inner, ln_inner]) =
            (side(upper.tails, lower.tails), side(lower.tails, upper.tails));
        let ([_, d_ln_outer], inner_in_end) =
            (side(upper.slopes, lower.slopes), side(lower.slopes, upper.slopes));
        let hazards = [d_ln_outer.abs(), inner_in_end[1].abs()];
        let ratio = branch(inner.is_positive_normal(), || inner / outer, || (ln_inner - ln_outer).exp());
        let ratio = ratio.min(1.0).detach();
        let slope_ratio =
            width.map_or(ratio, |width| ratio_of_power(ratio, [ln_outer, ln_inner], hazards, width));

        // The derivatives of the inner tail and of its log: in its end, then in each argument.
        let in_arguments = (0..arguments).map(|index| [inner, ln_inner].map(|x| derivative(x, index)));
        let derivatives: Vec<_> = [inner_in_end].into_iter().chain(in_arguments).collect();
        let usual = || derivatives.iter().map(|&[_, of_ln]| slope_ratio * of_ln).collect::<Vec<_>>();
        // A slope can outlast the ratio, and on an end of the support even the tail.
        let vanishing = || {
            let (outer, root) = (outer.detach(), (0.5 * (ln_inner - ln_outer).detach()).exp());
            let of = |&[plain, of_ln]: &[X; 2]| {
                let by_logs = root * of_ln * root;
                let is_plain = outer.is_positive_normal() & plain.abs().ge(plain.min_positive());
                select(is_plain, plain / outer, select(by_logs.is_finite(), by_logs, 0.0))
            };
            derivatives.iter().map(of).collect()
        };
        let mut inner_slopes = branch(slope_ratio.is_positive_normal(), usual, vanishing);
        let inner_end_slope = inner_slopes.remove(0);
        Self {
            left,
            ln_outer,
            ln_inner,
            ratio,
            hazards,
            slope_share: 1.0 - slope_ratio,
            inner_slopes,
            inner_end_slope,
        }
    }

    /// A pair for the outer and the inner end as one for the lower and the upper end, or the other way round.
    pub fn ordered(&self, [a, b]: [X; 2]) -> [X; 2] {
        [select(self.left, b, a), select(self.left, a, b)]
    }

    /// The probability over the outer tail.
    pub fn share(&self) -> X {
        1.0 - self.ratio
    }

    /// The integral of the hazard over the interval. It is `-ln(ratio)`, even where the ratio underflows.
    pub fn cumulative_hazard(&self) -> X {
        (self.ln_outer - self.ln_inner).detach()
    }

    /// The error that the rounding of the log tails may give the [`cumulative_hazard`](Self::cumulative_hazard).
    pub fn error_bound(&self) -> X {
        (1.0 - self.ln_outer.detach()) * (TAIL_ROUNDINGS * self.ratio.epsilon())
    }

    /// The density at the outer end and at the inner one, both over the probability.
    pub fn end_slopes(&self) -> [X; 2] {
        [self.hazards[0], self.inner_end_slope.abs()].map(|density| density / self.slope_share)
    }

    /// `[d ln T, -ratio d ln t] / share`, whose sum is the slope of `ln P` in the parameter at `index`.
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

/// The derivative in the op's argument at `index`.
pub(super) fn derivative(x: X, index: usize) -> X {
    Num(x.0.derivative(index))
}
