//! Slices that several threads write to, at places that are not known beforehand.

use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::{marker::PhantomData, mem::MaybeUninit};

use bytemuck::{Pod, cast};

/// Room that threads fill with pieces, in the order that they arrive.
pub(crate) struct Collector<'a, T> {
    start: *mut T,
    len: usize,
    filled: AtomicUsize,
    room: PhantomData<&'a mut [MaybeUninit<T>]>,
}

// SAFETY: each push writes to a range of its own.
unsafe impl<T: Send> Sync for Collector<'_, T> {}

impl<'a, T: Pod> Collector<'a, T> {
    pub(super) fn new(room: &'a mut [MaybeUninit<T>]) -> Self {
        Self {
            start: room.as_mut_ptr().cast(),
            len: room.len(),
            filled: AtomicUsize::new(0),
            room: PhantomData,
        }
    }

    pub fn push(&self, values: &[T]) {
        let reserve = |at: usize| (values.len() <= self.len - at).then(|| at + values.len());
        let at = self.filled.fetch_update(Relaxed, Relaxed, reserve).expect("there is room for the values");
        // SAFETY: the range is inside the room, and no other push gets it.
        unsafe { self.start.add(at).copy_from_nonoverlapping(values.as_ptr(), values.len()) };
    }

    pub(super) fn is_full(&mut self) -> bool {
        *self.filled.get_mut() == self.len
    }
}

/// Elements of 2, 4 or 8 bytes that any thread may change. If two change the same one, a change may be lost, but
/// there is no data race.
pub(crate) struct Atomics<'a, T> {
    start: *mut T,
    len: usize,
    values: PhantomData<&'a mut [T]>,
}

// SAFETY: every access is atomic.
unsafe impl<T: Send> Sync for Atomics<'_, T> {}

impl<'a, T: Pod> Atomics<'a, T> {
    pub fn new(values: &'a mut [T]) -> Self {
        assert!(matches!(size_of::<T>(), 2 | 4 | 8) && values.as_ptr().addr().is_multiple_of(size_of::<T>()));
        Self { start: values.as_mut_ptr(), len: values.len(), values: PhantomData }
    }

    /// A plain load and a plain store, which cost no more than those that are not atomic.
    #[inline(always)]
    pub fn update(&self, index: usize, change: impl FnOnce(T) -> T) {
        assert!(index < self.len);
        macro_rules! update_as {
            ($atomic:ty) => {{
                // SAFETY: the element is in the slice, has this size and alignment, and is only used atomically.
                let element = unsafe { <$atomic>::from_ptr(self.start.add(index).cast()) };
                element.store(cast(change(cast(element.load(Relaxed)))), Relaxed);
            }};
        }
        match size_of::<T>() {
            2 => update_as!(AtomicU16),
            4 => update_as!(AtomicU32),
            _ => update_as!(AtomicU64),
        }
    }
}
