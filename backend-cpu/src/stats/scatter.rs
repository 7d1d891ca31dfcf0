//! The backward pass of sorts and selections.

use std::mem::MaybeUninit;

use half::{bf16, f16};
use ogive_core::stats::kernel::ScatterJob;
use ogive_core::{Array, DType, Element, Host, Typed};

use super::access::{Block, Buffers, Source, Target, Tile, Tiling};
use super::pieces;
use crate::Cpu;

pub(crate) fn scatter(cpu: &Cpu, job: &ScatterJob<'_, Host>, output: &mut Array) {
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
            let add = match dtype {
                DType::F16 => add::<f16>,
                DType::BF16 => add::<bf16>,
                DType::F32 => add::<f32>,
                _ => add::<f64>,
            };
            // SAFETY: another task has other rows, or other positions in them.
            unsafe { add(&target, &block, tiles) };
        }
    });
}

/// # Safety
/// The elements at these positions must have been written, and not be in other use.
unsafe fn add<T: Element>(
    target: &Target<'_>,
    block: &Block,
    (values, positions): (Tile<'_, f64>, Tile<'_, i64>),
) {
    for line in 0..values.lines.len() {
        for (lane, (&value, &position)) in values.line(line).iter().zip(positions.line(line)).enumerate() {
            let row = block.rows.start + if block.across { lane } else { line };
            let at = target.grid().position(row, position as usize);
            // SAFETY: passed on to the caller.
            let sum: &mut T = unsafe { MaybeUninit::assume_init_mut(&mut target.part(at..at + 1)[0]) };
            *sum = T::from_f64(sum.to_f64() + value);
        }
    }
}
