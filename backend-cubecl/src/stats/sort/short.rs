//! Rows that fit a tile, sorted in one launch.

use ogive_core::{DType, Result};

use super::tile::Tile;
use crate::Gpu;
use crate::code::{Int, UNITS, Variable, cube, for_range, when, word, words};
use crate::kernel::{Access, Arguments, Kernel};
use crate::stats::global_unit;
use crate::stats::order::{Keying, Order, digit};
use crate::stats::records::{Fields, RecordBuffers, Records};

/// Up to this length, comparing all pairs takes fewer instructions than the rounds of a tile.
const TINY: usize = 32;

/// A place over a length is its product by a rounded reciprocal with this many bits of fraction. That is exact in a tile.
const FRACTION: usize = 25;

pub(super) fn sort(gpu: &Gpu, keying: Keying, from: &RecordBuffers, to: &RecordBuffers) -> Result<()> {
    let (count, length, mut arguments) = (from.rows.count(), from.rows.length(), Arguments::default());
    let key = keying.pass(&mut arguments);
    let fields = [from.pass(&mut arguments, Access::Read), to.pass(&mut arguments, Access::Write)];
    if length <= TINY {
        arguments.words([(from.rows.interleaved() > 1).into()]);
        return gpu.run(SortByCounting { key, fields }, (count * length).div_ceil(UNITS), arguments);
    }
    let tile = Tile::new(gpu, key);
    let rows = (tile.capacity() / length).min(count);
    let row_bits = rows.next_power_of_two().ilog2() as usize;
    arguments.words([
        rows,
        row_bits,
        (1_usize << FRACTION).div_ceil(length),
        keying.bits().start,
        keying.bits().len(),
    ]);
    gpu.run(SortInTile { key, fields, tile }, count.div_ceil(rows), arguments)
}

/// Each unit counts the elements that come before its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct SortByCounting {
    key: DType,
    fields: [Fields; 2],
}

impl Kernel for SortByCounting {
    fn name(&self) -> String {
        "sort_by_counting".into()
    }

    fn record(&self) {
        let (order, [from, to], is_interleaved) =
            (Order::next(self.key), self.fields.map(Records::next), word().eq(1));
        when(global_unit().lt(from.rows.count * from.rows.length), || {
            let (row, position) = from.rows.visit(global_unit(), is_interleaved);
            let start = from.rows.start(row);
            let (value, rank) = (from.value(start, position), Variable::new(Int::index(0)));
            let key = order.key(value);
            for_range(0, from.rows.length, 1, |other| {
                let rival = order.key(from.value(start, other));
                rank.update(|rank| rank + (rival.lt(key) | rival.eq(key) & other.lt(position)).select(1, 0));
            });
            when(rank.get().lt(to.rows.length), || {
                to.store(to.rows.start(row), rank.get(), value, || from.origin(start, position));
            });
        });
    }
}

/// Sorts several rows as one, by key and then by row. An element's tag is the place that it began in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct SortInTile {
    key: DType,
    fields: [Fields; 2],
    tile: Tile,
}

impl Kernel for SortInTile {
    fn name(&self) -> String {
        "sort_in_tile".into()
    }

    fn record(&self) {
        let (order, [from, to]) = (Order::next(self.key), self.fields.map(Records::next));
        let [rows, row_bits, reciprocal, low_bit, key_bits] = words();
        let (first_row, length, bits) = (cube() * rows, from.rows.length, Tile::digit_bits());
        let filled = rows.min(from.rows.count - first_row) * length;
        let row_of = |place: Int| (place * reciprocal) >> FRACTION;
        let places = self.tile.places();
        let load = |&place: &Int| {
            let place = place.min(filled - 1);
            from.value(from.rows.start(first_row + row_of(place)), place - row_of(place) * length)
        };

        let [key_rounds, row_rounds] = [key_bits, row_bits].map(|all| (all + (bits - 1)) / bits);
        let records = [places.iter().map(load).collect(), places.clone()];
        let [values, tags] =
            self.tile.sort(records, key_rounds + row_rounds, bits, |round, item, [values, tags]| {
                let of_key = digit(order.key(values[item]), low_bit + round.min(key_rounds - 1) * bits, bits);
                let of_row = digit(row_of(tags[item]), (round.max(key_rounds) - key_rounds) * bits, bits);
                // Empty places begin last and have the largest digit, so they stay last.
                places[item].lt(filled).select(round.lt(key_rounds).select(of_key, of_row), (1 << bits) - 1)
            });
        for ((place, value), tag) in places.into_iter().zip(values).zip(tags) {
            let (row, first) = (first_row + row_of(place), row_of(place) * length);
            when(place.lt(filled) & (place - first).lt(to.rows.length), || {
                to.store(to.rows.start(row), place - first, value, || {
                    from.origin(from.rows.start(row), tag - first)
                });
            });
        }
    }
}
