//! The kernels for draws: uniform numbers, and counts from their two parts.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod generator;

use fearless_simd::Simd;
use ogive_core::{Array, DType, Element, Typed, View};

use crate::access::{Buffers, Output};
use crate::lanes::Scalar;
use crate::machine::Upcoming;
use crate::simd::with_simd;
use crate::{Cpu, InstructionSet};
pub(crate) use generator::Generator;

/// Elements in a task: enough to outweigh waking a thread.
const TASK_LEN: usize = 1 << 14;
/// Elements that are made at once.
const BLOCK: usize = 512;

pub(crate) fn random<F: Scalar>(cpu: &Cpu, key: &View<'_>, uniforms: &mut Array) {
    let (generator, len) =
        (Generator::new(key, uniforms.shape()[0], cpu.instruction_set), uniforms.shape()[1]);
    fill(cpu, uniforms, len, |stream, start, block| {
        generator.fill::<F>(stream, start, block, &mut Upcoming::default())
    });
}

pub(crate) fn join_counts<F: Scalar>(cpu: &Cpu, parts: [&View<'_>; 2], counts: &mut Array) {
    let (len, set) = (counts.len(), cpu.instruction_set);
    let parts = parts.map(|part| &part.storage::<F>()[part.layout().offset()..][..len]);
    let from = |start: usize| parts.map(|part| &part[start..]);
    if counts.dtype() == DType::I32 {
        fill(cpu, counts, len, |_, start, block| add(set, from(start), block, |sum| sum as i32));
    } else {
        fill(cpu, counts, len, |_, start, block| add(set, from(start), block, |sum| sum));
    }
}

fn add<F: Scalar, T>(set: InstructionSet, [high, low]: [&[F]; 2], sums: &mut [T], narrow: impl Fn(i64) -> T) {
    /// Adding this leaves a whole number below `LIMIT` in the low bits, which vectorises where a conversion does not.
    const SHIFT: f64 = (3_u64 << 51) as f64;
    const LIMIT: f64 = (1_u64 << 51) as f64;
    let parts = || high.iter().zip(low).map(|(&high, &low)| [Element::to_f64(high), Element::to_f64(low)]);
    let are_small = with_simd!(set, simd => simd.vectorize(
        #[inline(always)]
        || {
            let mut are_small = true;
            for (sum, [high, low]) in sums.iter_mut().zip(parts()) {
                *sum = narrow((high + low + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64);
                are_small &= (high + low).abs() < LIMIT;
            }
            are_small
        }
    ));
    if !are_small {
        for (sum, [high, low]) in sums.iter_mut().zip(parts()) {
            *sum = narrow((high as i64).wrapping_add(low as i64));
        }
    }
}

/// Writes the rows of `array`, each `len` long. `make` gets a row, a place in it, and the block that starts there.
fn fill<T: Element>(cpu: &Cpu, array: &mut Array, len: usize, make: impl Fn(usize, usize, &mut [T]) + Sync) {
    let (rows, tasks_per_row) = (array.len() / len, len.div_ceil(TASK_LEN));
    let mut output = Output::flat(array);
    let mut rest = output.target();
    let tasks = (0..rows * tasks_per_row).map(|task| {
        let start = task % tasks_per_row * TASK_LEN;
        (task / tasks_per_row, start, rest.take_columns(TASK_LEN.min(len - start)))
    });
    cpu.threads.for_each(tasks, Buffers::default, |buffers, (row, start, mut target)| {
        let mut block = [T::zeroed(); BLOCK];
        for start in (start..start + target.width()).step_by(BLOCK) {
            let block = &mut block[..BLOCK.min(len - start)];
            make(row, start, block);
            target.append(block, buffers);
        }
    });
}
