//! Sorts many short rows at once, one in each SIMD lane.

use crate::InstructionSet;
use crate::stats::key::Key;

/// The longest rows that are sorted this way.
pub(in crate::stats) const SHORT: usize = 32;

/// Whether Batcher's odd-even network, when it merges sorted runs of `run` in pairs, compares `i` with `i + gap`.
fn compares(i: usize, run: usize, gap: usize) -> bool {
    (i & gap == 0) == (gap == run) && i / (2 * run) == (i + gap) / (2 * run)
}

/// A sorting network for rows of one length.
pub(in crate::stats) struct Network {
    set: InstructionSet,
    len: usize,
    pairs: Vec<[usize; 2]>,
}

impl Network {
    pub fn new(set: InstructionSet, len: usize) -> Self {
        let mut pairs = Vec::new();
        for level in 0..len.next_power_of_two().ilog2() {
            for gap in (0..=level).rev().map(|level| 1 << level) {
                pairs.extend((0..len - gap).filter(|&i| compares(i, 1 << level, gap)).map(|i| [i, i + gap]));
            }
        }
        Self { set, len, pairs }
    }

    /// Sorts keys that lie column after column. With `indices`, the sort is stable and they say where each key was.
    #[inline(never)]
    pub fn sort<K: Key>(&self, keys: &mut [K], mut indices: Option<&mut [K]>) {
        let width = keys.len() / self.len;
        for (index, column) in
            indices.iter_mut().flat_map(|indices| indices.chunks_exact_mut(width)).enumerate()
        {
            column.fill(K::truncate(index as i64));
        }
        vectorized!(self.set, _ => for &pair in &self.pairs {
            let keys = columns(keys, pair, width);
            match &mut indices {
                None => for (a, b) in keys {
                    (*a, *b) = ((*a).min(*b), (*a).max(*b));
                },
                Some(indices) => for ((a, b), (i, j)) in keys.zip(columns(indices, pair, width)) {
                    let swap = K::truncate(-i64::from((*a > *b) | ((*a == *b) & (*i > *j))));
                    let (key_bits, index_bits) = ((*a ^ *b) & swap, (*i ^ *j) & swap);
                    (*a, *b, *i, *j) = (*a ^ key_bits, *b ^ key_bits, *i ^ index_bits, *j ^ index_bits);
                },
            }
        });
    }
}

#[inline(always)]
fn columns<K>(
    values: &mut [K],
    [i, j]: [usize; 2],
    width: usize,
) -> std::iter::Zip<std::slice::IterMut<'_, K>, std::slice::IterMut<'_, K>> {
    let (first, second) = values.split_at_mut(j * width);
    first[i * width..][..width].iter_mut().zip(second[..width].iter_mut())
}
