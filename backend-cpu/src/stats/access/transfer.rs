//! Copies between a strided block and a dense one, by element size alone.

use std::{ops::Range, ptr};

use super::Walk;
use crate::stats::prefetch;

/// Columns that are moved together: few enough that their cache lines stay, whatever the stride.
const GROUP: usize = 8;
/// How many columns ahead a transposition prefetches.
const AHEAD: usize = 3 * GROUP;

pub(super) struct Transfer<'a> {
    pub strided: *mut u8,
    pub dense: *mut u8,
    pub size: usize,
    pub lines: &'a [usize],
    pub walk: &'a Walk,
    pub range: Range<usize>,
}

impl Transfer<'_> {
    /// Copies to the strided side if `STORE`, else from it.
    ///
    /// # Safety
    /// Both sides must be aligned and hold the whole block, and the one written must not be in other use.
    pub unsafe fn run<const STORE: bool>(&self, offsets: &mut Vec<usize>) {
        // SAFETY: passed on to the caller.
        unsafe {
            if self.walk.step() == 1 && self.walk.run.min(self.range.len()) >= 16 {
                return self.by_runs::<STORE>();
            }
            self.walk.offsets(self.range.clone(), 0, offsets);
            match self.size {
                1 => self.by_elements::<u8, STORE>(offsets),
                2 => self.by_elements::<u16, STORE>(offsets),
                4 => self.by_elements::<u32, STORE>(offsets),
                _ => self.by_elements::<u64, STORE>(offsets),
            }
        }
    }

    unsafe fn by_runs<const STORE: bool>(&self) {
        for run in self.walk.runs(self.range.clone()) {
            let (offset, skip) = (self.walk.offset(run.start), run.start - self.range.start);
            for (index, line) in self.lines.iter().enumerate() {
                let strided = self.strided.wrapping_add(line.wrapping_add(offset) * self.size);
                let dense = self.dense.wrapping_add((index * self.range.len() + skip) * self.size);
                let (from, to) = if STORE { (dense, strided) } else { (strided, dense) };
                // SAFETY: the run lies in the block.
                unsafe { ptr::copy_nonoverlapping(from, to, run.len() * self.size) };
            }
        }
    }

    unsafe fn by_elements<T: Copy, const STORE: bool>(&self, offsets: &[usize]) {
        let (strided, dense, width) = (self.strided.cast::<T>(), self.dense.cast::<T>(), offsets.len());
        let copy = |columns: &[usize], first: usize| {
            let mut dense = dense.wrapping_add(first);
            for &line in self.lines {
                for (i, &offset) in columns.iter().enumerate() {
                    let (strided, dense) =
                        (strided.wrapping_add(line).wrapping_add(offset), dense.wrapping_add(i));
                    let (from, to) = if STORE { (dense, strided) } else { (strided, dense) };
                    // SAFETY: the element lies in the block.
                    unsafe { to.write(from.read()) };
                }
                dense = dense.wrapping_add(width);
            }
        };
        let far_apart = self.walk.step().unsigned_abs() * size_of::<T>() > 256;
        let (groups, rest) = offsets.as_chunks::<GROUP>();
        for (index, &group) in groups.iter().enumerate() {
            if far_apart && let Some(ahead) = groups.get(index + AHEAD / GROUP) {
                for &line in self.lines.iter().step_by(64 / size_of::<T>()).chain(self.lines.last()) {
                    ahead
                        .iter()
                        .for_each(|&offset| prefetch(strided.wrapping_add(line).wrapping_add(offset)));
                }
            }
            copy(&group, index * GROUP);
        }
        copy(rest, width - rest.len());
    }
}
