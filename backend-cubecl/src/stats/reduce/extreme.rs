//! Minima, maxima and their positions: the first of the smallest keys.

use ogive_core::{Array, DType, Result, Typed, View};

use super::division::{Division, Member, Pace};
use crate::code::{Int, Variable, when};
use crate::kernel::{Access, Arguments, Kernel};
use crate::stats::order::{Keying, Order};
use crate::stats::records::{Fields, RecordBuffers, Records};
use crate::stats::rows::RowLayout;
use crate::{Buffer, Gpu};

pub(super) fn find(
    gpu: &Gpu,
    x: &View<'_, Buffer>,
    rows: RowLayout,
    largest: bool,
    values: Option<&Array<Buffer>>,
    positions: Option<&Array<Buffer>>,
) -> Result<()> {
    let keying = Keying::new(gpu, x.dtype(), largest).nan_first();
    let run = |division: Division, from: &RecordBuffers, to: &RecordBuffers| {
        let mut arguments = Arguments::default();
        let kernel = FindFirst {
            key: keying.pass(&mut arguments),
            pace: division.pass(&mut arguments),
            from: from.pass(&mut arguments, Access::Read),
            to: to.pass(&mut arguments, Access::Write),
            run: from.run_length(gpu),
        };
        gpu.run(kernel, division.cubes(), arguments)
    };
    let (count, division) = (rows.count(), Division::new(gpu, &rows, x.dtype().size()));
    let from = RecordBuffers::input(rows, keying.element, x.data());
    let to = RecordBuffers::output(RowLayout::dense(count, 1), keying.element, values, positions);
    if division.spans() == 1 {
        return run(division, &from, &to);
    }
    let winners = RecordBuffers::scratch(gpu, keying.element, count, division.spans(), positions.is_some())?;
    run(division, &from, &winners)?;
    run(division.merging(gpu), &winners, &to)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct FindFirst {
    key: DType,
    pace: Pace,
    from: Fields,
    to: Fields,
    run: usize,
}

impl Kernel for FindFirst {
    fn name(&self) -> String {
        "extreme".into()
    }

    fn record(&self) {
        let (order, member) = (Order::next(self.key), Member::next(self.pace));
        let (from, to) = (Records::next(self.from), Records::next(self.to));
        let start = from.rows.start(member.row);
        // A key and its position. A lane meets positions in rising order, so it keeps the first of equal keys.
        let best = Variable::new((order.key(from.value(start, member.begin)), member.begin));
        member.sweep(
            |position, count| from.values(start, position, count, self.run),
            |position, value| {
                best.update(|best| order.key(value).lt(best.0).choose((order.key(value), position), best))
            },
        );
        let first = |a: (Int, Int), b: (Int, Int)| (a.0.lt(b.0) | a.0.eq(b.0) & a.1.lt(b.1)).choose(a, b);
        let (_, position) = member.team.reduce(best.get(), first);
        when(member.leads(), || {
            to.store(to.rows.start(member.row), member.span, from.value(start, position), || {
                from.origin(start, position)
            });
        });
    }
}
