//! Cholesky factors. A matrix that is not [small] is factored a block of columns at a time, and most of its work is
//! then matrix products.

use ogive_core::{Array, Real, Typed, View};

use crate::access::{Buffers, Output, load, room};
use crate::lanes::Scalar;
use crate::threads::Threads;
use crate::{Cpu, InstructionSet, matmul, small};

/// The columns of a block.
const BLOCK: usize = small::SIZE;
/// The rows below a block that one task finishes.
const ROWS: usize = 128;

pub(crate) fn run<F: Scalar>(cpu: &Cpu, a: &View<'_>, lower: &mut Array) {
    let (size, len, set) = (a.shape()[a.shape().len() - 1], lower.len(), cpu.instruction_set);
    let task_len = (small::TASK / size / size).max(1) * size * size;
    let mut output = Output::flat(lower);
    let mut rest = output.target();
    let tasks = (0..len).step_by(task_len).map(|start| (start, rest.take_columns(task_len.min(len - start))));
    // Threads share the rows of a matrix if there are too few matrices to go round. The bits are the same.
    let shares_rows = size > BLOCK + ROWS && tasks.len() < cpu.threads.count();
    let [outer, inner] =
        if shares_rows { [&Threads::One, &cpu.threads] } else { [&cpu.threads, &Threads::One] };
    let state = <([Vec<F>; 2], Buffers)>::default;
    outer.for_each(tasks, state, |([matrices, triangle], buffers), (start, mut target)| {
        let matrices = room(matrices, task_len.min(len - start));
        load(a, start, matrices);
        if size <= BLOCK {
            small::factor(set, matrices, [size; 2], triangle);
        } else {
            for matrix in matrices.chunks_exact_mut(size * size) {
                in_blocks(set, inner, matrix, size, triangle);
            }
        }
        for (row, index) in matrices.chunks_exact_mut(size).zip((0..size).cycle()) {
            row[index + 1..].fill(F::zeroed());
        }
        target.append(matrices, buffers);
    });
}

/// The left-looking method, in place: a block loses its products with the columns before it, and is then factored.
fn in_blocks<F: Scalar>(
    set: InstructionSet,
    threads: &Threads,
    matrix: &mut [F],
    size: usize,
    triangle: &mut Vec<F>,
) {
    for first in (0..size).step_by(BLOCK) {
        let width = BLOCK.min(size - first);
        let (top, below) = matrix[first * size..].split_at_mut(width * size);
        let products = |rows: &[F], top: &[F]| {
            let mut products = vec![F::zeroed(); rows.len() / size * width];
            matmul::dots([rows, top], size, first, &mut products);
            products
        };
        let subtract = |products: Vec<F>, rows: &mut [F]| {
            for (row, products) in rows.chunks_exact_mut(size).zip(products.chunks_exact(width)) {
                row[first..]
                    .iter_mut()
                    .zip(products)
                    .for_each(|(to, &product)| *to = Real::sub(*to, product));
            }
        };
        subtract(products(top, top), top);
        small::factor(set, &mut top[first..], [width, size], triangle);
        threads.for_each(below.chunks_mut(ROWS * size), <()>::default, |(), rows| {
            subtract(products(rows, top), rows);
            small::solve_rows(set, triangle, &mut rows[first..], size);
        });
    }
}
