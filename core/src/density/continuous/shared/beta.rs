//! The properties of a beta distribution, from whichever parameters a family gives it.

use crate::density::discrete::shared::{Chance, one_trial};
use crate::real::{Num, Real, branch, select};
use crate::special::divergence::of_shapes;
use crate::special::saddle::Deviance;
use crate::special::{Tails, digamma, digamma_difference, shares, trigamma, trigamma_difference};

/// A shape is small if it is below this times the other shape, and times what that adds to a divergence.
const LOPSIDED: f64 = 0.125;

/// A beta distribution in both of its forms, each with the gradients of the family's own parameters.
#[derive(Clone, Copy)]
pub struct Shapes<R> {
    a: Num<R>,
    b: Num<R>,
    /// `a + b`
    pub total: Num<R>,
    /// One trial whose chance of success is the mean.
    pub trial: Tails<R>,
}

impl<R: Real> Shapes<R> {
    pub fn new(a: Num<R>, b: Num<R>) -> Self {
        Self { a, b, total: a + b, trial: Tails::new(shares(a, b), Chance::Odds(a / b).logs()).swapped() }
    }

    pub fn with_mean(mean: Chance<R>, total: Num<R>) -> Self {
        let trial = mean.tails();
        Self { a: trial.upper * total, b: trial.lower * total, total, trial }
    }

    pub fn mean(self) -> Num<R> {
        self.trial.upper
    }

    pub fn variance(self) -> Num<R> {
        one_trial::variance(self.trial) / (1.0 + self.total)
    }

    /// Unless both shapes exceed 1, it is the end with the smaller shape, and NaN if neither is smaller.
    pub fn mode(self) -> Num<R> {
        let Self { a, b, total, trial: Tails { upper: p, lower: q, .. } } = self;
        let inside = ((a - 1.0) / ((a - 1.0) + (b - 1.0))).with_gradient_of(|| p + (p - q) / (total - 2.0));
        select(a.min(b).gt(1.0), inside, select(a.lt(b), 0.0, select(a.gt(b), 1.0, f64::NAN)))
    }

    /// Minus the divergence from the uniform distribution.
    pub fn entropy(self) -> Num<R> {
        0.0 - self.kl_divergence(Self::with_mean(Chance::Plain(self.a.lit(0.5)), self.a.lit(2.0)))
    }

    /// That of two independent gamma variables, less that of their sum.
    pub fn kl_divergence(self, other: Self) -> Num<R> {
        let Self { a, b, total, trial } = self;
        let (of_a, of_b) = (of_shapes(a, other.a), of_shapes(b, other.b));
        let usual = || {
            other.total.mul_add(
                one_trial::kl_divergence(other.trial, trial),
                of_a + of_b - of_shapes(total, other.total),
            )
        };
        let (least, is_a) = (a.max(other.a).min(b.max(other.b)), a.lt(b));
        let [[small, large], [other_small, other_large]] =
            [self, other].map(|law| [select(is_a, law.a, law.b), select(is_a, law.b, law.a)]);
        // Beside a small shape, the terms of the other and of the total cancel, and so do their slopes.
        let of_large = select(is_a, of_b, of_a).min(1.0);
        let is_lopsided = (small / large).max(other_small / other_large).lt(LOPSIDED)
            & small.max(other_small).lt(LOPSIDED * of_large);
        let value = branch(!is_lopsided, usual, || lopsided([small, large], [other_small, other_large]));
        let by_shapes = || {
            value.with_partials([a, b, other.a, other.b], || {
                let (gap_a, gap_b, mixed) = (other.a - a, other.b - b, trigamma(total));
                [
                    gap_a.mul_add(trigamma_difference(a, b), gap_b * mixed),
                    gap_b.mul_add(trigamma_difference(b, a), gap_a * mixed),
                    digamma_difference(a, b) - digamma_difference(other.a, other.b),
                    digamma_difference(b, a) - digamma_difference(other.b, other.a),
                ]
            })
        };
        value.max(0.0).with_gradient_of(|| branch(least.ge(1.0), || value, by_shapes))
    }
}

/// The divergence where both distributions have a `small` shape in the same place. Every term but the first shrinks
/// with those shapes.
fn lopsided<R: Real>([small, large]: [Num<R>; 2], [other_small, other_large]: [Num<R>; 2]) -> Num<R> {
    // `lgamma(y) - lgamma(x) - (y - x) digamma(x)`
    let bend = |x, y| Deviance::new(y, x).value + of_shapes(x, y);
    let ln_rising = |x, step: Num<R>| step.mul_add(digamma(x), bend(x, x + step));
    let slopes = (other_large - large)
        .mul_add(digamma_difference(large, small), (other_small - small) * digamma(large + small));
    bend(small, other_small) + (ln_rising(large, small) - ln_rising(other_large, other_small) + slopes)
}
