//! The greatest key of each row, and where it first comes.

use ogive_core::{DType, Typed, View};

use super::{Job, Reducer};
use crate::InstructionSet;
use crate::access::{Block, Buffers, Source, Tile};
use crate::stats::key::{Codec, Key};

/// min, max, argmin and argmax. The minimum is the greatest key of a descending order, but for NaN.
pub(super) struct Extreme<K> {
    codec: Codec<K>,
    positions: bool,
}

#[derive(Default)]
pub(super) struct Best<K> {
    keys: Vec<K>,
    positions: Vec<i64>,
}

impl<K: Key> Extreme<K> {
    pub fn new(x: &View<'_>, least: bool, positions: bool, set: InstructionSet) -> Self {
        Self { codec: Codec::new(x.dtype(), least, set), positions }
    }
}

impl<K: Key> Reducer for Extreme<K> {
    type Part = Best<K>;
    type Scratch = Vec<K>;

    fn block(
        &self,
        source: &Source<'_>,
        block: &Block,
        buffers: &mut Buffers,
        lines: &mut Vec<K>,
        best: &mut Best<K>,
    ) {
        let Codec { work, flip, set } = self.codec;
        let tile = source.tile::<K>(work, block, buffers);
        greatest(&self.codec, &tile, &mut best.keys);
        if self.positions {
            match self.codec.nan() {
                Some(_) => find(set, &tile, &best.keys, lines, move |bits| bits.of_float(flip, K::MAX)),
                None => find(set, &tile, &best.keys, lines, move |bits| bits ^ flip),
            }
            best.positions.clear();
            best.positions.extend(lines.iter().map(|&column| block.columns.start as i64 + column.into()));
        }
    }

    fn merge(&self, best: &mut Best<K>, later: &Best<K>) {
        for (row, (key, &other)) in best.keys.iter_mut().zip(&later.keys).enumerate() {
            if self.positions && other > *key {
                best.positions[row] = later.positions[row];
            }
            *key = other.max(*key);
        }
    }

    fn finish<'a>(&self, best: &'a mut Best<K>, _: &Job<'_>) -> (DType, &'a [u8]) {
        if self.positions {
            return (DType::I64, bytemuck::cast_slice(&best.positions));
        }
        if let Some(nan) = self.codec.nan() {
            best.keys.iter_mut().for_each(|key| *key = if *key == K::MAX { nan } else { *key });
        }
        self.codec.decode(&mut best.keys);
        (self.codec.work, bytemuck::cast_slice(&best.keys))
    }
}

/// The greatest key of each row, with NaN above all in either order.
fn greatest<K: Key>(codec: &Codec<K>, tile: &Tile<'_, K>, best: &mut Vec<K>) {
    let flip = codec.flip;
    best.clear();
    best.resize(tile.rows(), K::MIN);
    match codec.nan() {
        Some(_) => fold(codec.set, tile, best, move |bits| bits.of_float(flip, K::MAX)),
        None => fold(codec.set, tile, best, move |bits| bits ^ flip),
    }
}

#[inline(never)]
fn fold<K: Key>(set: InstructionSet, tile: &Tile<'_, K>, best: &mut [K], key: impl Fn(K) -> K + Copy) {
    vectorized!(set, _ => for index in 0..tile.lines.len() {
        if tile.across {
            for (best, &bits) in best.iter_mut().zip(tile.line(index)) {
                *best = key(bits).max(*best);
            }
        } else {
            let mut greatest = K::MIN;
            for &bits in tile.line(index) {
                greatest = key(bits).max(greatest);
            }
            best[index] = greatest;
        }
    });
}

/// The first column of each row that has its `best` key.
#[inline(never)]
fn find<K: Key>(
    set: InstructionSet,
    tile: &Tile<'_, K>,
    best: &[K],
    columns: &mut Vec<K>,
    key: impl Fn(K) -> K + Copy,
) {
    columns.clear();
    columns.resize(best.len(), K::default());
    vectorized!(set, _ => for index in (0..tile.lines.len()).rev() {
        let line = tile.line(index);
        if tile.across {
            for ((column, &best), &bits) in columns.iter_mut().zip(best).zip(line) {
                *column = if key(bits) == best { K::truncate(index as i64) } else { *column };
            }
        } else {
            let (best, mut start) = (best[index], 0);
            for chunk in line.as_chunks::<32>().0 {
                let mut found = K::default();
                for &bits in chunk {
                    found = found | K::truncate(-i64::from(key(bits) == best));
                }
                if found != K::default() {
                    break;
                }
                start += 32;
            }
            let rest = line[start..].iter().take_while(|&&bits| key(bits) != best).count();
            columns[index] = K::truncate((start + rest) as i64);
        }
    });
}
