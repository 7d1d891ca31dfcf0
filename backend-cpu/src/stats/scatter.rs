//! The backward pass of sorts and selections.

use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use half::{bf16, f16};
use ogive_core::stats::kernel::ScatterJob;
use ogive_core::{Array, DType, Element, Host, Result, Typed, contract};

use super::access::{Block, Buffers, Grid, Source, Target, Tile, Tiling};
use super::pieces;
use crate::Cpu;

pub(crate) fn scatter(cpu: &Cpu, job: &ScatterJob<'_, Host>, output: &mut Array) -> Result<()> {
    contract::scatter(job, output)?;
    let (len, dtype) = (output.len(), output.dtype());
    let threads = super::threads(cpu, len.max(job.values.layout().len().saturating_mul(8)));
    // SAFETY: it is all zeroed first.
    let target = unsafe { Target::new(output, job.axes) };
    // SAFETY: the pieces do not overlap.
    threads.for_each(pieces(0..len, 1 << 16), || (), |(), piece| unsafe { target.zero(piece) });

    let (values, positions) = (Source::new(&job.values, &[0]), Source::new(&job.positions, &[0]));
    let tiling = Tiling::new(positions.grid(), false);
    // Terms that may meet stay in one task.
    let parts = if job.distinct { tiling.spans() } else { 1 };
    threads.for_each(0..tiling.groups() * parts, <[Buffers; 2]>::default, |[first, second], task| {
        let spans = if job.distinct { task % parts..task % parts + 1 } else { 0..tiling.spans() };
        for block in tiling.blocks(task / parts, spans) {
            let tiles = (values.tile(DType::F64, &block, first), positions.tile(DType::I64, &block, second));
            // Plain loads and stores, but atomic, so that a job that is not as `distinct` as it says is no data race.
            macro_rules! add_as {
                ($float:ty, $atomic:ty) => {{
                    // SAFETY: the output has been zeroed, and every task now uses it in this way.
                    let sums = unsafe { target.shared::<$atomic>() };
                    for_each_term(target.grid(), &block, tiles, |at, term| {
                        let sum = Element::to_f64(<$float>::from_bits(sums[at].load(Relaxed))) + term;
                        sums[at].store(<$float as Element>::from_f64(sum).to_bits(), Relaxed);
                    })
                }};
            }
            match dtype {
                DType::F16 => add_as!(f16, AtomicU16),
                DType::BF16 => add_as!(bf16, AtomicU16),
                DType::F32 => add_as!(f32, AtomicU32),
                _ => add_as!(f64, AtomicU64),
            }
        }
    });
    Ok(())
}

/// Passes each term of a block to `visit`, with the place in `grid` that it goes to.
fn for_each_term(
    grid: &Grid,
    block: &Block,
    (values, positions): (Tile<'_, f64>, Tile<'_, i64>),
    visit: impl Fn(usize, f64),
) {
    for line in 0..values.lines.len() {
        for (lane, (&value, &position)) in values.line(line).iter().zip(positions.line(line)).enumerate() {
            let row = block.rows.start + if block.across { lane } else { line };
            if (position as usize) < grid.columns.len {
                visit(grid.position(row, position as usize), value);
            }
        }
    }
}
