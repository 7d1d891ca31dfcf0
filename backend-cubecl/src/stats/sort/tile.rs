//! A stable sort of the elements that a cube holds in its registers, a digit at a time.
//!
//! Each subgroup has a stretch of the tile, and a counter for each digit. Its units find by ballots which of them have
//! the same digit. One scan over all counters then ranks the whole tile. Smaller subgroups need more counters, and so
//! take shorter digits: 8 bits for subgroups of 32, and 3 where each unit is on its own.

use ogive_core::DType;

use crate::Gpu;
use crate::code::{
    Int, Operand, Slice, Team, UNITS, Variable, agreeing, barrier, for_range, subgroup, subgroup_barrier,
    unit, when,
};

/// The counters that each unit clears and scans.
const COUNTERS: usize = 8;

/// The elements that a unit holds, and so a tile's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Tile {
    pub items: usize,
}

impl Tile {
    /// As large as 32 KiB of shared memory allow, unless that would only slow a software driver's compiler.
    pub fn new(gpu: &Gpu, key: DType) -> Self {
        let items = if !gpu.unrolls() {
            8
        } else if key == DType::U64 {
            10
        } else {
            16
        };
        Self { items }
    }

    pub fn capacity(self) -> usize {
        self.items * UNITS
    }

    /// The bits of a digit.
    pub fn digit_bits() -> usize {
        (COUNTERS * subgroup()).ilog2() as usize
    }

    /// The places in the tile of this unit's elements.
    pub fn places(self) -> Vec<Int> {
        let lane = unit() & (subgroup() - 1);
        let first = (unit() - lane) * self.items + lane;
        (0..self.items).map(|item| first + item * subgroup()).collect()
    }

    /// Sorts the elements, with any tags, by a digit of so many `bits` in each round. The whole cube must call it.
    ///
    /// `digit` gets the round, the item's index, and all elements and tags.
    pub fn sort(
        self,
        [elements, tags]: [Vec<Int>; 2],
        rounds: impl Operand,
        bits: usize,
        digit: impl Fn(Int, usize, &[Vec<Int>; 2]) -> Int,
    ) -> [Vec<Int>; 2] {
        let (board, counters) = (
            Slice::shared(elements[0].dtype(), self.capacity()),
            Slice::shared(DType::U32, COUNTERS * UNITS),
        );
        let held = [elements, tags].map(Variable::new);
        for_range(0, rounds, 1, |round| {
            let records = held.each_ref().map(Variable::get);
            let digits: Vec<_> = (0..self.items).map(|item| digit(round, item, &records)).collect();
            let ranks = rank(counters, &digits, bits);
            for (variable, items) in held.iter().zip(&records).filter(|(_, items)| !items.is_empty()) {
                ranks.iter().zip(items).for_each(|(&rank, &item)| board.store(rank, item));
                barrier();
                variable.set(
                    self.places()
                        .into_iter()
                        .map(|place| board.get(place).cast(items[0].dtype()).bits())
                        .collect(),
                );
                barrier();
            }
        });
        held.each_ref().map(Variable::get)
    }
}

/// The place that a stable sort of the tile gives each of this unit's digits.
fn rank(counters: Slice, digits: &[Int], bits: usize) -> Vec<Int> {
    let (lanes, radix) = (subgroup(), COUNTERS * subgroup());
    let lane = unit() & (lanes - 1);
    let own = (unit() - lane) * COUNTERS;
    (0..COUNTERS).for_each(|at| counters.store(own + lane + at * lanes, Int::index(0)));
    subgroup_barrier();
    let count = |&digit: &Int| {
        let peers = peers(digit, bits);
        let (before, earlier) = (counters.get(own + digit).bits(), peers & ((Int::index(1) << lane) - 1));
        subgroup_barrier();
        // Two stores to one place would be a race, even of the same number.
        let store = || counters.store(own + digit, before + peers.count_ones());
        if lanes > 1 {
            when(earlier.eq(0), store)
        } else {
            store()
        }
        subgroup_barrier();
        before + earlier.count_ones()
    };
    let within: Vec<_> = digits.iter().map(count).collect();
    barrier();

    // Counters are added up by digit, and then by subgroup.
    let entries = (0..COUNTERS).map(|at| unit() * COUNTERS + at);
    let places: Vec<_> =
        entries.map(|entry| entry % (UNITS / lanes) * radix + entry / (UNITS / lanes)).collect();
    let counts: Vec<_> = places.iter().map(|&place| counters.get(place).bits()).collect();
    let total = counts.iter().fold(Int::index(0), |total, &count| total + count);
    let [mut before, _] = Team::all().scan(total, Int::index(0), |a, b| a + b);
    for (place, count) in places.into_iter().zip(counts) {
        counters.store(place, before);
        before = before + count;
    }
    barrier();
    digits.iter().zip(within).map(|(&digit, within)| counters.get(own + digit).bits() + within).collect()
}

/// A bit for each unit of the subgroup that has the same digit.
fn peers(digit: Int, bits: usize) -> Int {
    let all = Int::index((u32::MAX >> (32 - subgroup())) as usize);
    (0..bits).filter(|_| subgroup() > 1).fold(all, |peers, bit| peers & agreeing(digit & (1 << bit)))
}
