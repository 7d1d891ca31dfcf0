//! Sorts one long row with all threads.
//!
//! The row is sorted in its output where that can hold the keys. Otherwise, and for a top-k, selection cuts the
//! order into *batches* that need no more scratch than the row's own size, and each is gathered and sorted.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use ogive_core::{DType, Result};

use super::{Outputs, packed::Packing};
use crate::output::allocate;
use crate::stats::access::{Block, Buffers, Target};
use crate::stats::key::{Key, bounds};
use crate::stats::order::Wanted;
use crate::stats::rows::{CHUNK, Rows, TASK};
use crate::stats::select::{bands, locate::locate_long};
use crate::stats::{pieces, room};

/// A key and its column, which together order a row with no ties.
type Place<K> = (K, usize);

/// Turns consecutive keys, from some column on, into the items that are sorted.
type Make<'a, K, T> = &'a (dyn Fn(&[K], usize, &mut [T]) + Sync);

/// Some consecutive ranks of a row.
struct Batch<'a, K> {
    rows: &'a Rows<'a, K>,
    row: usize,
    ranks: Range<usize>,
    /// The place of the first rank, and of the one after the last.
    places: Range<Place<K>>,
}

/// Sorts `row` into `output_row` of the outputs.
pub(in crate::stats) fn sort<K: Key>(
    rows: &Rows<'_, K>,
    row: usize,
    outputs: &Outputs<'_>,
    output_row: usize,
) -> Result<()> {
    let (target, work, item) = match (&outputs.indices, &outputs.values) {
        (Some(indices), _) => (indices, DType::I64, DType::I64),
        (None, Some(values)) => (values, rows.codec.work, K::DTYPE),
        (None, None) => return Ok(()),
    };
    let in_place = target.dense_row(work, output_row);
    let size = if in_place.is_some() {
        outputs.count
    } else {
        rows.bytes().div_ceil(item.size()).min(outputs.count)
    };
    let mut places = vec![(K::MIN, 0)];
    for Range { end, .. } in pieces(0..outputs.count, size) {
        places.push(if end < rows.len { place(rows, row, end)? } else { (K::MAX, usize::MAX) });
    }
    let mut scratch = allocate(item, &[if in_place.is_some() { 1 } else { size }])?;
    // SAFETY: it is read only through `gather`, which writes it first.
    let scratch = unsafe { Target::new(&mut scratch, &[0]) };
    let (space, start) = in_place.as_ref().map_or((&scratch, 0), |range| (target, range.start));

    for (ranks, ends) in pieces(0..outputs.count, size).zip(places.windows(2)) {
        let batch = Batch { rows, row, ranks, places: ends[0]..ends[1] };
        // SAFETY: the space has room for a batch, and this call has it and the outputs' row to itself.
        unsafe {
            if outputs.indices.is_some() {
                batch.sort_with_indices(space, start, outputs, output_row, in_place.is_some());
            } else {
                let keys = batch.gather(space, start, &|keys, _, to| to.copy_from_slice(keys));
                rows.sorter.order_together(rows.threads, keys, Wanted::ALL, &|keys| rows.codec.decode(keys));
                let chunks = keys.chunks(TASK).zip(pieces(batch.ranks, TASK)).take(if in_place.is_some() {
                    0
                } else {
                    usize::MAX
                });
                rows.threads.for_each(chunks, Buffers::default, |buffers, (values, columns)| {
                    target.write(work, &Block::of_row(output_row, columns), values, buffers);
                });
            }
        }
    }
    Ok(())
}

fn place<K: Key>(rows: &Rows<'_, K>, row: usize, rank: usize) -> Result<Place<K>> {
    let keys = bands::select(rows, row, &|_| vec![rank])?.1;
    Ok((keys[0], locate_long(rows, row, &[rank], &keys)[0] as usize))
}

/// All the keys of a row, in `space`.
///
/// # Safety
/// `space` must hold a row, and not be in other use.
pub(in crate::stats) unsafe fn copy<'a, K: Key>(
    rows: &Rows<'_, K>,
    row: usize,
    space: &Target<'a>,
) -> &'a mut [K] {
    let batch = Batch { rows, row, ranks: 0..rows.len, places: (K::MIN, 0)..(K::MAX, usize::MAX) };
    // SAFETY: passed on to the caller.
    unsafe { batch.gather(space, 0, &|keys, _, to| to.copy_from_slice(keys)) }
}

impl<K: Key> Batch<'_, K> {
    /// Collects the batch in any order.
    ///
    /// # Safety
    /// From `start` on, `space` must have room for the batch and not be in other use.
    unsafe fn gather<'a, T: Key>(
        &self,
        space: &Target<'a>,
        start: usize,
        make: Make<'_, K, T>,
    ) -> &'a mut [T] {
        let (rows, Range { start: first, end }) = (self.rows, self.places.clone());
        let (whole, filled) = (self.ranks.len() == rows.len, AtomicUsize::new(0));
        rows.map(&|columns, reader| {
            let mut items = [T::default(); CHUNK];
            let mut kept = Vec::new();
            rows.scan(self.row, columns, reader, &mut |column, keys| {
                let mut count = keys.len();
                let ahead = rows.ahead(self.row, column);
                if !whole && rows.sorter.within(keys, [first.0, end.0], room(&mut kept, count), ahead)[1] == 0
                {
                    return;
                }
                make(keys, column, &mut items[..count]);
                if !whole {
                    count = 0;
                    for (i, &key) in keys.iter().enumerate() {
                        items[count] = items[i];
                        let reaches =
                            |(bound, at): Place<K>| (key > bound) | ((key == bound) & (column + i >= at));
                        count += usize::from(reaches(first) & !reaches(end));
                    }
                }
                let at = if whole { column } else { filled.fetch_add(count, Ordering::Relaxed) };
                assert!(at + count <= self.ranks.len());
                // SAFETY: each chunk has a range of its own, inside the batch.
                unsafe { space.part(start + at..start + at + count) }.write_copy_of_slice(&items[..count]);
            });
        });
        assert!(whole || filled.into_inner() == self.ranks.len());
        // SAFETY: the chunks have filled it.
        unsafe { space.part(start..start + self.ranks.len()).assume_init_mut() }
    }

    /// # Safety
    /// As for `gather`; and the outputs' row must not be in other use, but as the `space` if `in_place`.
    unsafe fn sort_with_indices(
        &self,
        space: &Target<'_>,
        start: usize,
        outputs: &Outputs<'_>,
        output_row: usize,
        in_place: bool,
    ) {
        let rows = self.rows;
        let packing = Packing::new(self.key_bounds(), rows.len);
        // SAFETY: passed on to the caller.
        let mut packed = unsafe {
            self.gather(space, start, &|keys, column, to| packing.pack_all(rows, keys, column, to))
        };
        rows.sorter.order_together(rows.threads, packed, Wanted::ALL, &|_| {});

        // No task may end inside a run of ties.
        let (mut tasks, mut rank) = (Vec::new(), self.ranks.start);
        while let Some(&last) = packed[..packed.len().min(TASK)].last() {
            let len = packed.partition_point(|&item| item <= last || packing.tie(item, last));
            let (task, rest) = packed.split_at_mut(len);
            tasks.push((rank, task));
            (packed, rank) = (rest, rank + len);
        }
        rows.threads.for_each(
            tasks.into_iter(),
            <(Buffers, Vec<K>)>::default,
            |(buffers, keys), (rank, packed)| {
                let key = |index| rows.key(self.row, index);
                packing.break_ties(rows, packed, &key);
                for (columns, packed) in
                    pieces(rank..rank + packed.len(), CHUNK).zip(packed.chunks_mut(CHUNK))
                {
                    let block = Block::of_row(output_row, columns);
                    if let Some(values) = &outputs.values {
                        keys.clear();
                        keys.extend(
                            packed
                                .iter()
                                .map(|&item| packing.key(item).unwrap_or_else(|| key(packing.index(item)))),
                        );
                        rows.codec.decode(keys);
                        // SAFETY: each task has ranks of its own.
                        unsafe { values.write(rows.codec.work, &block, keys, buffers) };
                    }
                    packed.iter_mut().for_each(|item| *item = packing.index(*item) as i64);
                    if let Some(indices) = outputs.indices.as_ref().filter(|_| !in_place) {
                        // SAFETY: as above.
                        unsafe { indices.write(DType::I64, &block, packed, buffers) };
                    }
                }
            },
        );
    }

    /// Bounds on the row's keys. Those of a narrow type will do, but wide keys often span few of their bits.
    fn key_bounds(&self) -> [K; 2] {
        if size_of::<K>() < 8 {
            return [K::MIN, K::MAX];
        }
        let join = |[a, b]: [K; 2], [c, d]: [K; 2]| [a.min(c), b.max(d)];
        let parts = self.rows.map(&|columns, reader| {
            let mut all = [K::MAX, K::MIN];
            self.rows.scan(self.row, columns, reader, &mut |_, keys| {
                all = join(all, bounds(self.rows.codec.set, keys))
            });
            all
        });
        parts.into_iter().fold([K::MAX, K::MIN], join)
    }
}
