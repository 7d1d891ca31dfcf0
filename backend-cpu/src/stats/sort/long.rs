//! Sorts one long row with all threads.
//!
//! The row is sorted in its output where that can hold the keys. Otherwise, and for a top-k, selection cuts the
//! order into *batches* that need no more scratch than the row's own size, and each is gathered and sorted.

use std::ops::Range;

use ogive_core::{DType, Result};

use super::{Targets, packed::Packing};
use crate::access::{Buffers, Output, Target, allocate};
use crate::stats::key::{Key, bounds};
use crate::stats::order::Wanted;
use crate::stats::rows::{CHUNK, Rows, TASK};
use crate::stats::{bands, locate::locate_long, pieces, room};

/// A key and its column, which together order a row with no ties.
type Place<K> = (K, usize);

/// Turns consecutive keys, from some column on, into the items that are sorted.
type Make<'a, K, T> = &'a (dyn Fn(&[K], usize, &mut [T]) + Sync);

/// Some consecutive ranks of a row.
struct Batch<'a, K> {
    rows: &'a Rows<'a, K>,
    row: usize,
    len: usize,
    /// The place of the first rank, and of the one after the last.
    places: Range<Place<K>>,
}

/// Sorts `row` into targets of one row.
pub(in crate::stats) fn sort<K: Key>(rows: &Rows<'_, K>, row: usize, mut targets: Targets<'_>) -> Result<()> {
    let (target, work) = match (&targets.indices, &targets.values) {
        (Some(indices), _) => (indices, DType::I64),
        (None, Some(values)) => (values, rows.codec.work),
        (None, None) => return Ok(()),
    };
    let (count, with_indices) = (target.width(), targets.indices.is_some());
    let in_place = target.can_lend(work, count);
    let size = if in_place { count } else { rows.bytes().div_ceil(work.size()).min(count) };
    let mut places = vec![(K::MIN, 0)];
    for Range { end, .. } in pieces(0..count, size) {
        places.push(if end < rows.len { place(rows, row, end)? } else { (K::MAX, usize::MAX) });
    }
    let mut scratch = allocate(work, &[if in_place { 1 } else { size }])?;
    let mut scratch = Output::flat(&mut scratch);

    for (ranks, ends) in pieces(0..count, size).zip(places.windows(2)) {
        let mut targets = targets.take_columns(ranks.len());
        let own = if with_indices { &mut targets.indices } else { &mut targets.values };
        let space = own.take_if(|_| in_place).unwrap_or_else(|| scratch.target());
        let batch = Batch { rows, row, len: ranks.len(), places: ends[0]..ends[1] };
        if with_indices {
            batch.sort_with_indices(space, targets);
        } else {
            batch.sort(space, targets.values);
        }
    }
    Ok(())
}

fn place<K: Key>(rows: &Rows<'_, K>, row: usize, rank: usize) -> Result<Place<K>> {
    let keys = bands::select(rows, row, &|_| vec![rank])?.1;
    Ok((keys[0], locate_long(rows, row, &[rank], &keys)[0] as usize))
}

impl<K: Key> Batch<'_, K> {
    /// Collects the batch in `space`, in any order, as the bits of the type `work`.
    fn gather<'s, T: Key>(
        &self,
        space: &'s mut Target<'_>,
        work: DType,
        make: Make<'_, K, T>,
    ) -> &'s mut [T] {
        let (rows, Range { start: first, end }) = (self.rows, self.places.clone());
        let whole = self.len == rows.len;
        space.collect(work, self.len, |collector| {
            rows.map(&|columns, reader| {
                let mut items = [T::default(); CHUNK];
                let mut kept = Vec::new();
                rows.scan(self.row, columns, reader, &mut |column, keys| {
                    let mut count = keys.len();
                    let ahead = rows.ahead(self.row, column);
                    if !whole
                        && rows.sorter.within(keys, [first.0, end.0], room(&mut kept, count), ahead)[1] == 0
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
                    collector.push(&items[..count]);
                });
            });
        })
    }

    /// Sorts the batch in `space`, and copies it to `values` unless that space is the output.
    fn sort(&self, mut space: Target<'_>, values: Option<Target<'_>>) {
        let rows = self.rows;
        let keys = self.gather(&mut space, rows.codec.work, &|keys, _, to| to.copy_from_slice(keys));
        rows.sorter.order_together(rows.threads, keys, Wanted::ALL, &|keys| rows.codec.decode(keys));
        if let Some(mut values) = values {
            let tasks = keys.chunks(TASK).map(|keys| (keys, values.take_columns(keys.len())));
            rows.threads.for_each(tasks, Buffers::default, |buffers, (keys, mut values)| {
                values.write(rows.codec.work, false, keys, buffers);
            });
        }
    }

    /// Leaves the batch's indices in `space`, and fills the targets. They have no indices if that space is the output.
    fn sort_with_indices(&self, mut space: Target<'_>, mut targets: Targets<'_>) {
        let rows = self.rows;
        let packing = Packing::new(self.key_bounds(), rows.len);
        let mut packed =
            self.gather(&mut space, DType::I64, &|keys, column, to| packing.pack_all(rows, keys, column, to));
        rows.sorter.order_together(rows.threads, packed, Wanted::ALL, &|_| {});

        // No task may end inside a run of ties.
        let mut tasks = Vec::new();
        while let Some(&last) = packed[..packed.len().min(TASK)].last() {
            let (task, rest) =
                packed.split_at_mut(packed.partition_point(|&item| item <= last || packing.tie(item, last)));
            tasks.push(task);
            packed = rest;
        }
        let tasks = tasks.into_iter().map(|packed| (targets.take_columns(packed.len()), packed));
        rows.threads.for_each(
            tasks,
            <(Buffers, Vec<K>)>::default,
            |(buffers, keys), (mut targets, packed)| {
                let key = |index| rows.key(self.row, index);
                packing.break_ties(rows, packed, &key);
                for packed in packed.chunks_mut(CHUNK) {
                    if let Some(values) = &mut targets.values {
                        keys.clear();
                        keys.extend(
                            packed
                                .iter()
                                .map(|&item| packing.key(item).unwrap_or_else(|| key(packing.index(item)))),
                        );
                        rows.codec.decode(keys);
                        values.write(rows.codec.work, false, keys, buffers);
                    }
                    packed.iter_mut().for_each(|item| *item = packing.index(*item) as i64);
                    if let Some(indices) = &mut targets.indices {
                        indices.append(packed, buffers);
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
