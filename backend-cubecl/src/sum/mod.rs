//! Sums in a fixed order that carry their rounding errors along: within a unit, across a cube, between cubes.

mod partials;

use ogive_core::DType;
use ogive_core::real::select;

use crate::code::{
    Data, Flag, Float, Int, Recorded, Slice, UNITS, Value, Variable, barrier, repeat_while, unit, when,
};
pub(crate) use partials::Partials;

/// The shared memory that every device has.
const SHARED_BYTES: usize = 16 << 10;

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

/// The units that share a sum with this one: `count` of them, `stride` apart, of which this is number `place`.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub place: Int,
    pub stride: Int,
    pub count: Int,
}

impl Group {
    /// The whole cube.
    pub fn all() -> Self {
        Self { place: unit(), stride: Int::index(1), count: Int::index(UNITS) }
    }

    pub fn select(condition: Flag, then: Self, otherwise: Self) -> Self {
        Self {
            place: condition.select(then.place, otherwise.place),
            stride: condition.select(then.stride, otherwise.stride),
            count: condition.select(then.count, otherwise.count),
        }
    }

    /// This group where the condition holds; elsewhere a unit is on its own.
    pub fn only_if(self, condition: Flag) -> Self {
        Self { place: condition.select(self.place, 0), count: condition.select(self.count, 1), ..self }
    }
}

/// The `reach` that [`across_groups`] needs for groups of up to `count` units.
pub(crate) fn reach(count: usize) -> usize {
    count.next_power_of_two() / 2
}

/// Gives each unit the sums over its groups, by a binary tree. The whole cube must call it.
///
/// It overwrites shared memory, which no unit may still be reading.
pub(crate) fn across_groups(sums: &[(Sum, Group)], reach: Int) -> Vec<Sum> {
    let Some((first, _)) = sums.first() else { return Vec::new() };
    let dtype = first.high.0.dtype();
    let mut totals = Vec::new();
    for batch in sums.chunks(SHARED_BYTES / (2 * UNITS * dtype.size())) {
        let pairs = Slice::scratch(dtype, 2 * UNITS * batch.len());
        let slots: Vec<_> = (0..batch.len()).map(|index| unit() + index * UNITS).collect();
        batch.iter().zip(&slots).for_each(|((sum, _), &slot)| sum.store(pairs, slot));
        barrier();
        let gap = Variable::new(reach);
        repeat_while(
            || !gap.get().eq(0),
            || {
                let half = gap.get();
                for ((_, group), &slot) in batch.iter().zip(&slots) {
                    when(group.place.lt(half) & (group.place + half).lt(group.count), || {
                        let other = Sum::load(pairs, slot + half * group.stride, dtype);
                        Sum::load(pairs, slot, dtype).merged(other).store(pairs, slot);
                    });
                }
                barrier();
                gap.set(half >> 1);
            },
        );
        let of_leader = |((_, group), &slot): (&(Sum, Group), &Int)| {
            Sum::load(pairs, slot - group.place * group.stride, dtype)
        };
        totals.extend(batch.iter().zip(&slots).map(of_leader));
        barrier();
    }
    totals
}
