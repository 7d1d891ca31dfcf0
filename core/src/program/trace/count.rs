//! The exact value of a count that the float type may have rounded, as a sum of parts.

use super::Traced;
use crate::program::ir::{DIGITS, Operand};
use crate::program::record::number;
use crate::real::{Num, select};

/// A count's [`DIGITS`], then what has been added to it.
pub(super) type Parts = [Operand; DIGITS.len() + 1];

impl Traced {
    /// This count with its exact `digits`, which count for nothing if it is negative.
    pub(crate) fn with_digits(mut self, digits: [Self; DIGITS.len()]) -> Self {
        let [high, middle, low] = digits.map(Self::value);
        self.exact = Some([high, middle, low, number(0.0)]);
        self
    }

    /// A float is its own highest digit.
    pub(super) fn exact_parts(self) -> Parts {
        self.exact.unwrap_or([self.value(), number(0.0), number(0.0), number(0.0)])
    }
}

/// `a - b`, part by part. From the highest down, each partial sum is exact, or is too large for the rest to cancel.
pub(super) fn difference(a: Traced, b: Traced) -> Option<Traced> {
    // The constants that counts meet are small or infinite.
    a.exact.or(b.exact).and(a.value().var()).and(b.value().var())?;
    let pairs = a.exact_parts().into_iter().zip(b.exact_parts()).filter(|(a, b)| a != b);
    let exact = pairs
        .map(|(a, b)| Num(Traced::constant(a)) - Num(Traced::constant(b)))
        .reduce(|sum, part| sum + part)?;
    let (a, b) = (Num(a), Num(b));
    Some(select(a.min(b).lt(0.0), a - b, exact).0)
}

impl Num<Traced> {
    /// This count moved by `step`, which [`count_sub`](Self::count_sub) sees even if the sum rounds it away.
    pub(crate) fn count_add(self, step: Self) -> Self {
        let ([high, middle, low, added], mut sum) = (self.0.exact_parts(), self + step);
        sum.0.exact = Some([high, middle, low, (Num(Traced::constant(added)) + step).0.value()]);
        sum
    }
}
