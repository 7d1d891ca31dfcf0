//! Keeps sums and squares of f64 within range, as Blue's norm does: a block that leaves it is summed again, times a
//! power of two. Narrower types have range to spare in f64.

use std::marker::PhantomData;

use ogive_core::{DType, Element, stats::kernel::Reduction};

use super::{Job, Reducer};
use crate::InstructionSet;
use crate::access::{Block, Buffers, Source, Tile};

/// What is known of each row of a block, in sums of powers of its elements.
pub(super) trait Summary: Clone + Default + Send {
    type Scratch: Default;

    /// Overwrites this summary.
    fn summarise<T: Element>(&mut self, set: InstructionSet, tile: &Tile<'_, T>, scratch: &mut Self::Scratch);
    fn merge(&mut self, later: &Self);
    /// The result of each row, of `count` elements.
    fn finish(&mut self, reduction: Reduction, count: f64) -> &mut [f64];
    /// What each row's elements must be multiplied by, for this summary and its merges to stay in range.
    fn scales(&self) -> impl Iterator<Item = f64>;
    /// Becomes the summary of a row's elements times `factor`.
    fn rescale(&mut self, row: usize, factor: f64);
}

/// Two to a power that gives a normal number.
pub(super) const fn pow2(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// Reads f32 or f64 values as `T`, into the summary `S`.
pub(super) struct Scaled<T, S>(InstructionSet, PhantomData<fn() -> (T, S)>);

impl<T, S> Scaled<T, S> {
    pub fn new(set: InstructionSet) -> Self {
        Self(set, PhantomData)
    }
}

/// The summary of each row's elements times its scale. No scales at all means 1.
#[derive(Default)]
pub(super) struct Part<S> {
    summary: S,
    scales: Vec<f64>,
}

impl<T: Element, S: Summary> Reducer for Scaled<T, S> {
    type Part = Part<S>;
    type Scratch = S::Scratch;

    fn block(
        &self,
        source: &Source<'_>,
        block: &Block,
        buffers: &mut Buffers,
        scratch: &mut S::Scratch,
        Part { summary, scales }: &mut Part<S>,
    ) {
        let (set, tile) = (self.0, source.tile::<T>(T::DTYPE, block, buffers));
        summary.summarise(set, &tile, scratch);
        scales.clear();
        if size_of::<T>() < 8 || vectorized!(set, _ => summary.scales().fold(true, |all, x| all & (x == 1.0)))
        {
            return;
        }
        scales.extend(summary.scales());
        if scales.iter().enumerate().any(|(row, &scale)| is_changed(&tile, row, scale)) {
            let (data, lines) = multiplied(&tile, scales);
            summary.summarise(
                set,
                &Tile { data: &data, lines: &lines, width: tile.width, across: tile.across },
                scratch,
            );
        }
    }

    fn merge(&self, part: &mut Part<S>, later: &Part<S>) {
        if part.scales == later.scales {
            return part.summary.merge(&later.summary);
        }
        // The larger elements set the scale. What underflows in the others is negligible beside them.
        let mut aligned = later.summary.clone();
        part.scales.resize(part.scales.len().max(later.scales.len()), 1.0);
        for (row, scale) in part.scales.iter_mut().enumerate() {
            let other = later.scales.get(row).copied().unwrap_or(1.0);
            if other < *scale {
                part.summary.rescale(row, other / *scale);
                *scale = other;
            } else if other > *scale {
                aligned.rescale(row, *scale / other);
            }
        }
        part.summary.merge(&aligned);
    }

    fn finish<'a>(&self, part: &'a mut Part<S>, job: &Job<'_>) -> (DType, &'a [u8]) {
        let results = part.summary.finish(job.reduction, job.source.grid().columns.len as f64);
        for _ in 0..if matches!(job.reduction, Reduction::Var { .. }) { 2 } else { 1 } {
            results.iter_mut().zip(&part.scales).for_each(|(result, scale)| *result /= scale);
        }
        (DType::F64, bytemuck::cast_slice(results))
    }
}

/// Whether `scale` changes a row's summary. Rows of zeros and rows with a NaN are common, and need no second pass.
fn is_changed<T: Element>(tile: &Tile<'_, T>, row: usize, scale: f64) -> bool {
    fn test(mut values: impl Iterator<Item = f64>, scale: f64) -> bool {
        match scale {
            1.0 => false,
            ..1.0 => !values.any(f64::is_nan),
            _ => values.fold(0, |bits, x| bits | x.abs().to_bits()) != 0,
        }
    }
    if tile.across {
        test(tile.lines.iter().map(|line| tile.data[line + row].to_f64()), scale)
    } else {
        test(tile.line(row).iter().map(|x| x.to_f64()), scale)
    }
}

/// The data and the lines of a tile with each row times its scale.
#[cold]
fn multiplied<T: Element>(tile: &Tile<'_, T>, scales: &[f64]) -> (Vec<f64>, Vec<usize>) {
    let line = |line| {
        let scale = move |column| scales[if tile.across { column } else { line }];
        tile.line(line).iter().enumerate().map(move |(column, x)| x.to_f64() * scale(column))
    };
    let lines = 0..tile.lines.len();
    (lines.clone().flat_map(line).collect(), lines.map(|line| line * tile.width).collect())
}
