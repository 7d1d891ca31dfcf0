//! Running sums, by reduce-then-scan: the spans are summed, and each then starts from those before it.

use cubecl::prelude::*;
use ogive_core::{Array, Layout, Memory, Result, Typed, View};

use super::bits::{bias, convert};
use super::sums::{FIELDS, Finish, Sums, Terms};
use super::team::{Member, Teams};
use super::total::{SharedTotals, Total, widen};
use crate::launch::{argument, launch};
use crate::stats::rows::{RowLayout, Rows};
use crate::stats::types::{A, E, O, Types};
use crate::stats::{UNITS, unit};
use crate::{Buffer, Gpu};

/// The neighbouring elements that a lane takes at each step: a sector of f32.
const RUN: usize = 8;

pub(crate) fn cumsum(
    gpu: &Gpu,
    x: &View<'_, Buffer>,
    axis: usize,
    reverse: bool,
    output: &Array<Buffer>,
) -> Result<()> {
    let types = Types::summed(x.dtype(), output.dtype());
    let rows =
        |layout| RowLayout::new(layout, &[axis]).map(|rows| if reverse { rows.reversed() } else { rows });
    let dense = Layout::contiguous(output.shape());
    let (from, to) = (rows(x.layout())?, rows(&dense)?);
    let sums = Sums::new(gpu, Terms::Plain, types, x.data(), &from)?;
    if sums.division.spans() > 1 {
        sums.launch(false, Finish { divisor: 1, root: false }, None)?;
    }
    launch!(
        gpu,
        scan_span,
        sums.division.cubes(),
        UNITS as u32,
        types,
        sums.division.arg(),
        argument(x.data(), types.element),
        from.arg(),
        argument(&sums.summaries, types.accumulator),
        argument(output.memory().data(), types.output),
        to.arg(),
        0,
    );
    Ok(())
}

#[cube(launch, create_dummy_kernel)]
fn scan_span(
    _types: Types,
    teams: &Teams,
    x: &[E],
    from: &Rows,
    summaries: &[A],
    output: &mut [O],
    to: &Rows,
    zero: u32,
) {
    if teams.cube_is_spare() {
        terminate!();
    }
    let member = teams.member();
    let (start, target) = (from.start(member.row), to.start(member.row));
    let mut totals = SharedTotals::new();
    let mut carried = Total::new(zero);
    for span in range_stepped(member.lane, member.span, member.lanes) {
        let at = (member.row * teams.spans + span) * FIELDS;
        let own = u32::cast_from(summaries[at + 3]);
        carried.add_parts(convert(summaries[at], own, bias()), convert(summaries[at + 1], own, bias()));
    }
    totals.combine(&member, &mut carried, false);

    for step in range_stepped(member.begin, member.end, member.lanes * RUN) {
        let begin = step + member.lane * RUN;
        let end = min(begin + RUN, member.end);
        let mut own = Total::new(zero);
        for position in begin..end {
            own.add(widen(x[from.at(start, position)]));
        }
        post_running_totals(&mut totals, &member, &mut own);

        let mut running = Total::new(zero);
        running.add_parts(carried.high, carried.low);
        if member.lane > 0 {
            let before = unit() - member.lane_step;
            running.add_parts(totals.highs[before], totals.lows[before]);
        }
        let last = member.unit_of(member.lanes - 1);
        carried.add_parts(totals.highs[last], totals.lows[last]);
        if member.has_row {
            for position in begin..end {
                running.add(widen(x[from.at(start, position)]));
                output[to.at(target, position)] = O::cast_from(running.value());
            }
        }
    }
}

/// Posts for each lane the sum of `total` over it and the lanes before.
#[cube]
fn post_running_totals(totals: &mut SharedTotals, member: &Member, total: &mut Total) {
    totals.post(&*total);
    let mut distance = 1usize;
    while distance < member.lanes {
        if member.lane >= distance {
            let other = unit() - distance * member.lane_step;
            total.add_parts(totals.highs[other], totals.lows[other]);
        }
        totals.post(&*total);
        distance *= 2;
    }
}
