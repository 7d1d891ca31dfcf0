//! Keeps freed buffers for the next request of the same size. An allocator hands large ones back to the system,
//! and faulting them in again takes longer than many kernels do.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Allocators keep smaller buffers themselves.
const SMALLEST: usize = 256 << 10;
const MOST_BYTES: usize = 128 << 20;

/// Buffers with their sizes in bytes, oldest first.
///
/// Freeing a large buffer is a slow system call, so each method unlocks before it drops any.
pub(super) struct Spare<B>(Mutex<VecDeque<(usize, B)>>);

impl<B> Spare<B> {
    pub const fn new() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<(usize, B)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn keep(&self, bytes: usize, buffer: B) {
        if (SMALLEST..=MOST_BYTES).contains(&bytes) {
            let mut kept = self.lock();
            kept.push_back((bytes, buffer));
            let excess = total(&kept).saturating_sub(MOST_BYTES);
            free_oldest(kept, excess);
        }
    }

    /// The newest buffer of this size that `fits`. If there is none, as many bytes are freed to make room for one.
    pub fn take(&self, bytes: usize, fits: impl Fn(&B) -> bool) -> Option<B> {
        if bytes < SMALLEST {
            return None;
        }
        let mut kept = self.lock();
        let Some(index) = kept.iter().rposition(|(size, buffer)| *size == bytes && fits(buffer)) else {
            free_oldest(kept, bytes);
            return None;
        };
        kept.remove(index).map(|(_, buffer)| buffer)
    }

    /// Frees every buffer, and returns their size in bytes.
    pub fn release(&self) -> usize {
        let all = std::mem::take(&mut *self.lock());
        total(&all)
    }
}

fn total<B>(kept: &VecDeque<(usize, B)>) -> usize {
    kept.iter().map(|(bytes, _)| bytes).sum()
}

/// Unlocks, and frees the oldest buffers that come to at least `bytes`.
fn free_oldest<B>(mut kept: MutexGuard<'_, VecDeque<(usize, B)>>, mut bytes: usize) {
    let mut evicted = Vec::new();
    while bytes > 0
        && let Some((size, buffer)) = kept.pop_front()
    {
        bytes = bytes.saturating_sub(size);
        evicted.push(buffer);
    }
    drop(kept);
    drop(evicted);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(sizes: &[usize]) -> Spare<usize> {
        let spare = Spare::new();
        sizes.iter().enumerate().for_each(|(name, &bytes)| spare.keep(bytes, name));
        spare
    }

    fn names(spare: Spare<usize>) -> Vec<usize> {
        spare.0.into_inner().unwrap().into_iter().map(|(_, name)| name).collect()
    }

    #[test]
    fn only_the_newest_large_buffers_are_kept() {
        let half = MOST_BYTES / 2;
        assert_eq!(names(holding(&[half, half, SMALLEST - 1, MOST_BYTES + 1, SMALLEST])), [1, 4]);
    }

    #[test]
    fn a_request_takes_its_match_or_frees_as_much() {
        let spare = holding(&[SMALLEST; 5]);
        assert_eq!(spare.take(SMALLEST, |&name| name < 4), Some(3));
        assert_eq!(spare.take(SMALLEST + 1, |_| true), None);
        assert_eq!(names(spare), [2, 4]);
    }

    #[test]
    fn buffers_are_freed_outside_the_lock() {
        static SPARE: Spare<Probe> = Spare::new();
        struct Probe;
        impl Drop for Probe {
            fn drop(&mut self) {
                assert!(SPARE.0.try_lock().is_ok());
            }
        }
        (0..3).for_each(|_| SPARE.keep(MOST_BYTES / 2, Probe));
        assert!(SPARE.take(SMALLEST, |_| true).is_none());
        assert_eq!([SPARE.release(), SPARE.release()], [MOST_BYTES / 2, 0]);
    }
}
