//! A stable sort of one tile in shared memory, four bits at a time.
//!
//! Only *tags* move: words with up to 16 bits of key above the place that the element had in the tile. Each
//! unit counts the digits of its own run of tags in registers, and one scan over the cube ranks them all. So
//! the cost does not depend on the data, and no atomics or subgroups are needed.

use cubecl::prelude::*;

use crate::stats::types::Types;
use crate::stats::{UNITS, unit};

/// Where a tag's key starts.
pub(super) const KEY_SHIFT: usize = 16;
/// Where a tag holds, for a while, its rank among the unit's tags with the same digit.
const RANK_SHIFT: usize = 12;
pub(super) const PLACE_MASK: usize = (1 << RANK_SHIFT) - 1;

/// A unit's 16 counts, two to a word.
const COUNTERS: usize = 8;
/// The scan over the cube works in this many groups of as many units.
const GROUP: usize = 16;

/// The tags of one unit. An odd number avoids bank conflicts; fewer than 16 can be counted in four bits; and
/// with more than [`COUNTERS`], the counts can borrow the tags' memory.
pub(super) fn items(types: Types) -> usize {
    if types.element.size() == 8 { 9 } else { 13 }
}

/// The number of elements in a tile.
pub(super) fn capacity(types: Types) -> usize {
    items(types) * UNITS
}

#[derive(CubeType)]
pub(super) struct Tile {
    pub tags: Shared<[usize]>,
    sums: Shared<[usize]>,
    #[cube(comptime)]
    items: usize,
}

#[cube]
impl Tile {
    pub fn new(#[comptime] items: usize) -> Self {
        Tile {
            tags: Shared::new_slice(comptime![items * UNITS]),
            sums: Shared::new_slice(comptime![(GROUP + 1) * (GROUP + 1)]),
            items,
        }
    }

    /// The sum of `value` over earlier units, and over all. There must be a barrier between two calls.
    pub fn scan(&mut self, value: usize) -> (usize, usize) {
        // Each group has a line of the table, which ends in its total. The last line scans those totals.
        let line = comptime![GROUP + 1];
        let last = comptime![GROUP * (GROUP + 1)];
        let group = unit() / GROUP;
        self.sums[unit() + group] = value;
        sync_cube();
        if unit() < GROUP {
            let total = scan_line(&mut self.sums, unit() * line);
            self.sums[last + unit()] = total;
        }
        sync_cube();
        if unit() == 0 {
            let total = scan_line(&mut self.sums, last);
            self.sums[last + GROUP] = total;
        }
        sync_cube();
        (self.sums[last + group] + self.sums[unit() + group], self.sums[last + GROUP])
    }

    /// Sorts the tags by the lowest `bits` of their keys, with a barrier before and after.
    pub fn sort(&mut self, bits: usize) {
        sync_cube();
        for round in 0..bits.div_ceil(4) {
            self.sort_by_digit(KEY_SHIFT + 4 * round);
        }
    }

    fn sort_by_digit(&mut self, shift: usize) {
        let items = comptime![self.items];
        let mut held = Array::<usize>::new(items);
        // The counts of the digits 0 to 7 and 8 to 15, in four bits each.
        let mut low = 0usize;
        let mut high = 0usize;
        #[unroll]
        for item in 0..items {
            let tag = self.tags[unit() * items + item];
            let upper = ((tag >> shift) & 8) != 0;
            let field = ((tag >> shift) & 7) * 4;
            held[item] = tag | (((select(upper, high, low) >> field) & 15) << RANK_SHIFT);
            low += usize::cast_from(!upper) << field;
            high += usize::cast_from(upper) << field;
        }
        sync_cube();

        // The counts are in order of digit and then unit, with a gap after every eighth word.
        let column = unit() + unit() / COUNTERS;
        let stride = comptime![UNITS + UNITS / COUNTERS];
        #[unroll]
        for digit in 0..COUNTERS {
            self.tags[digit * stride + column] =
                ((low >> (4 * digit)) & 15) | (((high >> (4 * digit)) & 15) << 16);
        }
        sync_cube();
        self.scan_counts();

        let mut targets = Array::<usize>::new(items);
        #[unroll]
        for item in 0..items {
            let digit = held[item] >> shift;
            let before = (self.tags[(digit & 7) * stride + column] >> ((digit & 8) * 2)) & 0xffff;
            targets[item] = before + ((held[item] >> RANK_SHIFT) & 15);
        }
        sync_cube();
        #[unroll]
        for item in 0..items {
            self.tags[targets[item]] = held[item] & comptime![0xffff_0000 | PLACE_MASK];
        }
        sync_cube();
    }

    fn scan_counts(&mut self) {
        let first = unit() * comptime![COUNTERS + 1];
        let mut before = Array::<usize>::new(COUNTERS);
        let mut sum = 0usize;
        #[unroll]
        for word in 0..COUNTERS {
            before[word] = sum;
            sum += self.tags[first + word];
        }
        let (earlier, total) = self.scan(sum);
        // The upper digits come after all the lower ones.
        let base = earlier + (total << 16);
        #[unroll]
        for word in 0..COUNTERS {
            self.tags[first + word] = base + before[word];
        }
        sync_cube();
    }
}

/// Replaces a line of values by the sums of those before them, and gives their total.
#[cube]
fn scan_line(sums: &mut Shared<[usize]>, first: usize) -> usize {
    let mut total = 0usize;
    for index in 0..GROUP {
        let value = sums[first + index];
        sums[first + index] = total;
        total += value;
    }
    total
}
