//! The launches of a [`Search`]: one if a cube can take a whole row, otherwise two for each pass.

use cubecl::prelude::*;
use ogive_core::{Backend, DType, Memory, Result};

use super::ranks::{RankTable, Ranks};
use super::search::{Plan, PlanLaunch, SAVED, SLOTS, Search};
use crate::Gpu;
use crate::launch::{argument, launch};
use crate::stats::order::Keying;
use crate::stats::records::{RecordBuffers, Records};
use crate::stats::types::{K, Types};
use crate::stats::{CUBES, UNITS, clear, scratch, unit};

/// The elements that a cube counts: enough to repay its histograms, and within Mesa's limit on loops.
const LEAST_SPAN: usize = 8192;
const MOST_SPAN: usize = 32_768;

pub(super) fn pick(
    gpu: &Gpu,
    keying: Keying,
    ranks: &RankTable,
    from: &RecordBuffers,
    to: &RecordBuffers,
) -> Result<()> {
    let (types, rows, length, units) = (keying.types, from.rows.count(), from.rows.length(), UNITS as u32);
    let key_passes = keying.bits().len() / 8;
    let position_bits = if to.positions.is_some() { length.next_power_of_two().ilog2() } else { 0 };
    let passes = key_passes + position_bits.div_ceil(8) as usize;
    let plan = || PlanLaunch::new(keying.arg(), rows, length, ranks.picks, key_passes, passes);
    let jobs = rows * ranks.picks.div_ceil(SLOTS);
    let span = (2 * jobs * length / CUBES).next_multiple_of(UNITS).clamp(LEAST_SPAN, MOST_SPAN);
    if length <= span {
        let (ranks, from, to) = (ranks.arg(gpu, types)?, from.arg(gpu, types)?, to.arg(gpu, types)?);
        launch!(gpu, search_row, jobs, units, types, plan(), ranks, from, to);
        return Ok(());
    }

    let stride = 1 + ranks.picks.min(SLOTS) * UNITS;
    let (totals, saved) =
        (gpu.allocate(DType::U32, &[jobs, stride])?, scratch(gpu, types.key, jobs * SLOTS * SAVED)?);
    clear(gpu, &totals);
    let (totals, saved) = (|| argument(totals.memory().data(), DType::U32), || argument(&saved, types.key));
    let cubes = jobs * length.div_ceil(span);
    for pass in 0..passes {
        let stage = || StageLaunch::new(pass, jobs, span, stride);
        launch!(
            gpu,
            count_span,
            cubes,
            units,
            types,
            plan(),
            stage(),
            from.arg(gpu, types)?,
            saved(),
            totals()
        );
        let (ranks, to) = (ranks.arg(gpu, types)?, to.arg(gpu, types)?);
        launch!(gpu, narrow_row, jobs, units, types, plan(), stage(), ranks, saved(), totals(), to);
    }
    Ok(())
}

#[cube(launch, create_dummy_kernel)]
fn search_row(_types: Types, plan: &Plan, ranks: &mut Ranks, from: &Records, to: &mut Records) {
    if CUBE_POS >= plan.rows * plan.picks.div_ceil(SLOTS) {
        terminate!();
    }
    let mut search = Search::new(plan, CUBE_POS);
    for pass in 0..plan.passes {
        search.count(plan, pass, from, 0usize, plan.length);
        search.narrow(plan, pass, ranks);
    }
    search.finish(plan, to);
}

#[derive(CubeType, CubeLaunch)]
struct Stage {
    pass: usize,
    jobs: usize,
    span: usize,
    /// From one job's totals to the next one's.
    stride: usize,
}

#[cube(launch, create_dummy_kernel)]
fn count_span(
    _types: Types,
    plan: &Plan,
    stage: &Stage,
    from: &Records,
    saved: &[K],
    totals: &mut [Atomic<u32>],
) {
    let (job, begin) = (CUBE_POS % stage.jobs, CUBE_POS / stage.jobs * stage.span);
    if begin >= plan.length {
        terminate!();
    }
    let mut search = Search::new(plan, job);
    if stage.pass != 0 {
        search.load(saved, job);
    }
    search.count(plan, stage.pass, from, begin, min(begin + stage.span, plan.length));
    for counter in range_stepped(unit(), search.counters(), UNITS) {
        let count = search.counts[counter].load();
        if count != 0 {
            totals[job * stage.stride + counter].fetch_add(count);
        }
    }
}

/// It leaves the totals at zero for the next pass.
#[cube(launch, create_dummy_kernel)]
fn narrow_row(
    _types: Types,
    plan: &Plan,
    stage: &Stage,
    ranks: &mut Ranks,
    saved: &mut [K],
    totals: &mut [u32],
    to: &mut Records,
) {
    let job = CUBE_POS;
    if job >= stage.jobs {
        terminate!();
    }
    let mut search = Search::new(plan, job);
    if stage.pass != 0 {
        search.load(&*saved, job);
    }
    for counter in range_stepped(unit(), search.counters(), UNITS) {
        search.counts[counter].store(totals[job * stage.stride + counter]);
        totals[job * stage.stride + counter] = 0u32;
    }
    sync_cube();
    search.narrow(plan, stage.pass, ranks);
    if stage.pass + 1 == plan.passes {
        search.finish(plan, to);
    } else {
        search.save(saved, job);
    }
}
