//! Stable argsort as a plain sort: each key and its index are packed into one i64.
//!
//! Where they do not both fit, the key loses its low bits, and the few runs that then tie are sorted again.

use crate::stats::key::Key;
use crate::stats::order::Wanted;
use crate::stats::rows::Rows;

#[derive(Clone, Copy)]
pub(in crate::stats) struct Packing {
    least: i64,
    /// How many low bits of a key are dropped.
    dropped: u32,
    index_bits: u32,
}

impl Packing {
    /// For keys from `least` to `greatest`, in rows of `len`.
    pub fn new<K: Key>([least, greatest]: [K; 2], len: usize) -> Self {
        let (least, index_bits) = (least.into(), len.next_power_of_two().ilog2());
        let key_bits = 64 - greatest.into().wrapping_sub(least).leading_zeros();
        Self { least, dropped: (key_bits + index_bits).saturating_sub(63), index_bits }
    }

    #[inline(always)]
    pub fn pack<K: Key>(&self, key: K, index: usize) -> i64 {
        let kept = (key.into().wrapping_sub(self.least) as u64).wrapping_shr(self.dropped);
        (kept.wrapping_shl(self.index_bits) | index as u64) as i64
    }

    /// Packs consecutive keys, the first of which has the index `start`.
    #[inline(never)]
    pub fn pack_all<K: Key>(self, rows: &Rows<'_, K>, keys: &[K], start: usize, packed: &mut [i64]) {
        vectorized!(rows.codec.set, _ => for (i, (packed, &key)) in packed.iter_mut().zip(keys).enumerate() {
            *packed = self.pack(key, start.wrapping_add(i));
        });
    }

    #[inline(always)]
    pub fn index(&self, packed: i64) -> usize {
        (packed & !(-1_i64).wrapping_shl(self.index_bits)) as usize
    }

    /// The key, if none of it was dropped.
    #[inline(always)]
    pub fn key<K: Key>(&self, packed: i64) -> Option<K> {
        (self.dropped == 0)
            .then(|| K::truncate(packed.wrapping_shr(self.index_bits).wrapping_add(self.least)))
    }

    /// Whether these may be in the wrong order after a plain sort.
    #[inline(always)]
    pub fn tie(&self, a: i64, b: i64) -> bool {
        self.dropped > 0 && (a ^ b).wrapping_shr(self.index_bits) == 0
    }

    /// Finishes a sort of packed keys. Afterwards they still give their indices, and [`key`](Self::key) holds.
    pub fn break_ties<K: Key>(&self, rows: &Rows<'_, K>, mut packed: &mut [i64], key: &dyn Fn(usize) -> K) {
        if self.dropped == 0 {
            return;
        }
        while let Some(start) = packed.windows(2).position(|pair| self.tie(pair[0], pair[1])) {
            let len = packed[start..].iter().take_while(|&&other| self.tie(packed[start], other)).count();
            let (run, rest) = packed[start..].split_at_mut(len);
            let keys = run.iter().map(|&item| key(self.index(item)));
            let bounds = keys.fold([K::MAX, K::MIN], |[low, high], key| [low.min(key), high.max(key)]);
            if bounds[0] < bounds[1] {
                // The run's keys differ only in the dropped bits, so each round leaves fewer to drop.
                let finer = Self::new(bounds, rows.len);
                run.iter_mut().for_each(|item| *item = finer.pack(key(self.index(*item)), self.index(*item)));
                rows.sorter.order(run, Wanted::ALL);
                finer.break_ties(rows, run, key);
            }
            packed = rest;
        }
    }
}

/// Stable argsort of a row that is in memory.
#[derive(Default)]
pub(in crate::stats) struct ArgSorter<K> {
    copy: Vec<K>,
    packed: Vec<i64>,
}

impl<K: Key> ArgSorter<K> {
    /// The indices of the first `count` keys in order.
    pub fn first(&mut self, rows: &Rows<'_, K>, keys: &[K], count: usize) -> &[i64] {
        let packing = Packing::new(crate::stats::key::bounds(rows.codec.set, keys), keys.len());
        let mut packed = crate::stats::room(&mut self.packed, keys.len());
        packing.pack_all(rows, keys, 0, packed);
        if count <= keys.len() / 2 {
            self.copy.clear();
            self.copy.extend_from_slice(keys);
            rows.sorter.order(&mut self.copy, Wanted::ranks(&[count - 1]));
            let (last, mut kept) = (self.copy[count - 1], 0);
            for (i, &key) in keys.iter().enumerate() {
                packed[kept] = packed[i];
                kept += usize::from(key <= last);
            }
            packed = &mut packed[..kept];
        }
        rows.sorter.order(packed, Wanted::ALL);
        packing.break_ties(rows, packed, &|index| keys[index]);
        packed[..count].iter_mut().for_each(|item| *item = packing.index(*item) as i64);
        &packed[..count]
    }
}
