//! The launches of a [`Search`]: one if a cube can take a whole row, otherwise two for each pass.

use ogive_core::{Backend, DType, Result};

use super::ranks::{RankTable, Ranks, RanksForm};
use super::search::{Method, SLOTS, SPAN, Search, TABLE_WORDS, Table};
use crate::Gpu;
use crate::code::{Int, Slice, UNITS, VECTOR_BYTES, Variable, barrier, cube, for_range, word, words};
use crate::kernel::{Access, Arguments, Kernel};
use crate::stats::order::Keying;
use crate::stats::records::{Fields, RecordBuffers, Records};
use crate::stats::{clear, global_unit};

/// What a unit loads before it counts any of it, on hardware.
const BATCH_BYTES: usize = 64;
/// With fewer elements in a batch, a word would not have a bit for each batch of a span.
const LEAST_BATCH: usize = SPAN / UNITS / 32;

pub(super) fn pick(
    gpu: &Gpu,
    keying: Keying,
    ranks: &RankTable,
    from: &RecordBuffers,
    to: &RecordBuffers,
) -> Result<()> {
    let (rows, length, key, run) =
        (from.rows.count(), from.rows.length(), keying.key(), from.run_length(gpu));
    let slots = [2, 8].into_iter().find(|&slots| ranks.picks <= slots).unwrap_or(SLOTS);
    let pack = run.min(VECTOR_BYTES / key.size());
    let batch = if gpu.unrolls() { BATCH_BYTES / key.size() } else { LEAST_BATCH } / pack;
    let method = Method { key, slots, has_positions: to.positions.is_some(), pack, batch, run };
    let key_passes = keying.bits().len().div_ceil(method.bits());
    let position_bits = if method.has_positions { length.next_power_of_two().ilog2() as usize } else { 0 };
    let (passes, jobs) =
        (key_passes + position_bits.div_ceil(method.bits()), rows * ranks.picks.div_ceil(slots));
    let pass_search = |arguments: &mut Arguments| {
        keying.pass(arguments);
        arguments.words([passes, key_passes, keying.bits().end, ranks.picks, length, rows]);
    };
    let pass_picks = |arguments: &mut Arguments| (ranks.pass(arguments), to.pass(arguments, Access::Write));
    if length <= SPAN {
        let mut arguments = Arguments::default();
        pass_search(&mut arguments);
        let (from, (ranks, to)) = (from.pass(&mut arguments, Access::Read), pass_picks(&mut arguments));
        return gpu.run(SearchRow { method, from, ranks, to }, jobs, arguments);
    }

    let cubes = jobs * length.div_ceil(SPAN);
    let (tables, alive) =
        (gpu.allocate(DType::U32, &[jobs, TABLE_WORDS])?, gpu.allocate(DType::U32, &[cubes, UNITS])?);
    clear(gpu, &tables)?;
    for pass in 0..passes {
        let start = || {
            let mut arguments = Arguments::default();
            arguments.output(&tables);
            arguments.words([pass, jobs]);
            pass_search(&mut arguments);
            arguments
        };
        let mut arguments = start();
        arguments.output(&alive);
        gpu.run(CountSpan { method, from: from.pass(&mut arguments, Access::Read) }, cubes, arguments)?;
        let mut arguments = start();
        let (ranks, to) = pass_picks(&mut arguments);
        gpu.run(
            Narrow { method: Method { pack: 1, batch: 1, run: 1, ..method }, ranks, to },
            jobs,
            arguments,
        )?;
    }
    Ok(())
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct SearchRow {
    method: Method,
    from: Fields,
    ranks: RanksForm,
    to: Fields,
}

impl Kernel for SearchRow {
    fn name(&self) -> String {
        "select_row".into()
    }

    fn record(&self) {
        let (search, from) = (Search::next(self.method, cube()), Records::next(self.from));
        let (ranks, to, table, begin) =
            (Ranks::next(self.ranks), Records::next(self.to), Table::shared(), Int::index(0));
        let alive = Variable::new(search.all_alive(begin));
        for_range(0, search.passes, 1, |pass| {
            barrier();
            alive.update(|alive| search.count([table; 2], pass, &from, begin, alive));
            barrier();
            search.narrow(table, pass, &ranks, &to);
        });
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct CountSpan {
    method: Method,
    from: Fields,
}

impl Kernel for CountSpan {
    fn name(&self) -> String {
        "select_count".into()
    }

    fn record(&self) {
        let (tables, pass, jobs) = (Slice::next(), word(), word());
        let (job, begin) = (cube() % jobs, cube() / jobs * SPAN);
        let (search, alive, from) = (Search::next(self.method, job), Slice::next(), Records::next(self.from));
        let (totals, counts) = (Table { words: tables, first: job * TABLE_WORDS }, Table::shared());
        let batches = pass.eq(0).select(search.all_alive(begin), alive.get(global_unit()).bits());
        barrier();
        alive.store(global_unit(), search.count([totals, counts], pass, &from, begin, batches));
        barrier();
        counts.add_to(totals);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Narrow {
    method: Method,
    ranks: RanksForm,
    to: Fields,
}

impl Kernel for Narrow {
    fn name(&self) -> String {
        "select_narrow".into()
    }

    fn record(&self) {
        let (table, [pass, _]) = (Table { words: Slice::next(), first: cube() * TABLE_WORDS }, words());
        Search::next(self.method, cube()).narrow(
            table,
            pass,
            &Ranks::next(self.ranks),
            &Records::next(self.to),
        );
    }
}
