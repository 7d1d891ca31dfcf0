//! Binary searches in sorted rows, with a unit for each value.

use ogive_core::stats::Side;
use ogive_core::{Array, DType, Result, Typed, View};

use super::global_unit;
use super::order::{Keying, Order};
use super::records::{Fields, RecordBuffers, Records};
use super::rows::{RowAxes, RowLayout, Rows};
use crate::code::{Int, Slice, UNITS, Variable, repeat_while, when, words};
use crate::kernel::{Access, Arguments, Kernel};
use crate::memory::span;
use crate::{Buffer, Gpu};

pub(crate) fn search(
    gpu: &Gpu,
    sorted: &View<'_, Buffer>,
    values: &View<'_, Buffer>,
    side: Side,
    positions: &mut Array<Buffer>,
) -> Result<()> {
    let (keying, axis) = (Keying::new(gpu, sorted.dtype(), false), sorted.shape().len() - 1);
    // One row that is broadcast to many may stand for more elements than a `RowLayout` takes.
    let starts = RowLayout::new(&sorted.layout().narrowed(axis, 0..1), &[axis])?;
    let values =
        RecordBuffers::input(RowLayout::new(values.layout(), &[axis])?, keying.element, values.data());
    let found = RowLayout::dense(values.rows.count(), values.rows.length());

    let mut arguments = Arguments::default();
    arguments.words([sorted.shape()[axis], (side == Side::Right).into()]);
    arguments.bits([sorted.layout().strides()[axis] as u32]);
    arguments.buffer(sorted.data(), keying.element, span(sorted.layout())[1], Access::Read);
    let kernel = Search {
        key: keying.pass(&mut arguments),
        starts: starts.pass(&mut arguments),
        values: values.pass(&mut arguments, Access::Read),
        found: RecordBuffers::output(found, keying.element, None, Some(positions))
            .pass(&mut arguments, Access::Write),
    };
    gpu.run(kernel, positions.len().div_ceil(UNITS), arguments)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Search {
    key: DType,
    starts: RowAxes,
    values: Fields,
    found: Fields,
}

impl Kernel for Search {
    fn name(&self) -> String {
        "search".into()
    }

    fn record(&self) {
        let ([length, passes_equal, step], sorted, order) = (words(), Slice::next(), Order::next(self.key));
        let (starts, values, output) =
            (Rows::next(self.starts), Records::next(self.values), Records::next(self.found));
        when(global_unit().lt(values.rows.count * values.rows.length), || {
            let (row, position) = (global_unit() / values.rows.length, global_unit() % values.rows.length);
            let (wanted, start) =
                (order.key(values.value(values.rows.start(row), position)), starts.start(row));
            // The answer lies between `found` and `found + span`.
            let (found, span) = (Variable::new(Int::index(0)), Variable::new(length));
            repeat_while(
                || !span.get().eq(0),
                || {
                    let half = span.get() - (span.get() >> 1);
                    let key = order.key(sorted.get(start + (found.get() + half - 1) * step).bits());
                    found.update(|found| {
                        (key.lt(wanted) | key.eq(wanted) & passes_equal.eq(1)).select(found + half, found)
                    });
                    span.update(|span| span - half);
                },
            );
            output.store(output.rows.start(row), position, wanted, || found.get());
        });
    }
}
