//! Sums in a fixed order that carry their rounding errors along: within a unit, across a cube, between cubes.

mod groups;
mod partials;

use ogive_core::DType;
use ogive_core::real::select;

use crate::code::{Data, Float, Int, Recorded, Slice, Value, Variable};
pub(crate) use groups::{Group, across_groups, tree};
pub(crate) use partials::Partials;

/// A plain sum, and what it has lost to rounding.
#[derive(Clone, Copy)]
pub(crate) struct Sum {
    pub high: Float,
    pub low: Float,
}

impl Data for Sum {
    fn values(&self) -> Vec<Value> {
        (self.high, self.low).values()
    }

    fn rebuilt(&self, values: &mut dyn Iterator<Item = Value>) -> Self {
        Self { high: self.high.rebuilt(values), low: self.low.rebuilt(values) }
    }
}

impl Sum {
    /// The sum of no terms: -0, which changes no other number.
    pub fn empty(dtype: DType) -> Self {
        Self::of(Recorded::literal(dtype, -0.0))
    }

    pub fn of(term: Float) -> Self {
        Self { high: term, low: term.lit(0.0) }
    }

    pub fn plus(self, term: Float) -> Self {
        let [high, error] = self.high.exact_sum(term);
        Self { high, low: self.low + error }
    }

    /// Quicker than [`plus`](Self::plus), but it may round the term once more. So it suits terms that are not exact.
    pub fn plus_rounded(self, term: Float) -> Self {
        let high = self.high + term;
        Self { high, low: self.low + ((self.high - high) + term) }
    }

    pub fn merged(self, other: Self) -> Self {
        Self { low: self.low + other.low, ..self }.plus(other.high)
    }

    /// The nearest number. Once the sum is infinite its error is NaN, and is left out.
    pub fn total(self) -> Float {
        select(self.low.abs().gt(0.0), self.high + self.low, self.high)
    }

    /// The same sum, whose parts can be added plainly even if it is infinite.
    pub fn tidied(self) -> Self {
        Self { low: select(self.low.is_finite(), self.low, 0.0), ..self }
    }

    /// From an array of pairs.
    pub fn load(pairs: Slice, index: Int, dtype: DType) -> Self {
        let pair = pairs.load_run(index * 2, 2, 2);
        Self { high: pair[0].float(dtype), low: pair[1].float(dtype) }
    }

    /// Into an array of pairs.
    pub fn store(self, pairs: Slice, index: Int) {
        pairs.store_run(index * 2, &[self.high, self.low], 2);
    }
}

/// A [`Sum`] that lasts through a loop.
pub(crate) type Accumulator = Variable<Sum>;

impl Accumulator {
    pub fn empty(dtype: DType) -> Self {
        Self::new(Sum::empty(dtype))
    }

    pub fn add(self, term: Float) {
        self.set(self.get().plus(term));
    }
}
