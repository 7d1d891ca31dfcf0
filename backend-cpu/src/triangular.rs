//! Triangular solves, by substitution.

use ogive_core::{Array, Real, Typed, View};

use crate::Cpu;
use crate::access::Sink;
use crate::lanes::Scalar;

/// Right-hand sides that are solved together, so that the loops over them vectorise.
const SIDES: usize = 32;
/// About the products in one task.
const WORK: usize = 1 << 17;

pub(crate) fn solve<F: Scalar>(
    cpu: &Cpu,
    lower: &View<'_>,
    transposed: bool,
    b: &View<'_>,
    solution: &mut Array,
) {
    let axis = b.shape().len() - 1;
    let (size, batch) = (b.shape()[axis], (0..axis).collect::<Vec<_>>());
    let (matrices, sides) = (lower.layout().with_axes(&batch), b.layout().with_axes(&batch));
    let mut strides = [lower.layout().strides()[axis], lower.layout().strides()[axis + 1]];
    strides.rotate_left(transposed.into());
    let (entries, values, step) = (lower.storage::<F>(), b.storage::<F>(), b.layout().strides()[axis]);
    // The transposed matrix is upper triangular, so its unknowns come last first.
    let unknown = |turn: usize| if transposed { size - 1 - turn } else { turn };
    let sink = Sink::<F>::new(solution);

    let task_len = (WORK / (size * size)).max(1).next_multiple_of(SIDES);
    cpu.threads.for_each(
        (0..sides.len()).step_by(task_len),
        || vec![[F::zeroed(); SIDES]; size],
        |found, first| {
            for first in (first..sides.len().min(first + task_len)).step_by(SIDES) {
                let count = SIDES.min(sides.len() - first);
                let starts = |layout: &ogive_core::Layout| {
                    std::array::from_fn::<_, SIDES, _>(|side| layout.position(first + side.min(count - 1)))
                };
                let (matrix, side) = (starts(&matrices), starts(&sides));
                let shared = matrix.iter().all(|&start| start == matrix[0]);
                let entry = |row: usize, column: usize| {
                    let at = |start: usize| {
                        entries[start
                            .wrapping_add_signed(row as isize * strides[0] + column as isize * strides[1])]
                    };
                    if shared { [at(matrix[0]); SIDES] } else { matrix.map(at) }
                };
                for turn in 0..size {
                    let row = unknown(turn);
                    let mut rest = side.map(|start| values[start.wrapping_add_signed(row as isize * step)]);
                    for column in (0..turn).map(unknown) {
                        let (factors, known) = (entry(row, column), &found[column]);
                        (0..SIDES).for_each(|i| rest[i] = Real::sub(rest[i], factors[i] * known[i]));
                    }
                    let diagonal = entry(row, row);
                    found[row] = std::array::from_fn(|i| Real::div(rest[i], diagonal[i]));
                }
                // SAFETY: no other task has these right-hand sides.
                let target = unsafe { sink.part(first * size, count * size) };
                for (side, row) in target.chunks_exact_mut(size).enumerate() {
                    row.iter_mut().zip(&*found).for_each(|(to, found)| _ = to.write(found[side]));
                }
            }
        },
    );
}
