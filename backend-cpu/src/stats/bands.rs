//! Selects from a long row in one pass, without copying it.
//!
//! A sorted sample gives, for each rank, a narrow *band* of keys that almost surely holds it. The pass counts
//! the keys below each band and keeps those inside, and the rank is then found among the few that were kept.

use std::sync::{Mutex, PoisonError};

use ogive_core::Result;

use super::key::{Key, tally};
use super::order::Wanted;
use super::rows::Rows;
use super::{room, scramble};
use crate::access::{Output, allocate};

/// Half the width of a band, in standard deviations of a sample rank, on each attempt.
const WIDTHS: [f64; 2] = [4.0, 7.0];
/// Each band costs a pass over the keys in the cache, so for more than this many a copy is faster.
const MOST_BANDS: usize = 12;

/// The ranks to find, in rising order, given the number of keys that are not NaN.
type Ranks<'a> = &'a dyn Fn(usize) -> Vec<usize>;

/// The number of keys that are not NaN, and the key at each rank.
pub(super) fn select<K: Key>(rows: &Rows<'_, K>, row: usize, ranks: Ranks<'_>) -> Result<(usize, Vec<K>)> {
    if rows.bytes() == rows.len {
        return Ok((rows.len, by_counting(rows, row, &ranks(rows.len))));
    }
    for (attempt, width) in WIDTHS.into_iter().enumerate() {
        let mut bands = choose(rows, row, ranks, attempt, width);
        if bands.len() > MOST_BANDS {
            break;
        }
        let count = fill(rows, row, &bands);
        if let Some(keys) = pick(rows, &mut bands, &ranks(count), count) {
            return Ok((count, keys));
        }
    }
    let mut scratch = allocate(K::DTYPE, &[rows.len])?;
    let mut scratch = Output::flat(&mut scratch);
    let mut space = scratch.target();
    let keys = space.collect(K::DTYPE, rows.len, |collector| {
        rows.map(&|columns, reader| rows.scan(row, columns, reader, &mut |_, keys| collector.push(keys)));
    });
    let count = rows.len - nans(rows, keys);
    let ranks = ranks(count);
    rows.sorter.order_together(rows.threads, keys, Wanted::ranks(&ranks), &|_| {});
    Ok((count, ranks.iter().map(|&rank| keys[rank]).collect()))
}

/// Bytes need no bands, as there are few enough values to count each. In either order their keys fit 9 bits.
fn by_counting<K: Key>(rows: &Rows<'_, K>, row: usize, ranks: &[usize]) -> Vec<K> {
    const HALF: i64 = 256;
    let totals = Mutex::new([0; 2 * HALF as usize]);
    rows.map(&|columns, reader| {
        let mut counts = [0_usize; 2 * HALF as usize];
        rows.scan(row, columns, reader, &mut |_, keys| {
            keys.iter().for_each(|&key| counts[(key.into() + HALF) as usize] += 1);
        });
        let mut totals = totals.lock().unwrap_or_else(PoisonError::into_inner);
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    });
    let mut totals = totals.into_inner().unwrap_or_else(PoisonError::into_inner);
    (1..totals.len()).for_each(|bin| totals[bin] += totals[bin - 1]);
    ranks
        .iter()
        .map(|&rank| K::truncate(totals.partition_point(|&total| total <= rank) as i64 - HALF))
        .collect()
}

/// The number of NaNs, where they come last.
pub(super) fn nans<K: Key>(rows: &Rows<'_, K>, keys: &[K]) -> usize {
    if rows.codec.nan() == Some(K::MAX) { tally(rows.codec.set, keys, K::MAX)[1] } else { 0 }
}

struct Band<K> {
    ends: [K; 2],
    contents: Mutex<Contents<K>>,
}

/// Keys equal to an end are only counted, so that a common value takes no room.
#[derive(Default)]
struct Contents<K> {
    below: usize,
    at_ends: [usize; 2],
    inside: Vec<K>,
}

fn choose<K: Key>(
    rows: &Rows<'_, K>,
    row: usize,
    ranks: Ranks<'_>,
    attempt: usize,
    width: f64,
) -> Vec<Band<K>> {
    // This size balances the cost of the sample, a cache miss for each key, against that of the bands.
    let size = (rows.len as f64).powf(2.0 / 3.0) as usize / 2;
    let scale = rows.len as f64 / size as f64;
    let column = |i: usize| {
        let start = (i as f64 * scale) as usize;
        start
            + scramble((attempt * size + i) as u64, (((i + 1) as f64 * scale) as usize).min(rows.len) - start)
    };
    let mut sample = rows.sample(row, &(0..size).map(column).collect::<Vec<_>>());
    rows.sorter.order(&mut sample, Wanted::ALL);
    let count = rows.len.saturating_sub((nans(rows, &sample) as f64 * scale).ceil() as usize).max(1);

    let mut spans: Vec<[isize; 2]> = Vec::new();
    let key =
        |index: isize| if index < 0 { K::MIN } else { sample.get(index as usize).copied().unwrap_or(K::MAX) };
    for rank in ranks(count) {
        let centre = rank as f64 / scale;
        let reach = width * ((centre * (1.0 - centre / size as f64)).max(0.0).sqrt() + 2.0);
        let span = [(centre - reach).floor() as isize, (centre + reach).ceil() as isize];
        match spans.last_mut() {
            Some(last) if key(span[0]) <= key(last[1]) => {
                *last = [last[0].min(span[0]), last[1].max(span[1])]
            }
            _ => spans.push(span),
        }
    }
    let reserves = spans.len() <= MOST_BANDS;
    let band = |span: [isize; 2]| {
        let ends = span.map(key);
        let inside = sample
            .partition_point(|&key| key < ends[1])
            .saturating_sub(sample.partition_point(|&key| key <= ends[0]));
        let mut contents = Contents::default();
        if reserves {
            // Only a hint: growing is slower, but as good.
            _ = contents
                .inside
                .try_reserve_exact(((inside as f64 + 3.0 * (inside as f64).sqrt()) * scale) as usize);
        }
        Band { ends, contents: Mutex::new(contents) }
    };
    spans.into_iter().map(band).collect()
}

/// Passes over the row, and returns the number of keys that are not NaN.
fn fill<K: Key>(rows: &Rows<'_, K>, row: usize, bands: &[Band<K>]) -> usize {
    let counts = rows.map(&|columns, reader| {
        let (mut count, mut kept) = (columns.len(), Vec::new());
        let mut found: Vec<_> = bands.iter().map(|_| Contents::default()).collect();
        rows.scan(row, columns, reader, &mut |column, keys| {
            count -= nans(rows, keys);
            let kept = room(&mut kept, keys.len());
            for (band, found) in bands.iter().zip(&mut found) {
                let [below, within] = rows.sorter.within(keys, band.ends, kept, rows.ahead(row, column));
                found.below += below;
                found.inside.extend_from_slice(&kept[..within]);
            }
        });
        for (Band { ends: [low, high], contents }, found) in bands.iter().zip(found) {
            let at_low = tally(rows.codec.set, &found.inside, *low)[1];
            let kept = room(&mut kept, found.inside.len());
            let open = [low.minus(K::truncate(-1)), high.minus(K::truncate(1))];
            let ahead = found.inside.as_ptr().cast();
            let inside = if low < high { rows.sorter.within(&found.inside, open, kept, ahead)[1] } else { 0 };
            let mut contents = contents.lock().unwrap_or_else(PoisonError::into_inner);
            contents.below += found.below;
            contents.at_ends[0] += at_low;
            contents.at_ends[1] += found.inside.len() - at_low - inside;
            contents.inside.extend_from_slice(&kept[..inside]);
        }
        count
    });
    counts.into_iter().sum()
}

/// The key at each rank, unless one of them has missed its band.
fn pick<K: Key>(rows: &Rows<'_, K>, bands: &mut [Band<K>], ranks: &[usize], count: usize) -> Option<Vec<K>> {
    let mut keys: Vec<_> = ranks.iter().map(|&rank| (rank >= count).then_some(K::MAX)).collect();
    for Band { ends, contents } in bands {
        let Contents { below, at_ends, inside } = contents.get_mut().unwrap_or_else(PoisonError::into_inner);
        let (start, end) = (*below + at_ends[0], *below + at_ends[0] + inside.len());
        let local: Vec<_> =
            ranks.iter().filter(|rank| (start..end).contains(rank)).map(|rank| rank - start).collect();
        rows.sorter.order(inside, Wanted::ranks(&local));
        for (key, &rank) in
            keys.iter_mut().zip(ranks).filter(|(_, rank)| (*below..end + at_ends[1]).contains(rank))
        {
            *key = Some(
                rank.checked_sub(start).map_or(ends[0], |rank| inside.get(rank).copied().unwrap_or(ends[1])),
            );
        }
    }
    keys.into_iter().collect()
}
