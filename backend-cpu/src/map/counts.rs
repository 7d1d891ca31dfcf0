//! The search for counts that a float cannot hold, which lets all others run as plain floats.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fearless_simd::Simd;
use ogive_core::{Element, Layout, Typed, View, with_element};

use crate::Cpu;
use crate::access::Walk;
use crate::simd::with_simd;

/// Elements in a task: enough to outweigh waking a thread.
const TASK_LEN: usize = 1 << 18;

/// Whether any of `counts` is at least `limit`.
pub(crate) fn reach(cpu: &Cpu, counts: &View<'_>, limit: u64) -> bool {
    let strides = counts.layout().strides();
    let spread: Vec<_> = (0..strides.len()).filter(|&axis| strides[axis] != 0).collect();
    let layout = counts.layout().with_axes(&spread);
    with_element!(counts.dtype(), T => search::<T>(cpu, counts.storage(), &layout, Element::from_f64(limit as f64)))
}

fn search<T: Element>(cpu: &Cpu, values: &[T], layout: &Layout, limit: T) -> bool {
    let (found, walk) = (AtomicBool::new(false), Walk::new(layout));
    let (stride, len) = (walk.step(), walk.len);
    let task = |(): &mut (), start: usize| {
        walk.runs(start..len.min(start + TASK_LEN), |offset, range| {
            let position = layout.offset().wrapping_add(offset);
            let reaches = if stride == 1 {
                let run = &values[position..][..range.len()];
                // With no early exit, the loop is vectorised.
                with_simd!(cpu.instruction_set, simd => simd.vectorize(
                    #[inline(always)]
                    || run.iter().fold(false, |any, &count| any | (count >= limit))
                ))
            } else {
                (0..range.len() as isize).any(|i| values[position.wrapping_add_signed(i * stride)] >= limit)
            };
            if reaches {
                found.store(true, Relaxed);
            }
        });
    };
    cpu.threads.for_each_with((0..len).step_by(TASK_LEN), &mut (), task);
    found.into_inner()
}
