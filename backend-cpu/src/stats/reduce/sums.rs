//! Sums of a tile's rows, in f64 with the rounding errors kept.

use std::ops::{Add, Sub};

use fearless_simd::{Simd, SimdBase, f64x4};
use ogive_core::Element;

use crate::access::{Tile, room};
use crate::sum::{accumulate, total};
use crate::{InstructionSet, simd::fetch};

/// How many bytes ahead a single stream is fetched.
const AHEAD: usize = 8 << 10;

/// The term of an ordinary sum.
#[inline(always)]
pub(in crate::stats) fn plain<T: Element>(x: T, _: f64) -> f64 {
    x.to_f64()
}

/// One unevaluated sum for each row.
#[derive(Clone, Default)]
pub(in crate::stats) struct Sums {
    pub high: Vec<f64>,
    pub low: Vec<f64>,
}

impl Sums {
    pub fn reset(&mut self, rows: usize) {
        for part in [&mut self.high, &mut self.low] {
            part.clear();
            part.resize(rows, -0.0);
        }
    }

    pub fn add(&mut self, other: &Self) {
        for ((high, low), (&term, rest)) in
            self.high.iter_mut().zip(&mut self.low).zip(other.high.iter().zip(&other.low))
        {
            accumulate(high, low, term);
            *low += rest;
        }
    }

    pub fn totals(&self) -> impl ExactSizeIterator<Item = f64> {
        self.high.iter().zip(&self.low).map(|(&high, &low)| total(high, low))
    }

    /// Sums `term(x, centre)` over each row. Missing `centres` are arbitrary.
    #[inline(never)]
    pub fn of<T: Element>(
        &mut self,
        set: InstructionSet,
        tile: &Tile<'_, T>,
        centres: &mut Vec<f64>,
        term: impl Fn(T, f64) -> f64 + Copy,
    ) {
        self.reset(tile.rows());
        let (high, low, centres) = (&mut self.high[..], &mut self.low[..], &*room(centres, tile.rows()));
        let reading = Reading::best(set, tile.across);
        vectorized!(set, simd => if tile.across {
            across(tile, centres, term, high, low, reading);
        } else {
            for row in 0..high.len() {
                [high[row], low[row]] = along(simd, tile.line(row), centres[row], term, reading);
            }
        });
    }
}

/// The order in which a block is read. Which is fastest from main memory depends on the processor's prefetcher.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// Four distant streams at once. This is best on Zen 3, and on Zen 4 for sums that read four lines in any case.
    Interleaved,
    /// One stream, which is best for a sum along a line on Zen 4.
    InOrder,
    /// One stream with explicit prefetches. This is for Zen 5, which delivers four streams at half the rate.
    Prefetched,
}

impl Reading {
    fn best(set: InstructionSet, across: bool) -> Self {
        // Of AMD's processors, only Zen 5 and later have this feature.
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512vp2intersect") {
            return Self::Prefetched;
        }
        if across || !set.is_avx512() { Self::Interleaved } else { Self::InOrder }
    }
}

/// Narrower types have digits to spare in f64.
#[inline(always)]
fn add<T, V: Copy + Add<Output = V> + Sub<Output = V>>(high: &mut V, low: &mut V, term: V) {
    if size_of::<T>() == 8 { accumulate(high, low, term) } else { *high = *high + term }
}

#[inline(always)]
fn across<T: Element>(
    tile: &Tile<'_, T>,
    centres: &[f64],
    term: impl Fn(T, f64) -> f64,
    high: &mut [f64],
    low: &mut [f64],
    reading: Reading,
) {
    const STEP: usize = 32;
    let (width, whole) = (tile.width, tile.lines.len() / 4 * 4);
    let (centres, high, low) = (&centres[..width], &mut high[..width], &mut low[..width]);
    for turn in 0..whole / 4 {
        let (first, gap) = if reading == Reading::Interleaved { (turn, whole / 4) } else { (4 * turn, 1) };
        let (a, b, c, d) = (
            tile.line(first),
            tile.line(first + gap),
            tile.line(first + 2 * gap),
            tile.line(first + 3 * gap),
        );
        macro_rules! add_columns {
            ($range:expr) => {
                let (a, b, c, d, centres) =
                    (&a[$range], &b[$range], &c[$range], &d[$range], &centres[$range]);
                let (high, low) = (&mut high[$range], &mut low[$range]);
                for (i, &centre) in centres.iter().enumerate() {
                    let sum =
                        (term(a[i], centre) + term(b[i], centre)) + (term(c[i], centre) + term(d[i], centre));
                    add::<T, _>(&mut high[i], &mut low[i], sum);
                }
            };
        }
        if reading != Reading::Prefetched {
            add_columns!(..);
            continue;
        }
        // Lines side by side defeat the hardware's prefetcher, so the next four are fetched as one stream.
        let (mut line, mut at) = (first + 4, 0);
        for start in (0..width / STEP).map(|step| step * STEP) {
            if let Some(next) = tile.lines.get(line) {
                fetch(tile.data.as_ptr().wrapping_add(next + at), 4 * STEP * size_of::<T>());
            }
            at += 4 * STEP;
            if at >= width {
                (line, at) = (line + 1, 0);
            }
            add_columns!(start..start + STEP);
        }
        add_columns!(width / STEP * STEP..width);
    }
    for line in whole..tile.lines.len() {
        let line = tile.line(line);
        for i in 0..width {
            add::<T, _>(&mut high[i], &mut low[i], term(line[i], centres[i]));
        }
    }
}

#[inline(always)]
fn along<S: Simd, T: Element>(
    simd: S,
    row: &[T],
    centre: f64,
    term: impl Fn(T, f64) -> f64,
    reading: Reading,
) -> [f64; 2] {
    macro_rules! load {
        ($x:expr) => {{
            let [a, b, c, d] = $x;
            f64x4::load_array(simd, [term(a, centre), term(b, centre), term(c, centre), term(d, centre)])
        }};
    }
    let (vectors, scalars) = row.as_chunks::<4>();
    let (trees, vectors) = vectors.as_chunks::<8>();
    let (mut highs, mut lows) = (f64x4::splat(simd, -0.0), f64x4::splat(simd, 0.0));
    let quarter = if reading == Reading::Interleaved { trees.len() / 4 } else { 0 };
    for turn in 0..trees.len() {
        let x = &trees[if turn < 4 * quarter { turn % 4 * quarter + turn / 4 } else { turn }];
        if reading == Reading::Prefetched {
            fetch(x.as_ptr().wrapping_byte_add(AHEAD), size_of_val(x));
        }
        let first = (load!(x[0]) + load!(x[1])) + (load!(x[2]) + load!(x[3]));
        let second = (load!(x[4]) + load!(x[5])) + (load!(x[6]) + load!(x[7]));
        add::<T, _>(&mut highs, &mut lows, first + second);
    }
    for &x in vectors {
        add::<T, _>(&mut highs, &mut lows, load!(x));
    }
    let (mut high, mut low) = (highs[0], (lows[0] + lows[1]) + (lows[2] + lows[3]));
    for &lane in &highs.as_slice()[1..] {
        add::<T, _>(&mut high, &mut low, lane);
    }
    for &x in scalars {
        add::<T, _>(&mut high, &mut low, term(x, centre));
    }
    [high, low]
}

/// The wrapping sum of each row.
#[inline(never)]
pub(in crate::stats) fn of_integers(set: InstructionSet, tile: &Tile<'_, i64>, sums: &mut Vec<i64>) {
    sums.clear();
    sums.resize(tile.rows(), 0);
    vectorized!(set, _ => for index in 0..tile.lines.len() {
        if tile.across {
            sums.iter_mut().zip(tile.line(index)).for_each(|(sum, &x)| *sum = sum.wrapping_add(x));
        } else {
            sums[index] = tile.line(index).iter().fold(0, |sum, &x| sum.wrapping_add(x));
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A processor takes only some of the ways, so the conformance suite cannot reach them all.
    #[test]
    fn each_way_of_reading_adds_every_element_once() {
        let data = Vec::from_iter((0..4000).map(|i| f64::from(i * i % 1009)));
        for reading in [Reading::Interleaved, Reading::InOrder, Reading::Prefetched] {
            for (count, width) in [(3, 5), (11, 70), (13, 300)] {
                let lines = Vec::from_iter((0..count).map(|line| line * width));
                let tile = Tile { data: &data, lines: &lines, width, across: true };
                let (mut high, mut low) = (vec![0.0; width], vec![0.0; width]);
                across(&tile, &data, plain, &mut high, &mut low, reading);
                let columns = (0..width).map(|i| lines.iter().map(|start| data[start + i]).sum::<f64>());
                assert_eq!(high, Vec::from_iter(columns));

                let row = &data[..count * width];
                let sum = along(fearless_simd::Fallback::new(), row, 0.0, plain, reading);
                assert_eq!(sum, [row.iter().sum(), 0.0]);
            }
        }
    }
}
