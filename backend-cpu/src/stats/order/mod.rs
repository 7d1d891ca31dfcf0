//! Puts keys in order, wholly or only at some ranks: one quicksort serves sorting and selection.

pub(super) mod lanes;
mod parallel;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod simd;

use std::ops::Range;

use super::{key::Key, scramble};
use crate::InstructionSet;

/// The ranks that must end up with the keys that a full sort would give them. No key before such a rank is
/// greater, and none after it is less.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    /// All below this.
    prefix: usize,
    /// And these, in rising order.
    ranks: &'a [usize],
}

impl<'a> Wanted<'a> {
    pub const ALL: Self = Self::first(usize::MAX);

    pub const fn first(count: usize) -> Self {
        Self { prefix: count, ranks: &[] }
    }

    pub fn ranks(ranks: &'a [usize]) -> Self {
        Self { prefix: 0, ranks }
    }

    /// Those that bear on `range`, unless it needs no work.
    #[inline]
    fn within(self, range: &Range<usize>) -> Option<Self> {
        let below = |end: usize| self.ranks.partition_point(|&rank| rank < end);
        let ranks = &self.ranks[below(range.start)..below(range.end)];
        (range.len() > 1 && (range.start < self.prefix || !ranks.is_empty()))
            .then_some(Self { ranks, ..self })
    }
}

/// Sorts and filters with AVX2 or NEON if there is either, and otherwise with the standard library.
#[derive(Clone, Copy)]
pub(super) struct Sorter {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    simd: Option<simd::Instructions>,
}

impl Sorter {
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_variables))]
    pub fn new(set: InstructionSet) -> Self {
        Self {
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            simd: simd::instructions(set),
        }
    }

    pub fn order<K: Key>(&self, keys: &mut [K], wanted: Wanted<'_>) {
        self.order_part(keys, 0, wanted);
    }

    /// Orders keys whose first has the rank `base`.
    fn order_part<K: Key>(&self, keys: &mut [K], base: usize, wanted: Wanted<'_>) {
        let budget = 2 * keys.len().max(1).ilog2() + 4;
        self.descend(keys, base, 0..keys.len(), wanted, budget);
    }

    fn descend<K: Key>(
        &self,
        keys: &mut [K],
        base: usize,
        mut range: Range<usize>,
        mut wanted: Wanted<'_>,
        mut budget: u32,
    ) {
        while let Some(inside) = wanted.within(&(base + range.start..base + range.end)) {
            if self.finishes(keys, range.clone(), base + range.end <= wanted.prefix) {
                return;
            }
            // Pivots have been bad too often, so time is kept to n log n by other means.
            if budget == 0 {
                return keys[range].sort_unstable();
            }
            (wanted, budget) = (inside, budget - 1);
            let settled = self.split(&mut keys[range.clone()]);
            self.descend(keys, base, range.start..range.start + settled.start, wanted, budget);
            range.start += settled.end;
        }
    }

    /// Sorts `range` if it needs no more splitting.
    #[inline]
    fn finishes<K: Key>(&self, keys: &mut [K], range: Range<usize>, all_wanted: bool) -> bool {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if let Some(token) = self.simd {
            // A large network pays only if it is nearly full, and no part of it could be skipped.
            let fits =
                |&len: &usize| len * size_of::<K>() <= 1024 || (all_wanted && 4 * range.len() >= 3 * len);
            let Some(len) = simd::window::<K>(range.len()).filter(fits) else { return false };
            // The keys on either side are already apart from these, so sorting some of them too does no harm.
            let window = keys.len().checked_sub(len).map(|last| range.start.min(last));
            simd::sort_window(token, &mut keys[window.map_or(range, |start| start..start + len)]);
            return true;
        }
        let finishes = all_wanted || range.len() <= 32;
        if finishes {
            keys[range].sort_unstable();
        }
        finishes
    }

    /// Splits at least 9 keys into lesser ones, a range of equal ones, and greater ones. Each side is shorter
    /// than the whole.
    fn split<K: Key>(&self, keys: &mut [K]) -> Range<usize> {
        let pivot = self.pivot(keys);
        match self.partition(keys, pivot) {
            lesser if lesser < keys.len() => lesser..lesser,
            all if pivot == K::MIN => 0..all,
            all => self.partition(keys, pivot.minus(K::truncate(1)))..all,
        }
    }

    fn pivot<K: Key>(&self, keys: &[K]) -> K {
        const SAMPLE: usize = 64;
        if keys.len() >= 64 * SAMPLE {
            // Positions that look random are not fooled by periodic data.
            let step = keys.len() / SAMPLE;
            let mut sample: [K; SAMPLE] =
                std::array::from_fn(|i| keys[i * step + scramble((step + i) as u64, step)]);
            self.finishes(&mut sample, 0..SAMPLE, true);
            return sample[SAMPLE / 2];
        }
        let median = |[a, b, c]: [K; 3]| a.min(b).max(a.max(b).min(c));
        let step = keys.len() / 9;
        median([0, 1, 2].map(|i| median([i, i + 3, i + 6].map(|i| keys[i * step + step / 2]))))
    }

    /// Moves the keys that are at most `pivot` to the front, and counts them.
    fn partition<K: Key>(&self, keys: &mut [K], pivot: K) -> usize {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if let Some(token) = self.simd {
            return simd::partition(token, keys, pivot);
        }
        let mut lesser = 0;
        for i in 0..keys.len() {
            let key = keys[i];
            keys.swap(lesser, i);
            lesser += usize::from(key <= pivot);
        }
        lesser
    }

    /// Copies the keys from `low` to `high` to the front of `kept`, and says how many are below and how many kept.
    ///
    /// Meanwhile it may prefetch as many bytes from `ahead`, which can be any address.
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_variables))]
    pub fn within<K: Key>(
        &self,
        keys: &[K],
        [low, high]: [K; 2],
        kept: &mut [K],
        ahead: *const u8,
    ) -> [usize; 2] {
        let mut done = None;
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if let Some(token) = self.simd {
            done.replace(simd::within(token, keys, [low, high], kept, ahead));
        }
        let ([mut below, mut count], rest) = done.take().unwrap_or(([0, 0], keys));
        for &key in rest {
            kept[count] = key;
            below += usize::from(key < low);
            count += usize::from((low <= key) & (key <= high));
        }
        [below, count]
    }
}
