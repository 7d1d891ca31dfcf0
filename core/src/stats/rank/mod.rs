//! From a quantile and a count to ranks, in integer arithmetic that any device has.
//!
//! NumPy rounds the product of the count and `q` to an f64, which is why the 0.1 quantile of 11 values is
//! exactly the second. The rule does the same rounding in fixed point, so every backend gets NumPy's ranks.

mod fixed;
mod word;

use fixed::{FRACTION, Fixed};
use word::Int;
pub use word::{Word, WordOp};

use super::Method;

/// The number of words in which [`RankRule::encode`] holds a quantile.
pub const LIMBS: usize = FRACTION + 1;

/// A method, and whether quantiles are in percent. Kernels may be specialised on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RankRule {
    pub(super) method: Method,
    pub(crate) percent: bool,
}

/// The elements that make a quantile, as indices into the sorted row.
///
/// The quantile is `near + weight * (far - near)`. A method that picks an element has `far == near`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rank {
    /// The nearer element.
    pub near: usize,
    /// The same element or a neighbour.
    pub far: usize,
    /// From 0 to 1/2.
    pub weight: f64,
}

impl RankRule {
    /// Whether [`Rank::far`] and [`Rank::weight`] matter.
    pub fn interpolates(self) -> bool {
        self.method.interpolates()
    }

    /// The ranks of quantile `q` among `count` values, of which there is at least one.
    #[inline]
    pub fn rank(self, q: f64, count: usize) -> Rank {
        let (near, far, weight) = self.evaluate(Self::encode(q).map(u64::from), count as u64);
        let weight = weight.iter().fold(0.0, |sum, &limb| (sum + limb as f64) / 65536.0);
        Rank { near: near as usize, far: far as usize, weight }
    }

    /// `q` as [`evaluate`](Self::evaluate) takes it: in limbs of 16 bits, rounded up to a multiple of 2^-128.
    #[doc(hidden)]
    #[inline]
    pub fn encode(q: f64) -> [u32; LIMBS] {
        let fraction = (q.fract() * 2_f64.powi(128)).ceil() as u128;
        std::array::from_fn(
            |i| if i < FRACTION { u32::from((fraction >> (16 * i)) as u16) } else { q as u32 },
        )
    }

    /// [`rank`](Self::rank) in any [`Word`], with no branch, for a `count` from 1 to the largest word but one.
    ///
    /// It gives the near rank, the far one and the weight, which comes in limbs and
    /// is `limbs.fold(0.0, |sum, limb| (sum + limb) / 65536.0)`.
    #[doc(hidden)]
    pub fn evaluate<W: Word>(self, q: [W; LIMBS], count: W) -> (W, W, [W; FRACTION]) {
        let count = Int(count);
        let position = self.position(&q, count);
        let (whole, fraction) = (position.whole(), position.fraction());
        let [lower @ .., top] = fraction;
        let (half, rest) = (top >> 15, lower.into_iter().fold(top & 0x7fff, |a, b| a | b).any());
        let (inexact, odd, one) = (half | rest, whole & 1, count.lit(1));

        let pick = |step| (step, step, [count.lit(0); FRACTION]);
        let halfway = std::array::from_fn(|i| count.lit(if i == FRACTION - 1 { 0x8000 } else { 0 }));
        let (near, far, weight) = match self.method {
            Method::Lower => pick(count.lit(0)),
            Method::Higher | Method::InvertedCdf => pick(inexact),
            Method::NearestDown => pick(half & rest),
            Method::Nearest => pick(half & (rest | (one - odd))),
            Method::ClosestObservation => pick(half & (rest | odd)),
            Method::Midpoint => (inexact, count.lit(0), halfway),
            Method::AveragedInvertedCdf => (one, inexact, halfway),
            // From a half up, the weight is one less the fraction.
            _ => (half, inexact - half, fraction.map(|limb| limb + half * 0xffff - half * limb * 2)),
        };
        let index = |step: Int<W>| {
            let clamped = (whole.min(count) + step).min(count);
            (clamped - clamped.any()).0
        };
        (index(near), index(far), weight.map(|limb| limb.0))
    }

    /// Where the quantile lies, counting from 1: `((scale (n - 1) + extra) q + shift) / divisor`.
    fn position<W: Word>(self, q: &[W], count: Int<W>) -> Fixed<W> {
        use Method::*;
        let (scale, extra, shift, divisor) = match self.method {
            InvertedCdf | AveragedInvertedCdf | ClosestObservation | InterpolatedInvertedCdf => (1, 1, 0, 1),
            Hazen => (2, 2, 1, 2),
            Weibull => (1, 2, 0, 1),
            Linear | Lower | Higher | Midpoint | Nearest | NearestDown => (1, 0, 1, 1),
            MedianUnbiased => (3, 4, 1, 3),
            NormalUnbiased => (8, 10, 3, 8),
        };
        // One bit less absorbs the rounding of a decimal such as 4.35, so a percentile means what was typed.
        let (unit, bits) = if self.percent { (100, 52) } else { (1, 53) };
        let mut position = Fixed::product(count - 1, scale, extra, q);
        position.round(bits);
        position.add(shift * unit);
        position.divide(divisor * unit);
        position
    }
}

#[cfg(test)]
mod tests;
