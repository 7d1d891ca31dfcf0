//! Looks up a window in each row of a table, and adds windows back.

use ogive_core::{Array, Typed, View, by_rows_of_table};

use crate::Cpu;
use crate::access::{Buffers, Output, Walk, load};
use crate::lanes::Scalar;
use crate::sum::{Sum, merge_each};

/// The windows of a block and of a task.
const BLOCK: usize = 512;
const TASK: usize = 1 << 14;

/// The place in a row of `len` where a window of `width` starts. It wraps around if that is before the row.
#[inline(always)]
fn start(position: f64, len: usize, width: usize) -> usize {
    let is_inside = position >= 0.0 && position < (len + width - 1) as f64;
    (if is_inside { position as i64 as usize } else { 0 }).wrapping_sub(width - 1)
}

pub(crate) fn gather<F: Scalar>(cpu: &Cpu, table: &View<'_>, positions: &View<'_>, windows: &mut Array) {
    let (rank, count) = (positions.shape().len(), positions.layout().len());
    let (len, step, width) = (table.shape()[rank], table.layout().strides()[rank], windows.shape()[rank]);
    let rows = Walk::new(&table.layout().with_axes(&Vec::from_iter(0..rank)));
    let (entries, mut output) = (table.storage::<F>(), Output::flat(windows));
    let mut rest = output.target();
    let tasks =
        (0..count).step_by(TASK).map(|task| (task, rest.take_columns(TASK.min(count - task) * width)));
    let state = || ([0.0; BLOCK], vec![F::zeroed(); BLOCK * width], Buffers::default());
    cpu.threads.for_each(tasks, state, |(ends, windows, buffers), (task, mut target)| {
        for first in (task..count.min(task + TASK)).step_by(BLOCK) {
            let ends = &mut ends[..BLOCK.min(count - first)];
            load(positions, first, ends);
            rows.runs(first..first + ends.len(), |offset, run| {
                let mut row = table.layout().offset().wrapping_add(offset);
                for (window, &end) in windows[run.start * width..].chunks_exact_mut(width).zip(&ends[run]) {
                    for (place, to) in window.iter_mut().enumerate() {
                        let at = start(end, len, width).wrapping_add(place);
                        let entry = || entries[row.wrapping_add_signed(at as isize * step)];
                        *to = if at < len { entry() } else { F::zeroed() };
                    }
                    row = row.wrapping_add_signed(rows.step());
                }
            });
            target.append(&windows[..ends.len() * width], buffers);
        }
    });
}

pub(crate) fn scatter_add<F: Scalar>(cpu: &Cpu, windows: &View<'_>, positions: &View<'_>, table: &mut Array) {
    let rank = positions.shape().len();
    let (len, width) = (table.shape()[rank], windows.shape()[rank]);
    let [windows, positions] = by_rows_of_table(windows, positions, table.shape());
    let members = positions.layout().len() / (table.len() / len);
    // Each part of a row's windows has sums of its own, which must be few beside them.
    let part_len = TASK.max(8 * len).min(members);
    let (parts, parts_per_task) = (members.div_ceil(part_len), (TASK / part_len.max(len)).max(1));
    let first_of = |part: usize| part / parts * members + part % parts * part_len;

    let mut sums = vec![Sum::default(); table.len() * parts];
    let state = || ([0.0; BLOCK], vec![F::zeroed(); BLOCK * width]);
    cpu.threads.for_each(
        sums.chunks_mut(parts_per_task * len).enumerate(),
        state,
        |(ends, terms), (task, sums)| {
            let (first_part, mut loaded) = (task * parts_per_task, 0..0);
            let end = first_of(first_part + sums.len() / len);
            for (part, sums) in (first_part..).zip(sums.chunks_exact_mut(len)) {
                for index in first_of(part)..first_of(part + 1) {
                    if index >= loaded.end {
                        loaded = index..end.min(index + BLOCK);
                        load(&positions, index, &mut ends[..loaded.len()]);
                        load(&windows, index * width, &mut terms[..loaded.len() * width]);
                    }
                    let (start, window) = (
                        start(ends[index - loaded.start], len, width),
                        &terms[(index - loaded.start) * width..],
                    );
                    for (place, &term) in window[..width].iter().enumerate() {
                        if let Some(sum) = sums.get_mut(start.wrapping_add(place)) {
                            sum.add(term);
                        }
                    }
                }
            }
        },
    );
    for (row, sums) in table.values_mut::<F>().chunks_exact_mut(len).zip(sums.chunks_exact_mut(parts * len)) {
        let (totals, others) = sums.split_at_mut(len);
        others.chunks_exact(len).for_each(|part| merge_each(cpu.instruction_set, totals, part));
        row.iter_mut().zip(totals).for_each(|(to, sum)| *to = F::from_f64(sum.total()));
    }
}
