//! Binary searches in sorted rows.

use ogive_core::stats::Side;
use ogive_core::{Array, Element, Result, Typed, View, contract, with_element};

use super::pieces;
use crate::Cpu;
use crate::access::{Buffers, Output, Walk, load};

/// The values that are searched for in step, so that their loads overlap, and those of a task.
const BLOCK: usize = 128;
const TASK: usize = 32 * BLOCK;

pub(crate) fn search(
    cpu: &Cpu,
    sorted: &View<'_>,
    values: &View<'_>,
    side: Side,
    positions: &mut Array,
) -> Result<()> {
    contract::search(sorted, values, positions)?;
    let mut output = Output::flat(positions);
    let (mut target, count) = (output.target(), values.layout().len());
    let tasks = pieces(0..count, TASK).map(|task| (target.take_columns(task.len()), task));
    let rows = Rows::new(sorted, values.shape());
    let find = with_element!(sorted.dtype(), T => Rows::find::<T> as fn(&_, &_, _, _, &mut _));
    super::threads(cpu, count.saturating_mul(32)).for_each(
        tasks,
        Buffers::default,
        |buffers, (mut target, task)| {
            for block in pieces(task, BLOCK) {
                let found = &mut [0_i64; BLOCK][..block.len()];
                find(&rows, values, block.start, side, found);
                target.append(found, buffers);
            }
        },
    );
    Ok(())
}

struct Rows<'a> {
    sorted: &'a View<'a>,
    /// Where the row of each value starts.
    starts: Walk,
}

impl<'a> Rows<'a> {
    fn new(sorted: &'a View<'a>, values: &[usize]) -> Self {
        Self {
            sorted,
            starts: Walk::new(&sorted.layout().narrowed(values.len() - 1, 0..1).broadcast_to(values)),
        }
    }

    /// Adds to `found` the positions of the values from `first` on.
    fn find<T: Element>(&self, values: &View<'_>, first: usize, side: Side, found: &mut [i64]) {
        let (layout, elements) = (self.sorted.layout(), self.sorted.storage::<T>());
        let axis = layout.shape().len() - 1;
        let (mut wanted, mut starts) = ([T::from_f64(0.0); BLOCK], [0; BLOCK]);
        load(values, first, &mut wanted[..found.len()]);
        for (index, start) in starts[..found.len()].iter_mut().enumerate() {
            *start = layout.offset().wrapping_add(self.starts.offset(first + index));
        }
        // Each answer lies between `found` and `found + span`.
        let (mut span, step) = (layout.shape()[axis] as i64, layout.strides()[axis]);
        while span > 0 {
            let half = span - span / 2;
            for ((found, &start), &value) in found.iter_mut().zip(&starts).zip(&wanted) {
                let element = elements[start.wrapping_add_signed((*found + half - 1) as isize * step)];
                let passes =
                    if side == Side::Left { precedes(element, value) } else { !precedes(value, element) };
                *found += half * i64::from(passes);
            }
            span -= half;
        }
    }
}

/// The order in which NaN is the largest.
#[inline(always)]
fn precedes<T: PartialOrd>(a: T, b: T) -> bool {
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    (a < b) | (is_nan(&b) & !is_nan(&a))
}
