//! One cube's part in finding a batch of picks, a digit at a time from the top.
//!
//! A pass counts the next digit of the elements that match what is known of a pick, and keeps the bucket that
//! holds its rank. If positions are wanted, their digits follow those of the key, which breaks ties as a
//! stable sort does.

use ogive_core::DType;

use super::ranks::Ranks;
use crate::code::{
    Flag, Int, Slice, Team, UNIT_BITS, UNITS, Variable, buffer_barrier, either, for_range, repeat_while,
    unit, when, words,
};
use crate::stats::order::{Order, digit};
use crate::stats::records::Records;

/// The most picks in a batch.
pub(super) const SLOTS: usize = 16;
/// The most elements that a cube counts.
pub(super) const SPAN: usize = 32_768;
/// The buckets that each unit adds up. The slots share them, so fewer picks get longer digits.
const BUCKETS: usize = 16;

/// The words of a [`Table`]: the state of each slot, the number of NaNs, and the buckets, with a gap after each unit's.
pub(super) const TABLE_WORDS: usize = NANS + 1 + UNITS * (BUCKETS + 1);
const STATE_WORDS: usize = 4;
const NANS: usize = SLOTS * STATE_WORDS;

/// What a search's code depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Method {
    pub key: DType,
    /// A power of 2. Those beyond the picks repeat the last.
    pub slots: usize,
    pub has_positions: bool,
    /// The neighbouring elements that a unit takes together, the packs that it loads at once, and their aligned runs.
    pub pack: usize,
    pub batch: usize,
    pub run: usize,
}

impl Method {
    /// The bits of a digit.
    pub fn bits(self) -> usize {
        (BUCKETS * UNITS / self.slots).ilog2() as usize
    }
}

/// Where a search keeps what it knows and counts: in shared memory, or in a job's part of a buffer.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub words: Slice,
    pub first: Int,
}

impl Table {
    /// One for the cube, whose words are 0 after the next barrier.
    pub fn shared() -> Self {
        let table = Self { words: Slice::shared(DType::U32, TABLE_WORDS), first: Int::index(0) };
        for_range(unit(), TABLE_WORDS, UNITS, |word| table.words.store(word, Int::index(0)));
        table
    }

    fn get(self, word: Int) -> Int {
        self.words.get(self.first + word).bits()
    }

    /// The word of a bucket. The gaps spread the units' runs over the banks of shared memory.
    fn bucket(index: Int) -> Int {
        index + index / BUCKETS + (NANS + 1)
    }

    /// Adds the counts of `self` to those of `totals`.
    pub fn add_to(self, totals: Self) {
        for_range(unit() + NANS, TABLE_WORDS, UNITS, |word| {
            let count = self.get(word);
            when(!count.eq(0), || totals.words.add_atomically(totals.first + word, count));
        });
    }
}

/// The known bits of a key and a position, or the masks of those bits.
type Prefix = (Int, Int);

/// The search for a job, which is a row and a batch.
pub(super) struct Search {
    method: Method,
    order: Order,
    pub passes: Int,
    key_passes: Int,
    end_bit: Int,
    picks: Int,
    length: Int,
    rows: Int,
    row: Int,
    first_pick: Int,
}

impl Search {
    /// Takes the kernel's next words.
    pub fn next(method: Method, job: Int) -> Self {
        let (order, [passes, key_passes, end_bit, picks, length, rows]) = (Order::next(method.key), words());
        Self {
            method,
            order,
            passes,
            key_passes,
            end_bit,
            picks,
            length,
            rows,
            row: job % rows,
            first_pick: job / rows * method.slots,
        }
    }

    fn same(&self, a: Prefix, b: Prefix) -> Flag {
        if self.method.has_positions { a.0.eq(b.0) & a.1.eq(b.1) } else { a.0.eq(b.0) }
    }

    fn prefix(&self, table: Table, slot: Int) -> Prefix {
        let [low, high, position] = [0, 1, 2].map(|at| table.get(slot * STATE_WORDS + at));
        (if self.method.key == DType::U64 { Int::from_halves([low, high]) } else { low }, position)
    }

    fn prefixes(&self, table: Table) -> Vec<Prefix> {
        (0..self.method.slots).map(|slot| self.prefix(table, Int::index(slot))).collect()
    }

    /// The first slot with this prefix, whose buckets all such slots use, or else the number of slots.
    fn owner(&self, prefixes: &[Prefix], prefix: Prefix) -> Int {
        let slots = prefixes.iter().enumerate().rev();
        slots.fold(Int::index(prefixes.len()), |owner, (slot, &other)| {
            self.same(prefix, other).select(slot, owner)
        })
    }

    /// The masks of what is known before a pass, and the shifts of its digit in a key and in a position.
    fn progress(&self, pass: Int) -> (Prefix, Prefix) {
        let bits = self.method.bits();
        let less = |a: Int, b: Int| a.max(b) - b;
        let (key_top, position_top) = (less(self.end_bit, pass * bits), (self.passes - pass) * bits);
        let above = |top: Int, dtype: DType, is_known: Flag| {
            let none = Int::constant(dtype, 0);
            is_known.select(!none << top.min(8 * dtype.size() - 1), none)
        };
        let masks = (
            above(key_top, self.method.key, !pass.eq(0)),
            above(position_top, DType::U32, self.key_passes.lt(pass)),
        );
        (masks, (less(key_top, Int::index(bits)), (position_top - bits).min(31)))
    }

    fn is_on_key(&self, pass: Int) -> Flag {
        pass.lt(self.key_passes)
    }

    /// Counts into `counts` the span from `begin` on, by what `known` holds.
    ///
    /// `alive` has a bit for each of this unit's batches. Those that match no slot never will, and are left out of the result.
    pub fn count(
        &self,
        [known, counts]: [Table; 2],
        pass: Int,
        from: &Records,
        begin: Int,
        alive: Int,
    ) -> Int {
        let Method { slots, pack, batch, run, .. } = self.method;
        let (prefixes, (masks, shifts), bits) =
            (self.prefixes(known), self.progress(pass), self.method.bits());
        let (start, stride) = (from.rows.start(self.row), UNITS * pack);
        let [left, kept, nans] = [alive, Int::index(0), Int::index(0)].map(Variable::new);
        let count_batch = || {
            let index = left.get().trailing_zeros();
            left.update(|left| left & (left - 1));
            let first = begin + index * (stride * batch) + unit() * pack;
            let positions: Vec<_> =
                (0..batch * pack).map(|at| first + (at / pack * stride + at % pack)).collect();
            let whole =
                || positions.iter().step_by(pack).flat_map(|&at| from.values(start, at, pack, run)).collect();
            let ragged = || positions.iter().map(|&at| from.value(start, at.min(self.length - 1))).collect();
            let values: Vec<_> = either(positions[batch * pack - 1].lt(self.length), whole, ragged);
            for (value, &position) in values.into_iter().zip(&positions) {
                let key = self.order.key(value);
                let owner = self.owner(&prefixes, (key & masks.0, position & masks.1));
                when(owner.lt(slots) & position.lt(self.length), || {
                    let mut next = digit(key, shifts.0, bits);
                    if self.method.has_positions {
                        next = self.is_on_key(pass).select(next, digit(position, shifts.1, bits));
                    }
                    counts.words.add_atomically(counts.first + Table::bucket((owner << bits) + next), 1);
                    kept.update(|kept| kept | (Int::index(1) << index));
                    nans.update(|nans| nans + self.order.is_nan(key).select(1, 0));
                });
            }
        };
        repeat_while(|| !left.get().eq(0), count_batch);
        when(!nans.get().eq(0), || counts.words.add_atomically(counts.first + NANS, nans.get()));
        kept.get()
    }

    /// The batches of each unit that the span from `begin` on has.
    pub fn all_alive(&self, begin: Int) -> Int {
        let each = UNITS * self.method.pack * self.method.batch;
        !Int::index(0) >> (Int::index(32) - ((self.length - begin).min(SPAN) + (each - 1)) / each)
    }

    /// Learns a digit of each pick from the counts of the whole row, and clears them. After the last pass it stores the picks.
    pub fn narrow(&self, table: Table, pass: Int, ranks: &Ranks, to: &Records) {
        let (bits, team) = (self.method.bits(), Team::new(0, UNIT_BITS - self.method.slots.ilog2() as usize));
        let (slot, is_first) = (team.place(), pass.eq(0));
        let (pick, prefix) = (self.first_pick + slot, self.prefix(table, slot));
        let first = (self.owner(&self.prefixes(table), prefix) << bits) + team.lane() * BUCKETS;
        let counts: Vec<_> = (0..BUCKETS).map(|at| table.get(Table::bucket(first) + at)).collect();
        let of_pick = || {
            let numbers = self.length - table.get(Int::index(NANS));
            ranks.rank(
                [pick.min(self.picks - 1), self.row, self.rows],
                numbers,
                self.length,
                team.lane().eq(0) & pick.lt(self.picks),
            )
        };
        let rank = either(is_first, of_pick, || table.get(slot * STATE_WORDS + 3));
        let total = counts.iter().fold(Int::index(0), |total, &count| total + count);
        let [before, _] = team.scan(total, Int::index(0), |a, b| a + b);
        // The table may be in a buffer, and all must have read it before any writes.
        buffer_barrier();

        (0..BUCKETS).for_each(|at| {
            table.words.store(table.first + Table::bucket(unit() * BUCKETS) + at, Int::index(0))
        });
        when((rank - before).lt(total), || {
            let (mut rank, mut below, mut next) = (rank - before, Int::index(0), team.lane() * BUCKETS);
            let wanted = rank;
            for &count in &counts[..BUCKETS - 1] {
                below = below + count;
                (rank, next) = wanted.lt(below).choose((rank, next), (wanted - below, next + 1));
            }
            let (_, shifts) = self.progress(pass);
            let (key, position) = self.is_on_key(pass).choose(
                (prefix.0 | (next.cast(self.method.key) << shifts.0), prefix.1),
                (prefix.0, prefix.1 | (next << shifts.1)),
            );
            let [low, high] = if self.method.key == DType::U64 { key.halves() } else { [key; 2] };
            for (at, word) in [low, high, position, rank].into_iter().enumerate() {
                table.words.store(table.first + slot * STATE_WORDS + at, word);
            }
            when((pass + 1).eq(self.passes) & pick.lt(self.picks), || {
                to.store(to.rows.start(self.row), pick, self.order.element(key), || position);
            });
        });
    }
}
