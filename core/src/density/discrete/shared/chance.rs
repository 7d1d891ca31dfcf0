//! The chance of success in one trial, in each of the forms that families give it.

use super::times;
use crate::real::{Mask, Num, Real, branch, select};
use crate::special::Tails;

/// A chance `p` and its complement `q`, each with a small relative error. All results carry their gradients.
#[derive(Clone, Copy)]
pub enum Chance<R> {
    /// `p`
    Plain(Num<R>),
    /// `p / q`, which is positive.
    Odds(Num<R>),
    /// `ln(p / q)`
    Logit(Num<R>),
}

impl<R: Real> Chance<R> {
    /// `[p, q]`
    pub fn shares(self) -> [Num<R>; 2] {
        match self {
            // Without the sign of -0, which would turn an infinite slope round.
            Self::Plain(p) => [p.abs(), 1.0 - p],
            Self::Odds(odds) => {
                let q = 1.0 / (1.0 + odds);
                [select(odds.lt(1.0), odds * q, 1.0 - q).with_gradient_of(|| -q), q]
            }
            Self::Logit(eta) => {
                let (odds, low) = ((-eta.abs()).exp(), eta.lt(0.0));
                let larger = 1.0 / (1.0 + odds);
                let smaller = odds * larger;
                let p = select(low, smaller, larger).with_partials([eta], || [smaller * larger]);
                [p, select(low, larger, smaller).with_gradient_of(|| -p)]
            }
        }
    }

    /// `ln(p)` where the mask holds, else `ln(q)`.
    pub fn ln(self, success: Mask<R>) -> Num<R> {
        let [p, q] = self.shares();
        match self {
            Self::Plain(_) => (-select(success, q, p)).ln_1p_parts(select(success, p, q))[0],
            Self::Odds(odds) => {
                let against = select(success, 1.0 / odds, odds);
                let value = branch(against.is_finite(), || -against.ln_1p(), || -odds.ln().abs());
                value.with_partials([odds], || [select(success, q / odds, -q)])
            }
            Self::Logit(eta) => {
                let value = select(success, eta, -eta).min(0.0) - (-eta.abs()).exp().ln_1p();
                value.with_partials([eta], || [select(success, q, -p)])
            }
        }
    }

    /// `[ln(p), ln(q)]`
    pub fn logs(self) -> [Num<R>; 2] {
        let (Self::Plain(like) | Self::Odds(like) | Self::Logit(like)) = self;
        [1.0, 0.0].map(|outcome| self.ln(like.lit(outcome).eq(1.0)))
    }

    /// `count` times [`ln`](Self::ln), even where the chance of the other outcome underflows.
    pub fn ln_power(self, count: Num<R>, success: Mask<R>) -> Num<R> {
        let usual = times(count, self.ln(success));
        let Self::Logit(eta) = self else { return usual };
        let against = select(success, -eta, eta);
        let by_root = || {
            let root = (0.5 * against).exp();
            let value = -(count * root) * root;
            value.with_partials([against], || [value])
        };
        branch(against.gt(eta.min_positive().ln().ceil()), || usual, by_root)
    }

    /// `ln(p^successes q^failures)`
    pub fn ln_powers(self, successes: Num<R>, failures: Num<R>) -> Num<R> {
        let [ln_p, ln_q] = self.logs();
        times(successes, ln_p) + times(failures, ln_q)
    }

    /// The tails of one trial at 0.
    pub fn tails(self) -> Tails<R> {
        Tails::new(self.shares(), self.logs()).swapped()
    }
}
