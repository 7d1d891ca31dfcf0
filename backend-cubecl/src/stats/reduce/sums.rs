//! Reductions that add: sum, mean, variance and logsumexp.
//!
//! For the last two a team sweeps its span twice: for a centre, and then for the terms about that centre. The
//! second launch does the same with the spans' [`Summary`]s, of which an element is the simplest case.

use cubecl::prelude::*;
use cubecl::server::Handle;
use ogive_core::{Array, Memory, Result, Typed, View};

use super::elementary::{exp, ln_1p};
use super::team::{Division, Member, Teams};
use super::total::{Board, Total, guard, is_finite, widen};
use crate::launch::{argument, launch};
use crate::stats::rows::{RowLayout, Rows};
use crate::stats::types::{A, E, O, Types, is_float};
use crate::stats::{BATCH, UNITS, optional, scratch};
use crate::{Buffer, Gpu};

/// What is added up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Terms {
    Plain,
    /// Deviations from the mean, and their squares.
    Deviations,
    /// Exponentials of deviations from the largest element.
    Exponentials,
}

/// What is done to a sum at the end.
#[derive(Clone, Copy)]
pub(super) struct Finish {
    pub divisor: usize,
    pub root: bool,
}

/// The accumulators in a stored [`Summary`].
pub(super) const FIELDS: usize = 3;

pub(super) fn reduce(
    gpu: &Gpu,
    terms: Terms,
    finish: Finish,
    x: &View<'_, Buffer>,
    rows: &RowLayout,
    output: &Array<Buffer>,
) -> Result<()> {
    let sums = Sums::new(gpu, terms, Types::summed(x.dtype(), output.dtype()), x.data(), rows)?;
    let output = Some(output.memory().data());
    sums.launch(false, finish, output)?;
    if sums.division.spans() > 1 {
        sums.launch(true, finish, output)?;
    }
    Ok(())
}

/// What the launches of one reduction share.
pub(super) struct Sums<'a> {
    gpu: &'a Gpu,
    terms: Terms,
    types: Types,
    x: &'a Handle,
    rows: &'a RowLayout,
    pub division: Division,
    /// Of shape `[rows, spans, FIELDS]`, if there are several spans.
    pub summaries: Handle,
}

impl<'a> Sums<'a> {
    pub fn new(gpu: &'a Gpu, terms: Terms, types: Types, x: &'a Handle, rows: &'a RowLayout) -> Result<Self> {
        let division = Division::new(rows);
        let summaries = scratch(gpu, types.accumulator, (division.partials() * FIELDS).max(1))?;
        Ok(Self { gpu, terms, types, x, rows, division, summaries })
    }

    /// Adds up elements or, when `merging`, summaries. The output is written if that leaves one for each row.
    pub fn launch(&self, merging: bool, finish: Finish, output: Option<&Handle>) -> Result<()> {
        let Self { gpu, terms, types, rows, division, .. } = *self;
        let teams = if merging { division.merging() } else { division };
        // Merging reads no element, so one kernel serves all layouts.
        let dense = RowLayout::dense(rows.count(), rows.length());
        let source = SourceLaunch::new(
            argument(self.x, types.element),
            if merging { dense.arg() } else { rows.arg() },
            argument(&self.summaries, types.accumulator),
            division.span,
            0,
            terms,
            merging,
        );
        let output = optional(gpu, output, types.output)?;
        let (divisor, root) = (finish.divisor, finish.root.into());
        launch!(gpu, add_up, teams.cubes(), UNITS as u32, types, teams.arg(), source, output, divisor, root);
        Ok(())
    }
}

/// What is known of `count` elements.
///
/// | Terms | `centre` | `first` | `second` |
/// |---|---|---|---|
/// | plain | their running sum | its rounding error | the two together |
/// | deviations | near their mean | the sum of deviations | that of their squares |
/// | exponentials | the largest | the sum of exponentials, less 1 | |
#[derive(CubeType)]
struct Summary {
    count: A,
    centre: A,
    first: A,
    second: A,
}

#[derive(CubeType, CubeLaunch)]
struct Source {
    x: Box<[E]>,
    rows: Rows,
    summaries: Box<[A]>,
    /// The elements behind each stored summary but a row's last.
    span: usize,
    zero: u32,
    #[cube(comptime)]
    terms: Terms,
    #[cube(comptime)]
    merging: bool,
}

#[cube]
impl Source {
    fn start(&self, teams: &Teams, row: usize) -> usize {
        if comptime![self.merging] { row * teams.length } else { self.rows.start(row) }
    }

    fn read(&self, start: usize, position: usize) -> Summary {
        if comptime![self.merging] {
            let at = (start + position) * FIELDS;
            Summary {
                count: A::cast_from(min(self.rows.length - position * self.span, self.span)),
                centre: self.summaries[at],
                first: self.summaries[at + 1],
                second: self.summaries[at + 2],
            }
        } else {
            let (none, centre) = (A::cast_from(0u32), widen(self.x[self.rows.at(start, position)]));
            Summary { count: A::cast_from(1u32), centre, first: none, second: none }
        }
    }

    /// A lane's share of the span, added about `centre`. When `centring`, it is the sweep that finds one.
    fn sweep(
        &self,
        member: &Member,
        start: usize,
        centre: A,
        first: &mut Total,
        second: &mut Total,
        #[comptime] centring: bool,
    ) {
        let batch = comptime![if self.merging { 1 } else { BATCH }];
        let mut position = member.begin + member.lane;
        while position < member.end {
            let mut parts = Sequence::<Summary>::new();
            #[unroll]
            for item in 0..batch {
                parts.push(self.read(start, min(position + item * member.lanes, member.end - 1)));
            }
            #[unroll]
            for item in 0..batch {
                if position + item * member.lanes < member.end {
                    if centring {
                        self.approach(&parts[item], centre, first);
                    } else {
                        self.add(&parts[item], centre, first, second);
                    }
                }
            }
            position += batch * member.lanes;
        }
    }

    fn approach(&self, part: &Summary, origin: A, first: &mut Total) {
        if comptime![self.terms == Terms::Exponentials] {
            // A NaN may be lost here, but its exponential is not.
            first.high = max(first.high, part.centre);
        } else {
            first.high += part.count * guard(part.centre - origin, self.zero);
        }
    }

    fn add(&self, part: &Summary, centre: A, first: &mut Total, second: &mut Total) {
        match comptime![self.terms] {
            Terms::Plain => {
                first.add(part.centre);
                if comptime![self.merging] {
                    first.low += part.first;
                }
            }
            Terms::Deviations => {
                let gap = guard(part.centre - centre, self.zero);
                let gaps = part.count * gap;
                first.add(gaps);
                if comptime![self.merging] {
                    first.add(part.first);
                    second.add(part.second + gap * (gaps + part.first + part.first));
                } else {
                    // An infinite element gives NaN, as in NumPy, where a square that overflows gives infinity.
                    second.add(select(is_finite(part.centre), gap * gap, gap - guard(gap, self.zero)));
                }
            }
            Terms::Exponentials => {
                let power = exp(part.centre - centre, self.zero);
                let scale = select(part.centre == centre, A::cast_from(1u32), power);
                first.add(scale);
                if comptime![self.merging] {
                    first.add(scale * part.first);
                }
            }
        }
    }

    /// The largest element, or the mean. That is taken about the first element, so that it is the nearest
    /// float however large it is beside the spread.
    fn centre(&self, member: &Member, start: usize, board: &mut Board) -> A {
        let origin = self.read(start, member.begin).centre;
        let mut first = Total::new(self.zero);
        let mut unused = Total::new(self.zero);
        if comptime![self.terms == Terms::Exponentials] {
            first.high = origin;
            self.sweep(member, start, origin, &mut first, &mut unused, true);
            board.combine(member, &mut first, true);
            first.high
        } else {
            self.sweep(member, start, origin, &mut first, &mut unused, true);
            board.combine(member, &mut first, false);
            let mean = guard(origin + first.value() / self.count(member), self.zero);
            select(is_finite(mean), mean, origin)
        }
    }

    /// The number of elements behind the team's span.
    fn count(&self, member: &Member) -> A {
        if comptime![self.merging] {
            A::cast_from(self.rows.length)
        } else {
            A::cast_from(member.end - member.begin)
        }
    }

    fn summarise(&self, teams: &Teams, member: &Member) -> Summary {
        let start = self.start(teams, member.row);
        let (none, count) = (A::cast_from(0u32), self.count(member));
        let mut board = Board::new();
        let centre =
            if comptime![self.terms == Terms::Plain] { none } else { self.centre(member, start, &mut board) };
        let mut first = Total::new(self.zero);
        let mut second = Total::new(self.zero);
        self.sweep(member, start, centre, &mut first, &mut second, false);
        board.combine(member, &mut first, false);
        match comptime![self.terms] {
            Terms::Plain => Summary { count, centre: first.high, first: first.low, second: first.value() },
            Terms::Deviations => {
                board.combine(member, &mut second, false);
                Summary { count, centre, first: first.value(), second: second.value() }
            }
            Terms::Exponentials => {
                first.add(none - A::cast_from(1u32));
                Summary { count, centre, first: first.value(), second: none }
            }
        }
    }

    fn result(&self, row: &Summary, divisor: usize, root: bool) -> A {
        match comptime![self.terms] {
            Terms::Plain => {
                if is_float::<A>() {
                    select(divisor == 1, row.second, row.second / A::cast_from(divisor))
                } else {
                    row.second
                }
            }
            Terms::Deviations => {
                let none = A::cast_from(0u32);
                let squares =
                    row.second - select(is_finite(row.second), row.first * (row.first / row.count), none);
                let variance = select(squares < none, none, squares) / A::cast_from(divisor);
                select(root, variance.sqrt(), variance)
            }
            Terms::Exponentials => row.centre + guard(ln_1p(row.first, self.zero), self.zero),
        }
    }
}

#[cube(launch, create_dummy_kernel)]
fn add_up(_types: Types, teams: &Teams, source: &mut Source, output: &mut [O], divisor: usize, root: u32) {
    if teams.cube_is_spare() {
        terminate!();
    }
    let member = teams.member();
    let summary = source.summarise(teams, &member);
    if member.leads() {
        if teams.spans == 1 {
            output[member.row] = O::cast_from(source.result(&summary, divisor, root != 0));
        } else {
            let at = (member.row * teams.spans + member.span) * FIELDS;
            source.summaries[at] = summary.centre;
            source.summaries[at + 1] = summary.first;
            source.summaries[at + 2] = summary.second;
        }
    }
}
