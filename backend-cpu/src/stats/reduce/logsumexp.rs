//! `ln(sum(exp(x)))`, as the largest element plus `ln(1 + rest)`.

use std::marker::PhantomData;

use fearless_simd::{Simd, SimdBase};
use ogive_core::real::select;
use ogive_core::{DType, Element, Num};

use super::{Job, Reducer};
use crate::InstructionSet;
use crate::access::{Block, Buffers, Source, Tile};
use crate::lanes::{Lanes, Scalar};
use crate::simd::{fetch, with_simd};
use crate::sum::accumulate;

/// Reads values as the float `T`.
pub(super) struct LogSumExp<T>(pub InstructionSet, pub PhantomData<T>);

#[derive(Default)]
pub(super) struct Terms {
    largest: Vec<f64>,
    /// The sum of `exp(x - largest)` over all but one largest element, whose 1 would swamp a small sum.
    rest: Vec<f64>,
}

impl Terms {
    #[inline(always)]
    fn push<T: Element>(&mut self, largest: T, [high, low, ones]: [T; 3]) {
        let (largest, high, low, ones) = (largest.to_f64(), high.to_f64(), low.to_f64(), ones.to_f64());
        self.largest.push(if high.is_nan() { high } else { largest });
        self.rest.push((ones - 1.0) + (high + low));
    }
}

impl<T: Scalar + Element> Reducer for LogSumExp<T> {
    type Part = Terms;
    type Scratch = ();

    fn block(&self, source: &Source<'_>, block: &Block, buffers: &mut Buffers, _: &mut (), part: &mut Terms) {
        let tile = source.tile::<T>(T::DTYPE, block, buffers);
        part.largest.clear();
        part.rest.clear();
        // Short lines would leave wide vectors mostly empty.
        let set = if tile.width < 4 * MOST_LANES { self.0.narrowed() } else { self.0 };
        with_simd!(set, simd => simd.vectorize(#[inline(always)] || terms(simd, tile, part)));
    }

    fn merge(&self, part: &mut Terms, later: &Terms) {
        for row in 0..part.rest.len() {
            let (a, b) = ((part.largest[row], part.rest[row]), (later.largest[row], later.rest[row]));
            let (high, low) = if b.0 > a.0 || b.0.is_nan() { (b, a) } else { (a, b) };
            let added = if low.0.is_finite() { (1.0 + low.1) * (low.0 - high.0).exp() } else { 0.0 };
            (part.largest[row], part.rest[row]) = (high.0, high.1 + added);
        }
    }

    fn finish<'a>(&self, part: &'a mut Terms, _: &Job<'_>) -> (DType, &'a [u8]) {
        part.rest.resize(part.largest.len().next_multiple_of(8), 0.0);
        ln_1p(self.0, &mut part.rest);
        for (largest, rest) in part.largest.iter_mut().zip(&part.rest) {
            *largest += if largest.is_finite() { *rest } else { 0.0 };
        }
        (DType::F64, bytemuck::cast_slice(&part.largest))
    }
}

#[inline(never)]
fn ln_1p(set: InstructionSet, values: &mut [f64]) {
    #[inline(always)]
    fn run<S: Simd>(simd: S, values: &mut [f64]) {
        for chunk in values.chunks_exact_mut(Lanes::<S, f64, 1>::LEN) {
            Num(Lanes::<S, f64, 1>::load(simd, chunk)).ln_1p().0.store(chunk);
        }
    }
    vectorized!(set, simd => run(simd, values));
}

type Vector<S, T> = Lanes<S, T, 2>;

/// At least the length of any [`Vector`].
const MOST_LANES: usize = 32;

/// The vectors that are reduced together: along one line, or from the same lanes of every line.
#[derive(Clone, Copy)]
struct Strip<'a, S, T> {
    simd: S,
    tile: Tile<'a, T>,
    index: usize,
    /// The line, unless the strip goes across.
    line: &'a [T],
}

impl<S: Simd, T: Scalar + Element> Strip<'_, S, T> {
    const LANES: usize = Vector::<S, T>::LEN;

    #[inline(always)]
    fn len(&self) -> usize {
        if self.tile.across { self.tile.lines.len() } else { self.tile.width.div_ceil(Self::LANES) }
    }

    /// The values from vector `i` to the end of its line.
    #[inline(always)]
    fn rest(&self, i: usize) -> &[T] {
        if self.tile.across {
            &self.tile.line(i)[self.index * Self::LANES..]
        } else {
            &self.line[i * Self::LANES..]
        }
    }

    #[inline(always)]
    fn load(&self, values: &[T]) -> Num<Vector<S, T>> {
        if values.len() >= Self::LANES {
            return Num(Vector::load(self.simd, values));
        }
        let mut padded = [<T as Element>::from_f64(f64::NEG_INFINITY); MOST_LANES];
        padded[..values.len()].copy_from_slice(values);
        Num(Vector::load(self.simd, &padded))
    }

    /// The largest in each lane, but for NaNs.
    #[inline(always)]
    fn largest(&self) -> Num<Vector<S, T>> {
        let mut largest = self.load(&[]);
        if self.tile.across {
            for i in 0..self.len() {
                largest = largest.max(self.load(self.rest(i)));
            }
            return largest;
        }
        let chunks = self.rest(0).chunks_exact(Self::LANES);
        largest = largest.max(self.load(chunks.remainder()));
        for chunk in chunks {
            largest = largest.max(self.load(chunk));
        }
        largest
    }

    /// In each lane, the sum of the terms below 1 in two parts, and the number of the others. Where `largest` is
    /// infinite, all that these tell is whether there was a NaN.
    #[inline(always)]
    fn sums(&self, largest: Num<Vector<S, T>>) -> [Num<Vector<S, T>>; 3] {
        let (centre, zero) = (select(largest.is_finite(), largest, 0.0), largest.lit(0.0));
        let ahead = if self.tile.across { Self::LANES } else { self.tile.width };
        let (mut high, mut low, mut ones, mut recent) = (zero, zero, zero, zero);
        macro_rules! add {
            ($values:expr) => {{
                // The next strip arrives while this one is worked on.
                fetch($values.as_ptr().wrapping_add(ahead), Self::LANES * size_of::<T>());
                let x = self.load($values);
                let is_largest = x.eq(largest);
                ones = ones + select(is_largest, 1.0, 0.0);
                recent = recent + select(is_largest, 0.0, (x - centre).exp());
            }};
        }
        let fours = self.line.chunks_exact(4 * Self::LANES);
        let done = 4 * fours.len();
        for four in fours {
            for values in four.chunks_exact(Self::LANES) {
                add!(values);
            }
            accumulate(&mut high, &mut low, std::mem::replace(&mut recent, zero));
        }
        for i in done..self.len() {
            add!(self.rest(i));
            if i % 4 == 3 {
                accumulate(&mut high, &mut low, std::mem::replace(&mut recent, zero));
            }
        }
        [high + recent, low, ones]
    }
}

#[inline(always)]
fn terms<S: Simd, T: Scalar + Element>(simd: S, tile: Tile<'_, T>, part: &mut Terms) {
    let lanes = Vector::<S, T>::LEN;
    let mut results = [[T::zeroed(); MOST_LANES]; 4];
    for index in 0..if tile.across { tile.width.div_ceil(lanes) } else { tile.lines.len() } {
        let strip = Strip { simd, tile, index, line: if tile.across { &[] } else { tile.line(index) } };
        let mut largest = strip.largest();
        if !tile.across {
            let Lanes([a, b]) = largest.0;
            let greatest = a.max(b).reduce_max();
            largest = Num(Vector::splat(simd, greatest));
        }
        let [high, low, ones] = strip.sums(largest);
        let [each_largest, each_high, each_low, each_ones] = &mut results;
        largest.0.store(each_largest);
        if !tile.across {
            part.push(each_largest[0], [high.0.total(), low.0.total(), ones.0.total()]);
            continue;
        }
        high.0.store(each_high);
        low.0.store(each_low);
        ones.0.store(each_ones);
        for lane in 0..lanes.min(tile.width - index * lanes) {
            part.push(each_largest[lane], [each_high[lane], each_low[lane], each_ones[lane]]);
        }
    }
}
