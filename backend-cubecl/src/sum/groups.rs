//! Sums across the units of a cube, in groups whose sizes are known only at run time and need not be powers of 2.

use super::Sum;
use crate::code::{Flag, Int, Slice, UNITS, Variable, barrier, exchange, repeat_while, subgroup, unit, when};

/// The shared memory that every device has.
const SHARED_BYTES: usize = 16 << 10;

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

/// The words that [`across_groups`] needs, for groups of these counts and strides.
///
/// They are the widest gap in the tree, and the length of the aligned runs of neighbours that all groups are made of.
pub(crate) fn tree(groups: &[[usize; 2]]) -> [usize; 2] {
    let shared = groups.iter().filter(|[count, _]| *count > 1);
    let counts = shared.clone().map(|&[count, stride]| if stride == 1 { count } else { 1 });
    let gap = shared.map(|[count, _]| count.next_power_of_two() / 2).max();
    gap.map_or([0, 1], |gap| [gap, 1 << counts.fold(0, |bits, count| bits | count).trailing_zeros()])
}

/// Gives each unit the sums over its groups, by a binary [`tree`]. The whole cube must call it.
///
/// The last levels are shuffles where they stay within a subgroup, which changes no bit of the result. The others
/// overwrite shared memory, which no unit may still be reading.
pub(crate) fn across_groups(sums: &[(Sum, Group)], [gap, run]: [Int; 2]) -> Vec<Sum> {
    let Some((first, _)) = sums.first() else { return Vec::new() };
    let (dtype, run) = (first.high.0.dtype(), run.min(subgroup()));
    let totals: Vec<_> = sums.iter().map(|&(sum, group)| (Variable::new(sum), group)).collect();
    let through_memory = |batch: &[(Variable<Sum>, Group)]| {
        let pairs = Slice::scratch(dtype, 2 * UNITS * batch.len());
        let slots: Vec<_> = (0..batch.len()).map(|index| unit() + index * UNITS).collect();
        batch.iter().zip(&slots).for_each(|((sum, _), &slot)| sum.get().store(pairs, slot));
        barrier();
        halving(gap, run, |gap| {
            for ((_, group), &slot) in batch.iter().zip(&slots) {
                when(group.place.lt(gap) & (group.place + gap).lt(group.count), || {
                    let other = Sum::load(pairs, slot + gap * group.stride, dtype);
                    Sum::load(pairs, slot, dtype).merged(other).store(pairs, slot);
                });
            }
            barrier();
        });
        for ((sum, group), &slot) in batch.iter().zip(&slots) {
            sum.set(Sum::load(pairs, slot - (group.place & !(run - 1)) * group.stride, dtype));
        }
        barrier();
    };
    when(!gap.lt(run), || totals.chunks(SHARED_BYTES / (2 * UNITS * dtype.size())).for_each(through_memory));
    if subgroup() > 1 {
        halving(run >> 1, Int::index(1), |gap| {
            for (sum, group) in &totals {
                let other = exchange(&sum.get(), &[gap], subgroup())[0];
                sum.update(|own| group.count.eq(1).choose(own, own.merged(other)));
            }
        });
    }
    totals.iter().map(|(sum, _)| sum.get()).collect()
}

/// Calls `level` with each power of 2 from `first` down to `last`.
fn halving(first: Int, last: Int, level: impl Fn(Int)) {
    let gap = Variable::new(first);
    repeat_while(
        || !gap.get().lt(last),
        || {
            level(gap.get());
            gap.update(|gap| gap >> 1);
        },
    );
}
