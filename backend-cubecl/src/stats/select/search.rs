//! One cube's part in finding a batch of picks, a byte at a time from the top.
//!
//! A pass counts the next byte of the elements that match what is known of a pick, and keeps the bucket that
//! holds its rank. If positions are wanted, their bytes follow those of the key, which breaks ties as a
//! stable sort does.

use cubecl::prelude::*;

use super::ranks::Ranks;
use crate::stats::order::{Order, digit};
use crate::stats::records::Records;
use crate::stats::types::K;
use crate::stats::{BATCH, UNITS, unit};

/// The picks in a batch.
pub(super) const SLOTS: usize = 16;
/// The units that share a slot's histogram when it is summed, and the buckets that each takes.
const PARTS: usize = UNITS / SLOTS;
/// The words in which a slot is kept between launches.
pub(super) const SAVED: usize = 3;

#[derive(CubeType, CubeLaunch)]
pub(super) struct Plan {
    pub order: Order,
    pub rows: usize,
    pub length: usize,
    pub picks: usize,
    pub key_passes: usize,
    pub passes: usize,
}

/// What is known before a pass, and the byte that it counts.
#[derive(CubeType)]
struct Progress {
    key_mask: K,
    position_mask: usize,
    on_key: bool,
    shift: usize,
}

#[cube]
impl Progress {
    fn new(plan: &Plan, number: usize) -> Self {
        let on_key = number < plan.key_passes;
        let key_bytes = min(number, plan.key_passes);
        let unknown = K::cast_from(plan.order.end_bit - 8 * max(key_bytes, 1usize));
        let none = K::cast_from(0u32);
        let shift = select(on_key, plan.order.end_bit, 8 * plan.passes) - 8 * (number + 1);
        Progress {
            key_mask: select(number == 0, none, !none << unknown),
            position_mask: select(on_key, 0usize, 0xffff_ff00usize << (shift & 31)),
            on_key,
            shift,
        }
    }

    fn digit(&self, key: K, position: usize) -> usize {
        select(self.on_key, digit(key, self.shift, 0xffu32), (position >> (self.shift & 31)) & 0xff)
    }
}

/// A byte that depends on all the known bits.
#[cube]
fn hash(key: K, position: usize) -> usize {
    let sixteen = K::cast_from(16u32);
    let folded = u32::cast_from(key ^ ((key >> sixteen) >> sixteen)) ^ position as u32;
    ((folded * 0x9e37_79b1u32) >> 24) as usize
}

#[derive(CubeType)]
pub(super) struct Search {
    pub row: usize,
    first_pick: usize,
    slots: usize,
    /// The known bits of each pick's key and position, and its rank among the elements that share them.
    keys: Shared<[K]>,
    positions: Shared<[usize]>,
    ranks: Shared<[usize]>,
    /// The number of NaNs, then a histogram for each slot. Equal slots use that of the first.
    pub counts: Shared<[Atomic<u32>]>,
    /// While counting, the slots that have each hash; while narrowing, sums of buckets.
    table: Shared<[usize]>,
}

#[cube]
impl Search {
    /// Starts on a `job`, which is a row and a batch, with nothing known.
    pub fn new(plan: &Plan, job: usize) -> Self {
        let first_pick = job / plan.rows * SLOTS;
        let mut keys = Shared::<[K]>::new_slice(SLOTS);
        let mut positions = Shared::<[usize]>::new_slice(SLOTS);
        if unit() < SLOTS {
            keys[unit()] = K::cast_from(0u32);
            positions[unit()] = 0usize;
        }
        Search {
            row: job % plan.rows,
            first_pick,
            slots: min(plan.picks - first_pick, SLOTS),
            keys,
            positions,
            ranks: Shared::new_slice(SLOTS),
            counts: Shared::new_slice(comptime![1 + SLOTS * UNITS]),
            table: Shared::new_slice(UNITS),
        }
    }

    /// The number of counts in use.
    pub fn counters(&self) -> usize {
        1 + self.slots * UNITS
    }

    pub fn load(&mut self, saved: &[K], job: usize) {
        if unit() < self.slots {
            let at = (job * SLOTS + unit()) * SAVED;
            self.keys[unit()] = saved[at];
            self.positions[unit()] = usize::cast_from(saved[at + 1]);
            self.ranks[unit()] = usize::cast_from(saved[at + 2]);
        }
    }

    pub fn save(&self, saved: &mut [K], job: usize) {
        if unit() < self.slots {
            let at = (job * SLOTS + unit()) * SAVED;
            saved[at] = self.keys[unit()];
            saved[at + 1] = K::cast_from(self.positions[unit()]);
            saved[at + 2] = K::cast_from(self.ranks[unit()]);
        }
    }

    /// Stores the picks, once all passes are done.
    pub fn finish(&self, plan: &Plan, to: &mut Records) {
        if unit() < self.slots {
            let start = to.rows.start(self.row);
            to.store(
                start,
                self.first_pick + unit(),
                plan.order.element(self.keys[unit()]),
                self.positions[unit()],
            );
        }
    }

    /// Makes the counts of the positions from `begin` to `end`, with a barrier before and after.
    pub fn count(&mut self, plan: &Plan, number: usize, from: &Records, begin: usize, end: usize) {
        let pass = Progress::new(plan, number);
        sync_cube();
        for counter in range_stepped(unit(), self.counters(), UNITS) {
            self.counts[counter].store(0u32);
        }
        let mut candidates = 0usize;
        let mut in_reach = false;
        for slot in 0..self.slots {
            let position = self.positions[slot];
            candidates |= usize::cast_from(hash(self.keys[slot], position) == unit()) << slot;
            in_reach = in_reach || ((begin & pass.position_mask) <= position && position < end);
        }
        self.table[unit()] = candidates;
        sync_cube();

        let start = from.rows.start(self.row);
        let mut nans = 0u32;
        let mut first = select(in_reach, begin + unit(), end);
        while first < end {
            let mut keys = Array::<K>::new(BATCH);
            #[unroll]
            for item in 0..BATCH {
                keys[item] = plan.order.key(from.value(start, min(first + item * UNITS, end - 1)));
            }
            #[unroll]
            for item in 0..BATCH {
                if first + item * UNITS < end {
                    nans += u32::cast_from(plan.order.is_nan(keys[item]));
                    self.tally(&pass, keys[item], first + item * UNITS);
                }
            }
            first += BATCH * UNITS;
        }
        if nans != 0 {
            self.counts[0].fetch_add(nans);
        }
        sync_cube();
    }

    /// After the first passes few elements match any slot, and one look in the table dismisses the rest.
    fn tally(&self, pass: &Progress, key: K, position: usize) {
        let (known_key, known_position) = (key & pass.key_mask, position & pass.position_mask);
        let mut candidates = self.table[hash(known_key, known_position)] as u32;
        while candidates != 0 {
            let slot = u32::trailing_zeros(candidates) as usize;
            candidates &= candidates - 1;
            if self.is_at(slot, known_key, known_position) {
                self.counts[1 + slot * UNITS + pass.digit(key, position)].fetch_add(1u32);
                candidates = 0u32;
            }
        }
    }

    fn is_at(&self, slot: usize, key: K, position: usize) -> bool {
        let (known_key, known_position) = (self.keys[slot], self.positions[slot]);
        known_key == key && known_position == position
    }

    /// Learns a byte of each pick from the counts of the whole row. It ends with a barrier.
    pub fn narrow(&mut self, plan: &Plan, number: usize, ranks: &mut Ranks) {
        let (slot, part) = (unit() / PARTS, unit() % PARTS);
        let mut owner = 0usize;
        if slot < self.slots {
            while !self.is_at(owner, self.keys[slot], self.positions[slot]) {
                owner += 1;
            }
            let mut sum = 0u32;
            for bucket in 0..PARTS {
                // Each part starts at another bank.
                sum += self.counts[1 + owner * UNITS + part * PARTS + (bucket + part) % PARTS].load();
            }
            self.table[unit()] = sum as usize;
        }
        sync_cube();

        if slot < self.slots && part == 0 {
            if number == 0 {
                let numbers = plan.length - self.counts[0].load() as usize;
                self.ranks[slot] =
                    ranks.rank(self.first_pick + slot, self.row, plan.rows, numbers, plan.length);
            }
            let mut rank = self.ranks[slot];
            let mut byte = 0usize;
            while byte < UNITS - PARTS && rank >= self.table[unit() + byte / PARTS] {
                rank -= self.table[unit() + byte / PARTS];
                byte += PARTS;
            }
            let histogram = 1 + owner * UNITS;
            while byte < UNITS - 1 && rank >= self.counts[histogram + byte].load() as usize {
                rank -= self.counts[histogram + byte].load() as usize;
                byte += 1;
            }
            self.ranks[slot] = rank;
            let pass = Progress::new(plan, number);
            if pass.on_key {
                self.keys[slot] |= K::cast_from(byte) << K::cast_from(pass.shift);
            } else {
                self.positions[slot] |= byte << pass.shift;
            }
        }
        sync_cube();
    }
}
