//! Finds the column that a stable sort takes a picked key from.

use super::key::{Key, tally};
use super::rows::{Reader, Rows, TASK};
use crate::InstructionSet;

/// Each pick costs a pass over the row, so for more than this many an argsort is faster.
pub(super) const FEW_PICKS: usize = 24;

/// The column of the key that has this rank.
pub(super) fn locate<K: Key>(set: InstructionSet, keys: &[K], rank: usize, key: K) -> usize {
    let mut skip = rank - tally(set, keys, key)[0];
    find(set, keys, key, &mut skip).expect("the key has this rank")
}

/// The same for several picks from a long row.
pub(super) fn locate_long<K: Key>(rows: &Rows<'_, K>, row: usize, ranks: &[usize], picks: &[K]) -> Vec<i64> {
    let set = rows.codec.set;
    let tallies = rows.map(&|columns, reader| {
        let mut totals = vec![[0; 2]; picks.len()];
        rows.scan(row, columns, reader, &mut |_, keys| {
            for (total, &key) in totals.iter_mut().zip(picks) {
                let [below, equal] = tally(set, keys, key);
                *total = [total[0] + below, total[1] + equal];
            }
        });
        totals
    });
    let mut reader = Reader::default();
    let column = |pick: usize| {
        let (mut skip, mut task) = (ranks[pick] - tallies.iter().map(|task| task[pick][0]).sum::<usize>(), 0);
        while skip >= tallies[task][pick][1] {
            (skip, task) = (skip - tallies[task][pick][1], task + 1);
        }
        let mut found = None;
        rows.scan(row, task * TASK..rows.len.min((task + 1) * TASK), &mut reader, &mut |start, keys| {
            found = found.or_else(|| Some(start + find(set, keys, picks[pick], &mut skip)?));
        });
        found.expect("this task has the key") as i64
    };
    (0..picks.len()).map(column).collect()
}

/// Where `key` comes after `skip` others like it. If it does not, `skip` loses those that were passed.
fn find<K: Key>(set: InstructionSet, keys: &[K], key: K, skip: &mut usize) -> Option<usize> {
    const STRIDE: usize = 256;
    for (index, chunk) in keys.chunks(STRIDE).enumerate() {
        match skip.checked_sub(tally(set, chunk, key)[1]) {
            Some(rest) => *skip = rest,
            None => {
                return (0..chunk.len()).filter(|&i| chunk[i] == key).nth(*skip).map(|i| index * STRIDE + i);
            }
        }
    }
    None
}
