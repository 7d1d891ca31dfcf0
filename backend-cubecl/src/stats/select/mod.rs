//! Order statistics: by radix histograms, or from a sort where rows are short or the picks are many.

mod histogram;
mod ranks;
mod search;

use cubecl::server::Handle;
use ogive_core::stats::kernel::{Picks, SelectJob};
use ogive_core::{DType, Result, Typed};

use super::order::{Keying, Order};
use super::records::{Fields, RecordBuffers, Records};
use super::rows::RowLayout;
use super::sort::sort_rows;
use super::{global_unit, require_shared_memory, scratch, transpose};
use crate::code::{Int, UNITS, Variable, repeat_while, when};
use crate::kernel::{Access, Arguments, Kernel};
use crate::{Buffer, Gpu};
use ranks::{RankTable, Ranks, RanksForm};
use search::SLOTS;

/// A row needs this many elements for each batch of picks to repay the work on the histograms themselves.
const LEAST_LENGTH: usize = 1024;
/// Each batch of picks reads the row once for each digit. Past this many, a sort moves less memory.
const MOST_BATCHES: usize = 4;

pub(crate) fn pick(gpu: &Gpu, job: &SelectJob<'_, Buffer>, picks: &mut Picks<Buffer>) -> Result<()> {
    require_shared_memory(gpu)?;
    let keying = Keying::new(gpu, job.x.dtype(), false);
    let rows = RowLayout::new(job.x.layout(), job.axes)?;
    let rows = if picks.positions.is_some() { rows } else { rows.in_memory_order() };
    let (count, length) = (rows.count(), rows.length());
    let ranks = RankTable::quantiles(gpu, job, length, picks.weights.as_ref())?;
    let from = RecordBuffers::input(rows, keying.element, job.x.data());
    let to = RowLayout::columns(count, ranks.picks);
    let to = RecordBuffers::output(to, keying.element, Some(&picks.values), picks.positions.as_ref());

    let batches = ranks.picks.div_ceil(SLOTS);
    if batches <= MOST_BATCHES && length >= batches * LEAST_LENGTH {
        return histogram::pick(gpu, keying, &ranks, &transpose::packed(gpu, &from)?, &to);
    }
    let sorted = RecordBuffers::scratch(gpu, keying.element, count, length, to.positions.is_some())?;
    sort_rows(gpu, keying, &from, &sorted)?;
    let mut arguments = Arguments::default();
    let kernel = PickFromSorted {
        key: keying.pass(&mut arguments),
        ranks: ranks.pass(&mut arguments),
        fields: [sorted.pass(&mut arguments, Access::Read), to.pass(&mut arguments, Access::Write)],
    };
    gpu.run(kernel, (count * ranks.picks).div_ceil(UNITS), arguments)
}

/// For each row, the element that a sort would put at `rank`.
pub(super) fn element_at_rank(
    gpu: &Gpu,
    keying: Keying,
    from: &RecordBuffers,
    rank: usize,
) -> Result<Handle> {
    let count = from.rows.count();
    let elements = scratch(gpu, keying.element, count)?;
    let to = RecordBuffers::input(RowLayout::columns(count, 1), keying.element, &elements);
    histogram::pick(gpu, keying, &RankTable::single(gpu, rank)?, from, &to)?;
    Ok(elements)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct PickFromSorted {
    key: DType,
    ranks: RanksForm,
    fields: [Fields; 2],
}

impl Kernel for PickFromSorted {
    fn name(&self) -> String {
        "select_from_sorted".into()
    }

    fn record(&self) {
        let (order, ranks, [sorted, to]) =
            (Order::next(self.key), Ranks::next(self.ranks), self.fields.map(Records::next));
        let (rows, length) = (to.rows.count, sorted.rows.length);
        let (row, pick) = (global_unit() % rows, global_unit() / rows);
        let is_wanted = pick.lt(to.rows.length);
        when(is_wanted, || {
            let start = sorted.rows.start(row);
            // Bisects for the first NaN, trying the last element first as there is seldom one.
            let [numbers, high, middle] = [Int::index(0), length, length - 1].map(Variable::new);
            repeat_while(
                || numbers.get().lt(high.get()),
                || {
                    let is_nan = order.is_nan(order.key(sorted.value(start, middle.get())));
                    numbers.update(|numbers| is_nan.select(numbers, middle.get() + 1));
                    high.update(|high| is_nan.select(middle.get(), high));
                    middle.set((numbers.get() + high.get()) >> 1);
                },
            );
            let rank = ranks.rank([pick, row, rows], numbers.get(), length, is_wanted);
            to.store(to.rows.start(row), pick, sorted.value(start, rank), || sorted.origin(start, rank));
        });
    }
}
