//! What units tell each other: by shuffles within a subgroup, and through shared memory beyond it.
//!
//! The order of a sum does not depend on the size of subgroups, which is 1 on a device that has none. The whole cube
//! must make each of these calls.

use std::ops::Range;

use ogive_core::DType;

use super::control::{Variable, barrier, repeat_while};
use super::data::Data;
use super::int::{Flag, Int, Operand, unit};
use super::ir::{Opcode, Statement, Value};
use super::memory::Slice;
use super::record::{self, emit, push};
use super::{UNIT_BITS, UNITS};

/// The words of each unit that shared memory takes at once.
const POSTED_WORDS: usize = 8;

/// The units that can shuffle and vote together. They are neighbours, from a multiple of this.
pub(crate) fn subgroup() -> usize {
    record::features().subgroup
}

/// A bit for each unit of this one's subgroup, which is set if their votes are both 0 or both not.
pub(crate) fn agreeing(vote: Int) -> Int {
    let bits = Int(emit(Opcode::Ballot, Some(DType::U32), &[vote.0]));
    if record::features().ptx {
        return bits;
    }
    // The device's own subgroup may be several of ours.
    (vote.eq(0).select(!bits, bits) >> (own_lane() & (32 - subgroup())))
        & (u32::MAX >> (32 - subgroup())) as usize
}

/// Shows each unit what the others of its subgroup have written to shared memory.
pub(crate) fn subgroup_barrier() {
    if subgroup() > 1 {
        push(if record::features().ptx { Statement::SubgroupBarrier } else { Statement::Barrier });
    }
}

fn own_lane() -> Int {
    Int(record::at_top(|| emit(Opcode::Lane, Some(DType::U32), &[])))
}

/// For each gap, the data of the unit `unit() ^ gap`. All gaps are below `reach`.
pub(crate) fn exchange<T: Data>(data: &T, gaps: &[Int], reach: usize) -> Vec<T> {
    let values = data.values();
    let words: Vec<_> = values.iter().flat_map(|&value| to_words(value)).collect();
    let mut received = vec![Vec::new(); gaps.len()];
    if reach <= subgroup() {
        for (&gap, received) in gaps.iter().zip(&mut received) {
            let source = if record::features().ptx { gap } else { own_lane() ^ gap };
            received.extend(
                words.iter().map(|word| Int(emit(Opcode::Shuffle, word.0.dtype, &[word.0, source.0]))),
            );
        }
    } else {
        for words in words.chunks(POSTED_WORDS) {
            let board = Slice::scratch(DType::U32, words.len() * UNITS);
            words.iter().enumerate().for_each(|(at, &word)| board.store(unit() + at * UNITS, word));
            barrier();
            for (&gap, received) in gaps.iter().zip(&mut received) {
                received.extend((0..words.len()).map(|at| board.get((unit() ^ gap) + at * UNITS).bits()));
            }
            barrier();
        }
    }
    let rebuild = |words: Vec<Int>| {
        let mut words = words.into_iter();
        data.rebuilt(&mut values.iter().map(|&like| from_words(like, &mut words)))
    };
    received.into_iter().map(rebuild).collect()
}

fn is_wide(value: Value) -> bool {
    value.dtype.is_some_and(|dtype| dtype.size() == 8)
}

fn to_words(value: Value) -> Vec<Int> {
    let bits = Int(value.bitcast(if is_wide(value) { DType::U64 } else { DType::U32 }));
    if is_wide(value) { bits.halves().into() } else { vec![bits] }
}

fn from_words(like: Value, words: &mut impl Iterator<Item = Int>) -> Value {
    let mut next = || words.next().expect("each value has its words");
    let bits = if is_wide(like) { Int::from_halves([next(), next()]) } else { next() };
    bits.0.bitcast(like.dtype.expect("flags are not exchanged"))
}

/// The units whose positions differ from this one's only in the bits from `low` up to `high`.
#[derive(Clone, Copy)]
pub(crate) struct Team {
    low: Int,
    high: Int,
}

impl Team {
    pub fn new(low: impl Operand, high: impl Operand) -> Self {
        Self { low: low.to_index(), high: high.to_index() }
    }

    /// The whole cube.
    pub fn all() -> Self {
        Self::new(0, UNIT_BITS)
    }

    /// The number of its units.
    pub fn lanes(self) -> Int {
        Int::index(1) << (self.high - self.low)
    }

    /// This unit's place among them.
    pub fn lane(self) -> Int {
        (unit() >> self.low) & (self.lanes() - 1)
    }

    /// The team's place among those of the cube.
    pub fn place(self) -> Int {
        (unit() & ((Int::index(1) << self.low) - 1)) | ((unit() >> self.high) << self.low)
    }

    /// Gives every lane the whole team's data, merged in a binary tree. `merge` must be commutative.
    pub fn reduce<T: Data>(self, data: T, merge: impl Fn(T, T) -> T) -> T {
        let total = Variable::new(data);
        self.by_levels(&total, |other, _| total.set(merge(total.get(), other)));
        total.get()
    }

    /// What [`reduce`](Self::reduce) gives for the lanes before this one, and for all.
    pub fn scan<T: Data>(self, data: T, empty: T, merge: impl Fn(T, T) -> T) -> [T; 2] {
        let (total, before) = (Variable::new(data), Variable::new(empty));
        self.by_levels(&total, |other, is_later| {
            before.set(is_later.choose(merge(before.get(), other.clone()), before.get()));
            total.set(merge(total.get(), other));
        });
        [before.get(), total.get()]
    }

    /// At each level of the tree, calls `step` with the partner's `sent`, and with whether this unit is the later one.
    fn by_levels<T: Data>(self, sent: &Variable<T>, step: impl Fn(T, Flag)) {
        let (gap, end) = (Variable::new(Int::index(1) << self.low), Int::index(1) << self.high);
        for reach in [subgroup(), UNITS].into_iter().filter(|&reach| reach > 1) {
            repeat_while(
                || gap.get().lt(end.min(reach)),
                || {
                    step(exchange(&sent.get(), &[gap.get()], reach).remove(0), !(unit() & gap.get()).eq(0));
                    gap.set(gap.get() << 1);
                },
            );
        }
    }
}

/// Merges each item over the team that has these `bits`, and says with each whether this unit has its total.
///
/// Partners split their items, odd from even, at up to `splits` levels. So many items cost little more than one each.
/// A unit gets the totals of those whose indices end in the same bits as its lane, and one such unit is marked.
pub(crate) fn reduce_scatter<T: Data>(
    mut items: Vec<T>,
    bits: Range<usize>,
    splits: usize,
    merge: impl Fn(T, T) -> T,
) -> Vec<(Flag, T)> {
    let (len, mut done) = (items.len(), 0);
    while done < splits.min(bits.len()) && 1 << (bits.start + done) < subgroup() && items.len() > 1 {
        let gap = Int::index(1 << (bits.start + done));
        let is_even = (unit() & gap).eq(0);
        let split = |pair: &[T]| {
            let (even, odd) = (&pair[0], &pair[pair.len() - 1]);
            let sent = is_even.choose(odd.clone(), even.clone());
            merge(is_even.choose(even.clone(), odd.clone()), exchange(&sent, &[gap], subgroup()).remove(0))
        };
        (items, done) = (items.chunks(2).map(split).collect(), done + 1);
    }
    if done < bits.len() && len > 0 {
        let each =
            |own: Vec<T>, other: Vec<T>| own.into_iter().zip(other).map(|(a, b)| merge(a, b)).collect();
        items = Team::new(bits.start + done, bits.end).reduce(items, each);
    }
    let lane = Team::new(bits.start, bits.end).lane();
    (0..len).map(|index| (lane.eq(index % (1 << done)), items[index >> done].clone())).collect()
}
