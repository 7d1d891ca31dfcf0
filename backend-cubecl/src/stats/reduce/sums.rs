//! Reductions that add: sum, mean, variance and logsumexp.
//!
//! For the last two a team sweeps its span twice: for a centre, and then for the terms about that centre. The
//! second launch does the same with the spans' [`Summary`]s, of which an element is the simplest case.
//!
//! Sums and squares are kept in range by counting in a [unit](super::bits) other than 1. A team whose first sweep
//! left the range repeats it in that unit.

use cubecl::prelude::*;
use cubecl::server::Handle;
use ogive_core::{Array, Memory, Result, Typed, View};

use super::bits::{bias, convert, exponent, guard, larger, nan, saturated, team_max};
use super::elementary::{exp, ln_1p};
use super::team::{Division, Member, Teams};
use super::total::{SharedTotals, Total, is_finite, widen};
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
pub(super) const FIELDS: usize = 4;
/// A sum that nears the largest number is counted in units of two to this power, which no length can outgrow.
const WIDE_UNIT: u32 = 40;
/// The exponents below the largest that a lane's sum leaves free, for the sum over all lanes.
const LANE_ROOM: u32 = UNITS.ilog2() + 1;
/// Deviations of elements within two to plus or minus this power can be added up in the unit 1.
const MODERATE: u32 = 64;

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
/// | Terms | `centre` | `first` | `second` | `unit` |
/// |---|---|---|---|---|
/// | plain | their running sum | its rounding error | the two together | 1, or the wide one |
/// | deviations | near their mean | the sum of deviations | that of their squares | the largest element's exponent |
/// | exponentials | the largest | the sum of exponentials, less 1 | | 1 |
#[derive(CubeType)]
struct Summary {
    count: A,
    centre: A,
    first: A,
    second: A,
    /// The one that it was made in.
    unit: u32,
}

/// What a lane's pass over its share of a span does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Sweep {
    /// Whether it looks for a centre, or else adds the terms about one.
    centring: bool,
    /// Whether its unit may be other than 1.
    scaled: bool,
}

const CENTRING: Sweep = Sweep { centring: true, scaled: false };
const SCALED_CENTRING: Sweep = Sweep { centring: true, scaled: true };
const ADDING: Sweep = Sweep { centring: false, scaled: false };
const SCALED_ADDING: Sweep = Sweep { centring: false, scaled: true };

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

    /// An element or a stored summary, with its numbers in `unit`. Unless `scaled`, that is 1.
    fn read(&self, start: usize, position: usize, unit: u32, #[comptime] scaled: bool) -> Summary {
        if comptime![self.merging] {
            let at = (start + position) * FIELDS;
            let own = u32::cast_from(self.summaries[at + 3]);
            Summary {
                count: A::cast_from(min(self.rows.length - position * self.span, self.span)),
                centre: convert(self.summaries[at], own, unit),
                first: convert(self.summaries[at + 1], own, unit),
                second: convert(convert(self.summaries[at + 2], own, unit), own, unit),
                unit: own,
            }
        } else {
            let (none, element) = (A::cast_from(0u32), widen(self.x[self.rows.at(start, position)]));
            let centre = if scaled { convert(element, bias(), unit) } else { element };
            Summary { count: A::cast_from(1u32), centre, first: none, second: none, unit: exponent(element) }
        }
    }

    /// A lane's share of the span, added about `centre`. It returns the largest unit among the parts.
    #[allow(clippy::too_many_arguments)]
    fn sweep(
        &self,
        member: &Member,
        start: usize,
        centre: A,
        unit: u32,
        first: &mut Total,
        second: &mut Total,
        #[comptime] sweep: Sweep,
    ) -> u32 {
        let batch = comptime![if self.merging { 1 } else { BATCH }];
        let mut position = member.begin + member.lane;
        let mut largest = 0u32;
        while position < member.end {
            let mut parts = Sequence::<Summary>::new();
            #[unroll]
            for item in 0..batch {
                let at = min(position + item * member.lanes, member.end - 1);
                parts.push(self.read(start, at, unit, comptime![sweep.scaled]));
            }
            #[unroll]
            for item in 0..batch {
                if position + item * member.lanes < member.end {
                    if comptime![sweep.centring] {
                        let part = &parts[item];
                        self.approach(part, centre, first);
                        largest = max(largest, part.unit);
                    } else {
                        self.add(&parts[item], centre, first, second);
                    }
                }
            }
            position += batch * member.lanes;
        }
        largest
    }

    fn approach(&self, part: &Summary, origin: A, first: &mut Total) {
        if comptime![self.terms == Terms::Exponentials] {
            first.high = larger(first.high, part.centre);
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
                    second.add(gap * gap);
                }
            }
            Terms::Exponentials => {
                // Past a finite centre the gap can only be -inf, and any other centre is the result by itself.
                let gap = guard(part.centre - centre, self.zero);
                let scale = select(is_finite(gap), exp(gap, self.zero), A::cast_from(0u32));
                first.add(scale);
                if comptime![self.merging] {
                    first.add(scale * part.first);
                }
            }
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
        let mut totals = SharedTotals::new();
        match comptime![self.terms] {
            Terms::Plain => self.plain(member, start, &mut totals),
            Terms::Deviations => self.deviations(member, start, &mut totals),
            Terms::Exponentials => self.exponentials(member, start, &mut totals),
        }
    }

    #[allow(clippy::collapsible_if, reason = "the outer test is made when the kernel is compiled")]
    fn plain(&self, member: &Member, start: usize, totals: &mut SharedTotals) -> Summary {
        let none = A::cast_from(0u32);
        let mut unit = bias();
        let mut sum = Total::new(self.zero);
        let mut unused = Total::new(self.zero);
        self.sweep(member, start, none, unit, &mut sum, &mut unused, ADDING);
        if is_float::<A>() {
            if team_max(member, max(exponent(sum.high), exponent(sum.low))) > 2 * bias() - LANE_ROOM {
                unit += WIDE_UNIT;
                sum.high = none;
                sum.low = none;
                self.sweep(member, start, none, unit, &mut sum, &mut unused, SCALED_ADDING);
            }
        }
        totals.combine(member, &mut sum, false);
        Summary { count: self.count(member), centre: sum.high, first: sum.low, second: sum.value(), unit }
    }

    /// The mean is taken about the first element, so that it is the nearest float however large it is beside the spread.
    fn deviations(&self, member: &Member, start: usize, totals: &mut SharedTotals) -> Summary {
        let mut gaps = Total::new(self.zero);
        let mut first = Total::new(self.zero);
        let mut second = Total::new(self.zero);
        let unscaled = self.read(start, member.begin, bias(), false).centre;
        let unit =
            team_max(member, self.sweep(member, start, unscaled, bias(), &mut gaps, &mut second, CENTRING));
        let origin = guard(self.read(start, member.begin, unit, true).centre, self.zero);
        // Zeros and subnormal elements add up exactly.
        let is_exact = unit == 0 && comptime![!self.merging];
        if !is_exact && (unit + MODERATE < bias() || unit > bias() + MODERATE) {
            gaps.high = A::cast_from(0u32);
            self.sweep(member, start, origin, unit, &mut gaps, &mut second, SCALED_CENTRING);
        } else {
            gaps.high = convert(gaps.high, bias(), unit);
        }
        totals.combine(member, &mut gaps, false);

        let count = self.count(member);
        let centre = guard(origin + gaps.value() / count, self.zero);
        self.sweep(member, start, centre, unit, &mut first, &mut second, SCALED_ADDING);
        totals.combine(member, &mut first, false);
        totals.combine(member, &mut second, false);
        Summary { count, centre, first: first.value(), second: second.value(), unit }
    }

    fn exponentials(&self, member: &Member, start: usize, totals: &mut SharedTotals) -> Summary {
        let (none, unit) = (A::cast_from(0u32), bias());
        let mut largest = Total::new(self.zero);
        let mut sum = Total::new(self.zero);
        let mut unused = Total::new(self.zero);
        largest.high = self.read(start, member.begin, unit, false).centre;
        self.sweep(member, start, none, unit, &mut largest, &mut unused, CENTRING);
        totals.combine(member, &mut largest, true);
        self.sweep(member, start, largest.high, unit, &mut sum, &mut unused, ADDING);
        totals.combine(member, &mut sum, false);
        sum.add(none - A::cast_from(1u32));
        Summary { count: self.count(member), centre: largest.high, first: sum.value(), second: none, unit }
    }

    fn result(&self, row: &Summary, divisor: usize, root: bool) -> A {
        match comptime![self.terms] {
            Terms::Plain => {
                if is_float::<A>() {
                    let is_sum = divisor == 1;
                    let scaled =
                        guard(select(is_sum, row.second, row.second / A::cast_from(divisor)), self.zero);
                    let value = convert(scaled, row.unit, bias());
                    // Only the error of a division can take a mean past the largest number.
                    select(
                        is_sum || is_finite(value) || !is_finite(scaled),
                        value,
                        saturated(value, self.zero),
                    )
                } else {
                    row.second
                }
            }
            Terms::Deviations => {
                let squares = max(row.second - row.first * (row.first / row.count), A::cast_from(0u32));
                let variance = guard(squares / A::cast_from(divisor), self.zero);
                let scaled = select(root, variance.sqrt(), convert(variance, row.unit, bias()));
                // An infinite element gives NaN, as in NumPy.
                select(
                    row.unit > 2 * bias(),
                    nan(self.zero),
                    convert(guard(scaled, self.zero), row.unit, bias()),
                )
            }
            Terms::Exponentials => {
                let value = row.centre + guard(ln_1p(row.first, self.zero), self.zero);
                select(is_finite(row.centre), value, row.centre)
            }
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
            source.summaries[at + 3] = A::cast_from(summary.unit);
        }
    }
}
