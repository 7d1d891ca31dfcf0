//! The backward pass of sorts and selections.

use half::{bf16, f16};
use ogive_core::stats::kernel::ScatterJob;
use ogive_core::{Array, DType, Element, Host, Layout, Result, Typed, contract};

use super::pieces;
use crate::access::{Atomics, Block, Buffers, Grid, Output, Source, Tile, Tiling};
use crate::{Cpu, threads::Threads};

pub(crate) fn scatter(cpu: &Cpu, job: &ScatterJob<'_, Host>, output: &mut Array) -> Result<()> {
    contract::scatter(job, output)?;
    let threads = super::threads(cpu, output.len().max(job.values.layout().len().saturating_mul(8)));
    zero(threads, Output::flat(output));
    let grid = Grid::new(&Layout::contiguous(output.shape()), job.axes);
    match output.dtype() {
        DType::F16 => add::<f16>(threads, job, &grid, output.values_mut()),
        DType::BF16 => add::<bf16>(threads, job, &grid, output.values_mut()),
        DType::F32 => add::<f32>(threads, job, &grid, output.values_mut()),
        _ => add::<f64>(threads, job, &grid, output.values_mut()),
    }
    Ok(())
}

fn zero(threads: &Threads, mut output: Output<'_>) {
    let mut target = output.target();
    let tasks = pieces(0..target.width(), 1 << 16).map(|piece| target.take_columns(piece.len()));
    threads.for_each(tasks, || (), |(), piece| piece.zero());
}

/// Adds each term to the sum at its row and position in `grid`.
fn add<T: Element>(threads: &Threads, job: &ScatterJob<'_, Host>, grid: &Grid, sums: &mut [T]) {
    // They are atomic so that a job that is not as `distinct` as it says is no data race.
    let sums = Atomics::new(sums);
    let (values, positions) = (Source::new(&job.values, &[0]), Source::new(&job.positions, &[0]));
    let tiling = Tiling::new(positions.grid(), false);
    // Terms that may meet stay in one task.
    let parts = if job.distinct { tiling.spans() } else { 1 };
    threads.for_each(0..tiling.groups() * parts, <[Buffers; 2]>::default, |[first, second], task| {
        let spans = if job.distinct { task % parts..task % parts + 1 } else { 0..tiling.spans() };
        for block in tiling.blocks(task / parts, spans) {
            let tiles = (values.tile(DType::F64, &block, first), positions.tile(DType::I64, &block, second));
            add_block(grid, &block, tiles, &sums);
        }
    });
}

fn add_block<T: Element>(
    grid: &Grid,
    block: &Block,
    (terms, columns): (Tile<'_, f64>, Tile<'_, i64>),
    sums: &Atomics<'_, T>,
) {
    let row_start = |index: usize| grid.position(block.rows.start + index, 0);
    let add = |start: usize, (&term, &column): (&f64, &i64)| {
        if (column as usize) < grid.columns.len {
            let at = start.wrapping_add(grid.columns.offset(column as usize));
            sums.update(at, |sum| T::from_f64(sum.to_f64() + term));
        }
    };
    for line in 0..terms.lines.len() {
        let pairs = terms.line(line).iter().zip(columns.line(line));
        if block.across {
            pairs.enumerate().for_each(|(lane, pair)| add(row_start(lane), pair));
        } else {
            let start = row_start(line);
            pairs.for_each(|pair| add(start, pair));
        }
    }
}
