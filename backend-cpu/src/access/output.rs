//! Allocates outputs, and keeps each unreadable until all of it is written.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ogive_core::{Array, DType, Host, Layout, Memory, Result, Typed, with_element};

use super::{Grid, Target};

pub(crate) fn allocate(dtype: DType, shape: &[usize]) -> Result<Array> {
    let len = Layout::contiguous(shape).len();
    let memory = Host::reserve(dtype, len)?;
    prefer_huge_pages(memory.data().as_ptr(), len * dtype.size());
    Ok(Array::new(memory, dtype, shape))
}

/// Faulting in a large output 4 KiB at a time takes longer than most kernels do.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn prefer_huge_pages(start: *const u8, bytes: usize) {
    #[cfg(target_os = "linux")]
    if bytes >= 4 << 20 {
        let skip = start.align_offset(1 << 16);
        // SAFETY: this advice changes neither contents nor access, and its failure is harmless.
        unsafe {
            libc::madvise(start.wrapping_add(skip).cast_mut().cast(), bytes - skip, libc::MADV_HUGEPAGE)
        };
    }
}

/// A guard over an array that is being written. It empties the array, and gives it its length back when it is
/// dropped, but only if every element has been written.
pub(crate) struct Output<'a> {
    memory: &'a mut Host,
    /// The length that the memory had. Elements past the array's own stay as they were.
    old_len: usize,
    pub(super) start: *mut u8,
    pub(super) len: usize,
    pub(super) dtype: DType,
    grid: Grid,
    written: Count,
}

/// It is padded to have a cache line to itself, since threads change it while others read the fields around it.
#[derive(Default)]
#[repr(C)]
struct Count([u64; 7], AtomicUsize, [u64; 7]);

// SAFETY: threads write through `start` only to elements that they have to themselves (invariant 2).
unsafe impl Sync for Output<'_> {}
// SAFETY: `start` points into `memory`, which may be sent.
unsafe impl Send for Output<'_> {}

impl<'a> Output<'a> {
    /// With a row's elements along `axes`.
    pub fn new(array: &'a mut Array, axes: &[usize]) -> Self {
        assert!((0..axes.len()).all(|i| !axes[..i].contains(&axes[i])), "an axis is repeated");
        let grid = Grid::new(&Layout::contiguous(array.shape()), axes);
        Self::with_grid(array, grid)
    }

    /// With all the elements in one row.
    pub fn flat(array: &'a mut Array) -> Self {
        let grid = Grid::flat(&Layout::contiguous(&[array.len()]));
        Self::with_grid(array, grid)
    }

    fn with_grid(array: &'a mut Array, grid: Grid) -> Self {
        let (len, dtype, memory) = (array.len(), array.dtype(), array.memory_mut());
        let (start, old_len) = with_element!(dtype, T => {
            let values = memory.vec::<T>();
            assert!(len <= values.capacity(), "an output's memory is too small");
            let old_len = values.len();
            values.clear();
            (values.as_mut_ptr().cast(), old_len)
        });
        Self { memory, old_len, start, len, dtype, grid, written: Count::default() }
    }

    /// Makes each row start from its far end.
    pub fn reverse(&mut self) {
        self.grid.reverse();
    }

    /// The right to write all the elements. What an earlier target wrote no longer counts.
    pub fn target(&mut self) -> Target<'_> {
        self.written = Count::default();
        // SAFETY: the grid reaches each element once, and the borrow keeps out any other target.
        unsafe { Target::new(self, Cow::Borrowed(&self.grid)) }
    }

    /// # Safety
    /// So many elements, which have not been counted before, must be written by the time that this guard is dropped.
    pub(super) unsafe fn count_written(&self, len: usize) {
        // The guard reads the count only once it is no longer shared, which orders the writes before it.
        self.written.1.fetch_add(len, Relaxed);
    }
}

impl Drop for Output<'_> {
    fn drop(&mut self) {
        if *self.written.1.get_mut() == self.len {
            // SAFETY: the first `len` elements were all written (invariant 3), and any others up to `old_len` are untouched.
            with_element!(self.dtype, T => unsafe { self.memory.vec::<T>().set_len(self.len.max(self.old_len)) });
        }
    }
}
