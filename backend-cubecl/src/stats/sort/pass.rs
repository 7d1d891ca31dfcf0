//! One stable radix pass over long rows, by reduce-then-scan.
//!
//! A row is cut into tiles, and those are grouped into spans. One launch counts the digits of each span, and notes the
//! counts so far after each tile. The next adds up the spans. In the last, a cube sorts one tile, so that each digit
//! leaves as one run.

use cubecl::server::Handle;
use ogive_core::{DType, Result};

use super::tile::Tile;
use crate::Gpu;
use crate::code::{
    Int, Slice, Team, UNIT_BITS, UNITS, Variable, barrier, cube, for_range, unit, when, word, words,
};
use crate::kernel::{Access, Arguments, Kernel};
use crate::stats::order::{Keying, Order, digit};
use crate::stats::records::{Fields, RecordBuffers, Records};
use crate::stats::rows::RowLayout;
use crate::stats::scratch;

/// The spans for each multiprocessor, and the most tiles in one.
const SPANS: usize = 8;
const MOST_TILES: usize = 64;
/// The spans whose counts a unit should add by itself, as far as the cube has units to share them.
const SPANS_PER_UNIT: usize = 4;

/// What a pass sorts by.
#[derive(Clone, Copy)]
pub(super) enum RadixDigit<'a> {
    /// The byte of the key that starts at this bit.
    At(usize),
    /// Whether an element comes before its row's pivot, ties with it, or comes after.
    Around(&'a Handle),
}

/// What the passes over some rows share.
pub(super) struct Passes<'a> {
    gpu: &'a Gpu,
    keying: Keying,
    tile: Tile,
    rows: usize,
    /// Those of a row, and of a span, which is a power of 2.
    tiles: usize,
    span: usize,
    /// Of shape `[rows, tiles, 256]`: a unit has a digit.
    counts: Handle,
}

impl<'a> Passes<'a> {
    pub fn new(gpu: &'a Gpu, keying: Keying, layout: &RowLayout) -> Result<Self> {
        let (tile, rows) = (Tile::new(gpu, keying.key()), layout.count());
        let tiles = layout.length().div_ceil(tile.capacity());
        let span = (tiles * rows).div_ceil(SPANS * gpu.processors()).next_power_of_two().min(MOST_TILES);
        Ok(Self {
            gpu,
            keying,
            tile,
            rows,
            tiles,
            span,
            counts: scratch(gpu, DType::U32, rows * tiles * UNITS)?,
        })
    }

    /// One stable pass. What would land past the end of a row of `to` is dropped.
    pub fn run(&self, digits: RadixDigit<'_>, from: &RecordBuffers, to: &RecordBuffers) -> Result<()> {
        let Self { gpu, keying, tile, rows, tiles, span, .. } = *self;
        let with_counts = |access| {
            let mut arguments = Arguments::default();
            arguments.buffer(&self.counts, DType::U32, rows * tiles * UNITS - 1, access);
            arguments.words([tiles, span.ilog2() as usize]);
            arguments
        };
        let with_source = |access| {
            let mut arguments = with_counts(access);
            let (key, from) = (keying.pass(&mut arguments), from.pass(&mut arguments, Access::Read));
            match digits {
                RadixDigit::At(shift) => arguments.words([shift]),
                RadixDigit::Around(pivots) => {
                    arguments.buffer(pivots, keying.element, rows - 1, Access::Read)
                }
            }
            (Source { key, from, tile, pivoting: matches!(digits, RadixDigit::Around(_)) }, arguments)
        };
        let ((source, arguments), spans) = (with_source(Access::Write), tiles.div_ceil(span));
        gpu.run(CountDigits(source), rows * spans, arguments)?;
        if spans > 1 {
            let lanes = spans.div_ceil(SPANS_PER_UNIT).next_power_of_two().min(UNITS / 2);
            let mut arguments = with_counts(Access::Write);
            arguments.words([spans, spans.div_ceil(lanes), lanes.ilog2() as usize]);
            gpu.run(AddSpans, rows * lanes, arguments)?;
        }
        let (source, mut arguments) = with_source(Access::Read);
        let to = to.pass(&mut arguments, Access::Write);
        gpu.run(Distribute { source, to }, rows * tiles, arguments)
    }
}

/// The counts of each digit after each tile: within its span, or for the last tile of a span, within its row.
struct Counts {
    array: Slice,
    tiles: Int,
    span_bits: Int,
}

impl Counts {
    fn next() -> Self {
        Self { array: Slice::next(), tiles: word(), span_bits: word() }
    }

    fn at(&self, row: Int, tile: Int, digit: Int) -> Int {
        (row * self.tiles + tile) * UNITS + digit
    }

    /// The tile after the last one of a span.
    fn end_of(&self, span: Int) -> Int {
        ((span + 1) << self.span_bits).min(self.tiles)
    }

    /// The elements with this unit's digit in a row's first so many `tiles`.
    fn among_first(&self, row: Int, tiles: Int) -> Int {
        let upto =
            |tiles: Int| tiles.eq(0).select(0, self.array.get(self.at(row, tiles.max(1) - 1, unit())).bits());
        let whole = tiles.eq(self.tiles).select(tiles, tiles >> self.span_bits << self.span_bits);
        upto(whole) + whole.eq(tiles).select(0, upto(tiles))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Source {
    key: DType,
    from: Fields,
    tile: Tile,
    pivoting: bool,
}

/// One row of a [`Source`] on the device.
struct Row {
    counts: Counts,
    order: Order,
    from: Records,
    index: Int,
    start: Int,
    /// The cube's span or tile. Cubes that run together take neighbouring rows, which share cache lines if they are interleaved.
    piece: Int,
    pivoting: bool,
    /// The pivot's key, or the shift of the byte.
    by: Int,
}

impl Row {
    fn next(source: Source) -> Self {
        let (counts, order, from) = (Counts::next(), Order::next(source.key), Records::next(source.from));
        let (index, piece, pivoting) = (cube() % from.rows.count, cube() / from.rows.count, source.pivoting);
        let by = if pivoting { order.key(Slice::next().get(index).bits()) } else { word() };
        Self { start: from.rows.start(index), counts, order, from, index, piece, pivoting, by }
    }

    fn digit(&self, value: Int) -> Int {
        let key = self.order.key(value);
        if self.pivoting {
            key.lt(self.by).select(0, key.eq(self.by).select(1, 2))
        } else {
            digit(key, self.by, UNIT_BITS)
        }
    }

    /// The position, or the last one if it lies past the end.
    fn clamped(&self, position: Int) -> Int {
        position.min(self.from.rows.length - 1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct CountDigits(Source);

impl Kernel for CountDigits {
    fn name(&self) -> String {
        "sort_count".into()
    }

    fn record(&self) {
        // What lies past the end goes to a spare counter.
        let (row, tile, histogram) = (Row::next(self.0), self.0.tile, Slice::shared(DType::U32, UNITS + 1));
        histogram.store(unit(), Int::index(0));
        for_range(row.piece << row.counts.span_bits, row.counts.end_of(row.piece), 1, |index| {
            let positions = (0..tile.items).map(|item| index * tile.capacity() + unit() + item * UNITS);
            let loaded: Vec<_> =
                positions.map(|at| (at, row.from.value(row.start, row.clamped(at)))).collect();
            barrier();
            for (position, value) in loaded {
                histogram
                    .add_atomically(position.lt(row.from.rows.length).select(row.digit(value), UNITS), 1);
            }
            barrier();
            row.counts.array.store(row.counts.at(row.index, index, unit()), histogram.get(unit()));
        });
    }
}

/// Adds to the counts of each span those of the row's earlier spans. A team has a digit, and a lane some spans.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct AddSpans;

impl Kernel for AddSpans {
    fn name(&self) -> String {
        "sort_add_spans".into()
    }

    fn record(&self) {
        let (counts, [spans, share, lane_bits]) = (Counts::next(), words());
        let digit_bits = Int::index(UNIT_BITS) - lane_bits;
        let team = Team::new(digit_bits, UNIT_BITS);
        let (row, digit) =
            (cube() >> lane_bits, ((cube() & (team.lanes() - 1)) << digit_bits) + team.place());
        let (begin, total) = (team.lane() * share, Variable::new(Int::index(0)));
        let add_up = |stores: bool| {
            for_range(begin, spans.min(begin + share), SPANS_PER_UNIT, |first| {
                let load = |span: Int| {
                    let at = counts.at(row, counts.end_of(span.min(spans - 1)) - 1, digit);
                    (span.lt(spans.min(begin + share)), at, counts.array.get(at).bits())
                };
                for (is_own, at, count) in Vec::from_iter((0..SPANS_PER_UNIT).map(|item| load(first + item)))
                {
                    total.update(|total| total + is_own.select(count, 0));
                    if stores {
                        when(is_own, || counts.array.store(at, total.get()));
                    }
                }
            });
        };
        add_up(false);
        total.update(|total| team.scan(total, Int::index(0), |a, b| a + b)[0]);
        add_up(true);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Distribute {
    source: Source,
    to: Fields,
}

impl Kernel for Distribute {
    fn name(&self) -> String {
        "sort_distribute".into()
    }

    fn record(&self) {
        let (row, tile) = (Row::next(self.source), self.source.tile);
        let (to, first, places) = (Records::next(self.to), row.piece * tile.capacity(), tile.places());
        let filled = row.from.rows.length - first;
        let load = || {
            let positions = || places.iter().map(|&place| row.clamped(first + place));
            let origins =
                positions().filter(|_| self.to.has_positions()).map(|at| row.from.origin(row.start, at));
            [positions().map(|at| row.from.value(row.start, at)).collect(), origins.collect()]
        };
        // The loads are under way while the counts are added up, unless the tile may be skipped.
        let early = (!row.pivoting).then(load);

        let [before, after, all] = [row.piece, row.piece + 1, row.counts.tiles]
            .map(|tiles| row.counts.among_first(row.index, tiles));
        let zeros = (Int::index(0), Int::index(0));
        let [(in_row, in_tile), _] =
            Team::all().scan((all, after - before), zeros, |a, b| (a.0 + b.0, a.1 + b.1));
        // From the place of each digit's elements in the sorted tile to their position in the row.
        let offsets = Slice::shared(DType::U32, UNITS);
        offsets.store(unit(), in_row + before - in_tile);
        let distribute = |records| {
            let total_bits = if row.pivoting { 2 } else { UNIT_BITS };
            let bits = Tile::digit_bits().min(total_bits);
            let [values, origins] =
                tile.sort(records, total_bits.div_ceil(bits), bits, |round, item, [values, _]| {
                    // Empty places begin last and have the largest digit, so they stay last.
                    digit(
                        places[item].lt(filled).select(row.digit(values[item]), UNITS - 1),
                        round * bits,
                        bits,
                    )
                });
            let target = to.rows.start(row.index);
            for (item, (&place, value)) in places.iter().zip(values).enumerate() {
                let position = offsets.get(row.digit(value)).bits() + place;
                when(place.lt(filled) & position.lt(to.rows.length), || {
                    to.store(target, position, value, || origins[item])
                });
            }
        };
        match early {
            Some(records) => distribute(records),
            // In a top-k, most tiles have nothing that is kept.
            None => {
                let is_kept = before.lt(after) & (in_row + before).lt(to.rows.length);
                when(Team::all().reduce(is_kept.select(1, 0), Int::max).eq(1), || distribute(load()));
            }
        }
    }
}
