//! How rows are shared among cubes and units. It depends on the layout alone, so results are reproducible.

use crate::Gpu;
use crate::code::{Flag, Int, Team, UNIT_BITS, UNITS, VECTOR_BYTES, cube, for_range, when, words};
use crate::kernel::Arguments;
use crate::stats::rows::RowLayout;

/// The elements for each unit: enough to repay combining the units' results, and few enough for the error of
/// a compensated sum, and for Mesa's limit on loop iterations.
const LEAST_TERMS: usize = 32;
const MOST_TERMS: usize = 1024;
/// The interleaved rows that neighbouring units take: a cache line of f32.
const WIDEST: usize = 32;
/// The neighbouring elements that a lane takes together in a contiguous row: a vector of f32.
const PACK: usize = 4;
/// The single elements, or the packs, that a lane loads at once on hardware.
const BATCH: [usize; 2] = [8, 4];
/// Rows are cut into spans until each multiprocessor has this many cubes.
const CUBES: usize = 24;
/// The earlier spans that each lane of a running sum should add up at most.
const SCANNED_SPANS: usize = 64;

/// A cube takes one span from each of some rows, and has a team of `lanes` units for each.
#[derive(Clone, Copy)]
pub(super) struct Division {
    rows: usize,
    length: usize,
    lanes: usize,
    /// From one lane's unit to the next one's. The units in between work on other rows.
    lane_step: usize,
    pub span: usize,
    pace: Pace,
}

/// How a lane goes through its share of a span.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Pace {
    /// The neighbouring elements that it takes together.
    pack: usize,
    /// The packs that it loads before it uses any, to hide their latency.
    batch: usize,
}

impl Division {
    pub fn new(gpu: &Gpu, layout: &RowLayout, element_size: usize) -> Self {
        let pack = if layout.is_contiguous() { PACK.min(VECTOR_BYTES / element_size) } else { 1 };
        let batch = if gpu.unrolls() { BATCH[usize::from(pack > 1)] } else { PACK / pack };
        let whole = Self::whole(
            [layout.count(), layout.length()],
            layout.interleaved(),
            LEAST_TERMS,
            Pace { pack, batch },
        );
        let spans = (gpu.processors() * CUBES).div_ceil(whole.cubes());
        let terms = whole.length.div_ceil(whole.lanes).div_ceil(spans).clamp(LEAST_TERMS, MOST_TERMS);
        Self { span: terms.next_multiple_of(4 * PACK) * whole.lanes, ..whole }
    }

    /// The same with fewer spans, if a team could not quickly add up those of its row.
    pub fn for_scan(self) -> Self {
        let terms = self.length.div_ceil(self.lanes).div_ceil(SCANNED_SPANS * self.lanes).min(MOST_TERMS);
        Self { span: self.span.max(terms.next_multiple_of(4 * PACK) * self.lanes), ..self }
    }

    /// The division for the second launch, whose rows are the results of these spans.
    pub fn merging(self, gpu: &Gpu) -> Self {
        Self::whole(
            [self.rows, self.spans()],
            1,
            PACK,
            Pace { pack: 1, batch: if gpu.unrolls() { PACK } else { 1 } },
        )
    }

    fn whole([rows, length]: [usize; 2], interleaved: usize, terms: usize, pace: Pace) -> Self {
        let lane_step = interleaved.next_power_of_two().min(WIDEST);
        let lanes = length.div_ceil(terms).next_power_of_two().min(UNITS / lane_step);
        Self { rows, length, lanes, lane_step, span: length, pace }
    }

    pub fn spans(self) -> usize {
        self.length.div_ceil(self.span)
    }

    /// The results that the first launch leaves for the second.
    pub fn partials(self) -> usize {
        if self.spans() > 1 { self.rows * self.spans() } else { 0 }
    }

    fn row_groups(self) -> usize {
        self.rows.div_ceil(UNITS / self.lanes)
    }

    pub fn cubes(self) -> usize {
        self.row_groups() * self.spans()
    }

    /// Adds the words that [`Member::next`] takes.
    pub fn pass(self, arguments: &mut Arguments) -> Pace {
        let [low, high] = [self.lane_step, self.lane_step * self.lanes].map(|units| units.ilog2() as usize);
        arguments.words([self.rows, self.length, self.row_groups(), low, high, self.span, self.spans()]);
        self.pace
    }
}

/// One unit's share of the work.
pub(super) struct Member {
    pub team: Team,
    pace: Pace,
    /// A team past the last row repeats that row, and must store nothing.
    pub row: Int,
    pub has_row: Flag,
    /// The team's span, and how many a row has.
    pub span: Int,
    pub spans: Int,
    pub begin: Int,
    pub end: Int,
}

impl Member {
    /// Takes the kernel's next words.
    pub fn next(pace: Pace) -> Self {
        let [rows, length, groups, low, high, span_len, spans] = words();
        let (team, span) = (Team::new(low, high), cube() / groups);
        let row = ((cube() - span * groups) << (low + UNIT_BITS - high)) + team.place();
        let begin = span * span_len;
        let end = length.min(begin + span_len);
        Self { team, pace, row: row.min(rows - 1), has_row: row.lt(rows), span, spans, begin, end }
    }

    /// Whether this unit stores the team's result.
    pub fn leads(&self) -> Flag {
        self.has_row & self.team.lane().eq(0)
    }

    /// Calls `visit` on each of this lane's positions, in rising order, with what `load` gave for it.
    ///
    /// `load` gets a first position and a count, of which that position is a multiple.
    pub fn sweep<T>(&self, load: impl Fn(Int, usize) -> Vec<T>, visit: impl Fn(Int, T)) {
        let (Pace { pack, batch }, lane, lanes) = (self.pace, self.team.lane(), self.team.lanes());
        let visit = |first: Int, items: Vec<T>| {
            items.into_iter().enumerate().for_each(|(at, item)| visit(first + at, item))
        };
        let whole = self.end - (self.end & (pack - 1));
        for_range(self.begin + lane * pack, whole, lanes * (pack * batch), |start| {
            let firsts = (0..batch).map(|item| start + lanes * (pack * item));
            let loaded: Vec<_> = firsts.map(|first| (first, load(first.min(whole - pack), pack))).collect();
            for (index, (first, items)) in loaded.into_iter().enumerate() {
                if index == 0 { visit(first, items) } else { when(first.lt(whole), || visit(first, items)) }
            }
        });
        if pack > 1 {
            for_range(whole + lane, self.end, lanes, |position| visit(position, load(position, 1)));
        }
    }
}
