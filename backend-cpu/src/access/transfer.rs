//! Copies between a block of a strided array and a packed copy of it, in either direction.

use std::{ops::Range, ptr, slice};

use ogive_core::DType;

use super::convert::{convert, is_same};
use super::{Walk, bytes};
use crate::simd::prefetch;

/// The shortest runs that are worth a call each: to copy or store them, and to convert them as they are read.
const COPIED_RUN: usize = 16;
const CONVERTED_RUN: usize = 64;
/// Columns that are moved together: few enough that their cache lines stay, whatever the stride.
const GROUP: usize = 8;
/// How many columns ahead a transposition prefetches.
const AHEAD: usize = 3 * GROUP;

/// Scratch for blocks with short runs.
#[derive(Clone, Default)]
pub(super) struct Staging {
    offsets: Vec<usize>,
    /// A packed copy in the array's own type, so that one call converts it all.
    raw: Vec<u64>,
}

/// A block of an array: each value is at one of `lines` plus the offset of an index in `range`.
pub(super) struct Transfer<'a> {
    pub array: *mut u8,
    pub dtype: DType,
    pub lines: &'a [usize],
    pub walk: &'a Walk,
    pub range: Range<usize>,
}

impl Transfer<'_> {
    /// Fills `packed` with the block's lines, in the type `work`.
    ///
    /// # Safety
    /// The block must be initialised and inside the array, which must be aligned.
    pub unsafe fn read(&self, work: DType, packed: &mut [u8], staging: &mut Staging) {
        // SAFETY: passed on to the caller. Only `packed` is written.
        unsafe { self.run::<false>(work, packed, staging) }
    }

    /// Stores `packed`, which holds the block's lines in the type `work`.
    ///
    /// # Safety
    /// The block must be inside the array, which must be aligned, and must not be in other use.
    pub unsafe fn write(&self, work: DType, packed: &[u8], staging: &mut Staging) {
        // SAFETY: passed on to the caller. Only the array is written.
        unsafe { self.run::<true>(work, ptr::from_ref(packed).cast_mut(), staging) }
    }

    /// # Safety
    /// As for `write` if `STORE`, and otherwise as for `read`.
    unsafe fn run<const STORE: bool>(&self, work: DType, packed: *mut [u8], staging: &mut Staging) {
        let (width, size) = (self.range.len(), self.dtype.size());
        let (count, same) = (self.lines.len() * width, is_same(self.dtype, work));
        assert!(packed.len() == count * work.size());
        assert!(packed.addr().is_multiple_of(work.size().min(align_of::<u64>())));
        let packed = packed.cast::<u8>();
        // Converts between `len` consecutive values of the array's type and as many of the type `other`.
        let exchange = |own: *mut u8, other: DType, packed: *mut u8, len: usize| {
            // SAFETY: each call below passes that many values on both sides, and the side that is read is initialised.
            unsafe {
                if STORE {
                    convert(other, slice::from_raw_parts(packed, len * other.size()), self.dtype, own);
                } else {
                    convert(self.dtype, slice::from_raw_parts(own, len * size), other, packed);
                }
            }
        };
        let has_runs =
            |shortest: usize| self.walk.step() == 1 && self.walk.run.min(width) >= shortest.min(count);
        let by_runs = |other: DType, packed: *mut u8| {
            let (other_size, copies) = (other.size(), is_same(self.dtype, other));
            self.walk.runs(self.range.clone(), |offset, piece| {
                for (index, line) in self.lines.iter().enumerate() {
                    let own = self.array.wrapping_add(line.wrapping_add(offset) * size);
                    let packed = packed.wrapping_add((index * width + piece.start) * other_size);
                    if copies {
                        let (from, to) = if STORE { (packed, own) } else { (own, packed) };
                        // SAFETY: the run lies in the block on both sides.
                        unsafe { ptr::copy_nonoverlapping(from, to, piece.len() * size) };
                    } else {
                        exchange(own, other, packed, piece.len());
                    }
                }
            });
        };
        if has_runs(if same || STORE { COPIED_RUN } else { CONVERTED_RUN }) {
            return by_runs(work, packed);
        }
        let raw = if same { packed } else { bytes(&mut staging.raw, count * size).as_mut_ptr() };
        if STORE && !same {
            exchange(raw, work, packed, count);
        }
        // SAFETY: `raw` is aligned and holds the block, and the rest is passed on to the caller.
        unsafe {
            match size {
                _ if has_runs(COPIED_RUN) => by_runs(self.dtype, raw),
                1 => self.copy::<u8, STORE>(raw.cast(), &mut staging.offsets),
                2 => self.copy::<u16, STORE>(raw.cast(), &mut staging.offsets),
                4 => self.copy::<u32, STORE>(raw.cast(), &mut staging.offsets),
                _ => self.copy::<u64, STORE>(raw.cast(), &mut staging.offsets),
            }
        }
        if !STORE && !same {
            exchange(raw, work, packed, count);
        }
    }

    /// Moves the elements one by one. Only their size matters, which is that of `T`.
    ///
    /// # Safety
    /// As for `run`, and `packed` must be aligned and hold the block.
    unsafe fn copy<T: Copy, const STORE: bool>(&self, packed: *mut T, offsets: &mut Vec<usize>) {
        let (array, width, step) = (self.array.cast::<T>(), self.range.len(), self.walk.step());
        let copy = |own: *mut T, packed: *mut T| {
            let (from, to) = if STORE { (packed, own) } else { (own, packed) };
            // SAFETY: each call below passes an element of the block on both sides.
            unsafe { to.write(from.read()) };
        };
        if let [line] = *self.lines {
            return self.walk.runs(self.range.clone(), |offset, piece| {
                let first = array.wrapping_add(line.wrapping_add(offset));
                if step == 0 && !STORE {
                    // SAFETY: the run is one element, repeated, and `packed` is an initialised slice that has room for it.
                    unsafe { slice::from_raw_parts_mut(packed.add(piece.start), piece.len()).fill(*first) };
                } else {
                    (0..)
                        .zip(piece)
                        .for_each(|(i, at)| copy(first.wrapping_offset(i * step), packed.wrapping_add(at)));
                }
            });
        }
        let copy_columns = |columns: &[usize], first: usize| {
            let mut packed = packed.wrapping_add(first);
            for &line in self.lines {
                for (i, &offset) in columns.iter().enumerate() {
                    copy(array.wrapping_add(line).wrapping_add(offset), packed.wrapping_add(i));
                }
                packed = packed.wrapping_add(width);
            }
        };
        self.walk.offsets(self.range.clone(), 0, offsets);
        let far_apart = step.unsigned_abs() * size_of::<T>() > 256;
        let (groups, rest) = offsets.as_chunks::<GROUP>();
        for (index, &group) in groups.iter().enumerate() {
            if far_apart && let Some(ahead) = groups.get(index + AHEAD / GROUP) {
                for &line in self.lines.iter().step_by(64 / size_of::<T>()).chain(self.lines.last()) {
                    ahead.iter().for_each(|&offset| prefetch(array.wrapping_add(line).wrapping_add(offset)));
                }
            }
            copy_columns(&group, index * GROUP);
        }
        copy_columns(rest, width - rest.len());
    }
}
