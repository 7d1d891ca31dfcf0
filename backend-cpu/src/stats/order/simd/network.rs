//! Sorts a power of two of keys with no branch that depends on them.
//!
//! The keys are a matrix with a vector for each row, and are sorted down its columns, so most comparisons need
//! no shuffle. Bitonic merges sort each column and then join the columns, and a transposition puts them in
//! memory order. Each pass does up to three steps on eight vectors in registers.

use std::mem::MaybeUninit;

use fearless_simd::Simd;

use super::vector::{Instructions, Vector};
use crate::stats::key::Key;

/// The most vectors in a window. Beyond this, a partition costs less than the merge that it saves.
const MOST_ROWS: usize = 128;

/// The length of the smallest network that holds `len` keys.
#[inline]
pub(in crate::stats::order) fn window<K: Key>(len: usize) -> Option<usize> {
    let lanes = Vector::<K>::LEN;
    (len <= MOST_ROWS * lanes).then(|| len.next_power_of_two().max(8 * lanes))
}

/// Sorts keys that fit a [`window`]. It is fastest if they fill it.
#[inline(never)]
pub(in crate::stats::order) fn sort_window<K: Key>(token: Instructions, keys: &mut [K]) {
    let (lanes, len) = (Vector::<K>::LEN, window::<K>(keys.len()).expect("the keys fit a window"));
    let mut buffers = MaybeUninit::<[[Vector<K>; MOST_ROWS]; 2]>::uninit();
    let matrix = Matrix { rows: buffers.as_mut_ptr().cast::<Vector<K>>(), len: len / lanes };
    let (given, count) = (keys.as_mut_ptr(), keys.len());
    token.vectorize(
        #[inline(always)]
        // SAFETY: `keys` has the window's length, as does the matrix, which `load` fills before it is read.
        move || unsafe {
            let keys = if count < len { matrix.rows.add(MOST_ROWS).cast::<K>() } else { given };
            if count < len {
                for row in count / lanes..matrix.len {
                    Vector::splat(token, K::MAX).store(keys.add(row * lanes));
                }
                keys.copy_from_nonoverlapping(given, count);
            }
            matrix.load(token, keys);
            matrix.sort();
            matrix.store(keys);
            if count < len {
                given.copy_from_nonoverlapping(keys, count);
            }
        },
    );
}

/// A power of two of rows, at least 8. Its methods need that many at `rows`.
#[derive(Clone, Copy)]
struct Matrix<K> {
    rows: *mut Vector<K>,
    len: usize,
}

/// An array of eight from an expression in its index.
macro_rules! eight {
    ($i:ident => $item:expr) => {
        eight!($i => $item, 0 1 2 3 4 5 6 7)
    };
    ($i:ident => $item:expr, $($index:literal)*) => {
        [$({
            let $i: usize = $index;
            $item
        }),*]
    };
}

/// Puts each listed pair of vectors in order.
macro_rules! exchange {
    ($v:ident: $($i:literal $j:literal),*) => {{
        $([$v[$i], $v[$j]] = $v[$i].ordered::<0>($v[$j]);)*
    }};
}

impl<K: Key> Matrix<K> {
    /// Fills the matrix, with each eight rows sorted by Batcher's odd-even network.
    #[inline(always)]
    unsafe fn load(self, token: Instructions, keys: *const K) {
        for block in 0..self.len / 8 {
            // SAFETY: these rows are in the matrix, and the caller has as many keys.
            unsafe {
                let mut v = eight!(i => Vector::load(token, keys.add((8 * block + i) * Vector::<K>::LEN)));
                exchange!(v: 0 1, 2 3, 4 5, 6 7, 0 2, 1 3, 4 6, 5 7, 1 2, 5 6);
                exchange!(v: 0 4, 1 5, 2 6, 3 7, 2 4, 3 5, 1 2, 3 4, 5 6);
                eight!(i => self.rows.add(8 * block + i).write(v[i]));
            }
        }
    }

    #[inline(always)]
    unsafe fn sort(self) {
        let column_merges = self.len.ilog2() - 3;
        for merge in 0..column_merges + Vector::<K>::LEN.ilog2() {
            // SAFETY: passed on to the caller.
            unsafe {
                let bitonic = match merge.checked_sub(column_merges) {
                    None => self.merge::<0, 0>(16 << merge),
                    Some(0) => self.merge::<1, 1>(self.len),
                    Some(2) if Vector::<K>::LEN == 8 => self.merge::<7, 4>(self.len),
                    Some(_) => self.merge::<3, 2>(self.len),
                };
                self.clean(bitonic);
            }
        }
    }

    /// Starts to merge: compares each key with its mirror image in a span of rows and a group of `X + 1` columns,
    /// and takes the next steps. Returns the length of the bitonic runs that are left.
    #[inline(always)]
    unsafe fn merge<const X: usize, const DOWN: usize>(self, span: usize) -> usize {
        let step = if X == 0 { span / 8 } else { span / 4 };
        let mut first = 0;
        while first < self.len {
            for offset in 0..span / 8 {
                // SAFETY: the eight rows lie in this span.
                unsafe {
                    let (low, high) =
                        (self.rows.add(first + offset), self.rows.add(first + span - 1 - offset));
                    let at = eight!(i => if i < 4 { low.add(i * step) } else { high.sub((7 - i) * step) });
                    let mut v = eight!(i => at[i].read());
                    for i in 0..4 {
                        let [a, b] = v[i].ordered::<DOWN>(v[7 - i].swap_lanes::<X>());
                        (v[i], v[7 - i]) = (a, b.swap_lanes::<X>());
                    }
                    if DOWN > 2 {
                        v = eight!(i => v[i].ordered::<2>(v[i].swap_lanes::<2>())[0]);
                    }
                    if DOWN > 1 {
                        v = eight!(i => v[i].ordered::<1>(v[i].swap_lanes::<1>())[0]);
                    }
                    exchange!(v: 0 2, 1 3, 4 6, 5 7, 0 1, 2 3, 4 5, 6 7);
                    eight!(i => at[i].write(v[i]));
                }
            }
            first += span;
        }
        step
    }

    /// Sorts bitonic runs of this many rows.
    #[inline(always)]
    unsafe fn clean(self, mut run: usize) {
        while run > 1 {
            // SAFETY: passed on to the caller.
            unsafe {
                match run {
                    2 => self.steps::<2>(1),
                    4 => self.steps::<4>(1),
                    _ => self.steps::<8>(run / 8),
                }
            }
            run /= 8;
        }
    }

    /// Sorts bitonic sets of `N` rows that lie `step` apart.
    #[inline(always)]
    unsafe fn steps<const N: usize>(self, step: usize) {
        for set in 0..self.len / 8 {
            let offset = set & (step - 1);
            // SAFETY: the eight rows lie in one run, or for a step of 1 in the matrix.
            unsafe {
                let first = self.rows.add(8 * (set - offset) + offset);
                let mut v = eight!(i => first.add(i * step).read());
                if N > 4 {
                    exchange!(v: 0 4, 1 5, 2 6, 3 7);
                }
                if N > 2 {
                    exchange!(v: 0 2, 1 3, 4 6, 5 7);
                }
                exchange!(v: 0 1, 2 3, 4 5, 6 7);
                eight!(i => first.add(i * step).write(v[i]));
            }
        }
    }

    /// Writes column after column.
    #[inline(always)]
    unsafe fn store(self, keys: *mut K) {
        let lanes = Vector::<K>::LEN;
        for block in 0..self.len / 8 {
            // SAFETY: these rows are in the matrix, and the caller has room for as many keys.
            unsafe {
                let mut v = eight!(i => self.rows.add(8 * block + i).read());
                Vector::transpose(&mut v);
                if lanes == 4 {
                    Vector::transpose(&mut v[4..]);
                }
                eight!(i => v[i].store(keys.add(i % lanes * self.len + 8 * block + i / lanes * lanes)));
            }
        }
    }
}
