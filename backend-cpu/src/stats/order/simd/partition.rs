//! Splits keys around a pivot, a vector at a time.
//!
//! Each vector is shuffled so that its lesser keys come first, and is stored whole on both sides; the keys that
//! land on the wrong side are overwritten later.

use std::{mem::MaybeUninit, ptr};

use fearless_simd::Simd;

use super::vector::{Instructions, Vector};
use crate::stats::{key::Key, prefetch};

/// The keys that a partition reads from one end before it chooses an end again.
const BLOCK: usize = 256;
/// The keys that it needs room for.
const SCRATCH: usize = 8 * BLOCK;

/// Where the next keys go: `left` moves up, and `right` moves down.
struct Sides<K> {
    token: Instructions,
    pivot: K,
    left: *mut K,
    right: *mut K,
}

impl<K: Key> Sides<K> {
    const LEN: usize = Vector::<K>::LEN;

    /// Places `count` vectors that lie `step` keys apart.
    ///
    /// # Safety
    /// They must be readable, and whenever one is placed there must be a free vector on each side.
    #[inline(always)]
    unsafe fn place(&mut self, mut from: *const K, step: isize, count: usize) {
        let pivot = Vector::splat(self.token, self.pivot);
        let (mut left, mut right) = (self.left, self.right.wrapping_sub(Self::LEN));
        for _ in 0..count {
            // SAFETY: passed on to the caller.
            unsafe {
                let keys = Vector::load(self.token, from);
                let greater = keys.greater(pivot);
                let (keys, moved) = (keys.clear_first(greater), greater.count());
                keys.store(left);
                keys.store(right);
                (left, right) = (left.wrapping_add(Self::LEN).wrapping_sub(moved), right.wrapping_sub(moved));
            }
            from = from.wrapping_offset(step);
        }
        (self.left, self.right) = (left, right.wrapping_add(Self::LEN));
    }

    /// # Safety
    /// The keys must be readable, and whenever one is placed there must be a free key on each side.
    #[inline(always)]
    unsafe fn place_singly(&mut self, from: *const K, count: usize) {
        for i in 0..count {
            // SAFETY: passed on to the caller.
            unsafe {
                let key = from.wrapping_add(i).read();
                self.left.write(key);
                self.right.wrapping_sub(1).write(key);
                self.left = self.left.wrapping_add(usize::from(key <= self.pivot));
                self.right = self.right.wrapping_sub(usize::from(key > self.pivot));
            }
        }
    }
}

/// Moves the keys that are at most `pivot` to the front, and counts them.
#[inline(never)]
pub(in crate::stats::order) fn partition<K: Key>(token: Instructions, keys: &mut [K], pivot: K) -> usize {
    let (start, len, lanes) = (keys.as_mut_ptr(), keys.len(), Vector::<K>::LEN);
    let mut scratch = MaybeUninit::<[K; SCRATCH]>::uninit();
    let scratch = scratch.as_mut_ptr().cast::<K>();
    token.vectorize(
        #[inline(always)]
        move || {
            let mut sides = Sides { token, pivot, left: start, right: start.wrapping_add(len) };
            if len <= SCRATCH - lanes {
                sides.right = scratch.wrapping_add(SCRATCH);
                // SAFETY: lesser keys overwrite only those already read, and the scratch holds all the others.
                unsafe {
                    sides.place(start, lanes as isize, len / lanes);
                    sides.place_singly(start.add(len - len % lanes), len % lanes);
                    let greater = scratch.add(SCRATCH).offset_from_unsigned(sides.right);
                    ptr::copy_nonoverlapping(sides.right, sides.left, greater);
                    return len - greater;
                }
            }
            // SAFETY: setting the ends aside frees two blocks or more, and each block read frees what it fills.
            // The end with less room is read next, away from its side, so the other has room for the block.
            // The keys set aside then fill the gap, which by then is a whole number of vectors.
            unsafe {
                let odd = len % BLOCK;
                let (mut low, mut high) = (start.add(BLOCK + odd), start.add(len - BLOCK));
                ptr::copy_nonoverlapping(start, scratch, BLOCK + odd);
                ptr::copy_nonoverlapping(high, scratch.add(BLOCK + odd), BLOCK);
                while low < high {
                    if low.offset_from(sides.left) <= sides.right.offset_from(high) {
                        sides.place(low, lanes as isize, BLOCK / lanes);
                        low = low.add(BLOCK);
                    } else {
                        sides.place(high.sub(lanes), -(lanes as isize), BLOCK / lanes);
                        high = high.sub(BLOCK);
                    }
                }
                sides.place_singly(scratch, odd % lanes);
                sides.place(scratch.add(odd % lanes), lanes as isize, (2 * BLOCK + odd) / lanes);
                sides.left.offset_from_unsigned(start)
            }
        },
    )
}

/// Copies the keys from `low` to `high` to the front of `kept`, and says how many are below and how many kept.
///
/// It does whole vectors only, and returns the rest.
#[inline(never)]
pub(in crate::stats::order) fn within<'a, K: Key>(
    token: Instructions,
    keys: &'a [K],
    [low, high]: [K; 2],
    kept: &mut [K],
    ahead: *const u8,
) -> ([usize; 2], &'a [K]) {
    let (lanes, kept) = (Vector::<K>::LEN, kept[..keys.len()].as_mut_ptr());
    token.vectorize(
        #[inline(always)]
        move || {
            let (low, high) = (Vector::splat(token, low), Vector::splat(token, high));
            let (mut below, mut count, vectors) = (0_usize, 0_usize, keys.chunks_exact(lanes));
            let rest = vectors.remainder();
            for (index, vector) in vectors.enumerate() {
                prefetch(ahead.wrapping_add(32 * index));
                // SAFETY: the chunk is a vector, and no more keys have been kept than came before it.
                unsafe {
                    let vector = Vector::load(token, vector.as_ptr());
                    let under = low.greater(vector);
                    let outside = under | vector.greater(high);
                    vector.clear_first(outside).store(kept.wrapping_add(count));
                    below = below.wrapping_add(under.count());
                    count = count.wrapping_add(lanes).wrapping_sub(outside.count());
                }
            }
            ([below, count], rest)
        },
    )
}
