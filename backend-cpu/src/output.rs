//! Allocating outputs, and writing to them from several threads.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{marker::PhantomData, mem::MaybeUninit};

use ogive_core::{Array, DType, Element, Host, Layout, Memory, Result};

pub(crate) fn allocate(dtype: DType, shape: &[usize]) -> Result<Array> {
    let len = Layout::contiguous(shape).len();
    let memory = Host::reserve(dtype, len)?;
    prefer_huge_pages(memory.data().as_ptr(), len * dtype.size());
    Ok(Array::new(memory, dtype, shape))
}

/// Faulting in a large output 4 KiB at a time takes longer than most kernels do.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(crate) fn prefer_huge_pages(start: *const u8, bytes: usize) {
    #[cfg(target_os = "linux")]
    if bytes >= 4 << 20 {
        let skip = start.align_offset(1 << 16);
        // SAFETY: this advice changes neither contents nor access, and its failure is harmless.
        unsafe {
            libc::madvise(start.wrapping_add(skip).cast_mut().cast(), bytes - skip, libc::MADV_HUGEPAGE)
        };
    }
}

/// How a kernel ended. One that fails or panics may leave parts of its outputs uninitialised.
#[must_use]
pub(crate) struct Attempt(std::thread::Result<Result<()>>);

pub(crate) fn attempt(kernel: impl FnOnce() -> Result<()>) -> Attempt {
    Attempt(catch_unwind(AssertUnwindSafe(|| crate::float_mode::standard(kernel))))
}

impl Attempt {
    /// Ends as the kernel did. Unless it succeeded, its outputs first lose their memory, so none can be read.
    pub fn or_empty<'a>(self, outputs: impl IntoIterator<Item = &'a mut Array>) -> Result<()> {
        if !matches!(self.0, Ok(Ok(()))) {
            outputs.into_iter().for_each(|output| *output.memory_mut() = Vec::<u8>::new().into());
        }
        self.0.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

/// An output that tasks fill in disjoint parts, with no pass to zero it first.
#[derive(Clone, Copy)]
pub(crate) struct Sink<'a, T> {
    start: *mut MaybeUninit<T>,
    len: usize,
    array: PhantomData<&'a mut [T]>,
}

// SAFETY: the only access is through `part`, whose callers keep to disjoint ranges.
unsafe impl<T: Send> Send for Sink<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Send> Sync for Sink<'_, T> {}

impl<'a, T: Element> Sink<'a, T> {
    /// # Safety
    /// Every element must be written before the array is read.
    pub unsafe fn new(array: &'a mut Array) -> Self {
        let len = array.len();
        // SAFETY: passed on to the caller.
        let values = unsafe { array.memory_mut().overwrite(len) };
        Self { start: values.as_mut_ptr(), len, array: PhantomData }
    }
}

impl<'a, T: Copy> Sink<'a, T> {
    /// # Safety
    /// No element may be left uninitialised.
    pub unsafe fn over(values: &'a mut [T]) -> Self {
        Self { start: values.as_mut_ptr().cast(), len: values.len(), array: PhantomData }
    }

    pub fn start(self) -> *const u8 {
        self.start.cast_const().cast()
    }

    /// # Safety
    /// No other reference to these elements may be in use.
    pub unsafe fn part(self, offset: usize, len: usize) -> &'a mut [MaybeUninit<T>] {
        assert!(offset <= self.len && len <= self.len - offset, "a write is outside its output");
        // SAFETY: the range was checked, and the caller has it to itself.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(offset), len) }
    }
}
