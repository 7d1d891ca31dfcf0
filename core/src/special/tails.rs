//! The two tails of a distribution, each accurate on its own.

use super::{expit, log1p_exp};
use crate::real::{Mask, Num, Real, select};

/// `P(Y <= y)`, `P(Y > y)` and their logarithms. What a caller does not use is never computed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tails<R> {
    /// The cumulative distribution function.
    pub lower: Num<R>,
    /// The survival function.
    pub upper: Num<R>,
    /// The logarithm of `lower`, right even where that underflows.
    pub ln_lower: Num<R>,
    /// The logarithm of `upper`, right even where that underflows.
    pub ln_upper: Num<R>,
}

impl<R: Real> Tails<R> {
    /// From `[lower, upper]` and their logarithms.
    pub fn new([lower, upper]: [Num<R>; 2], [ln_lower, ln_upper]: [Num<R>; 2]) -> Self {
        Self { lower, upper, ln_lower, ln_upper }
    }

    /// From a lower tail and its logarithm. The upper one is accurate if this one is not much above 1/2.
    pub fn from_lower(lower: Num<R>, ln_lower: Num<R>) -> Self {
        Self::new([lower, 1.0 - lower], [ln_lower, (-lower).ln_1p()])
    }

    /// From `ln(lower / upper)`.
    pub(crate) fn from_log_odds(odds: Num<R>) -> Self {
        let share = |x: Num<R>| select(x.gt(0.0), 1.0 - expit(-x), expit(x));
        Self::new([share(odds), share(-odds)], [-log1p_exp(-odds), -log1p_exp(odds)])
    }

    /// The tails exchanged.
    #[must_use]
    pub fn swapped(self) -> Self {
        Self::new([self.upper, self.lower], [self.ln_upper, self.ln_lower])
    }

    /// The tails exchanged where the mask holds.
    #[must_use]
    pub fn swapped_where(self, mask: Mask<R>) -> Self {
        let pair = |a, b| [select(mask, b, a), select(mask, a, b)];
        Self::new(pair(self.lower, self.upper), pair(self.ln_lower, self.ln_upper))
    }

    /// Like [`branch`](crate::real::branch), with tails as the result.
    pub fn branch(mask: Mask<R>, then: impl FnOnce() -> Self, otherwise: impl FnOnce() -> Self) -> Self {
        let numbers = |tails: Self| [tails.lower, tails.upper, tails.ln_lower, tails.ln_upper];
        let [lower, upper, ln_lower, ln_upper] =
            crate::real::branch(mask, || numbers(then()), || numbers(otherwise()));
        Self { lower, upper, ln_lower, ln_upper }
    }
}
