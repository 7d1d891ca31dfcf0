//! Sums, means and variances.

use ogive_core::{DType, Element, stats::kernel::Reduction};

use super::scaled::{Summary, pow2};
use super::sums::{self, Sums, plain};
use super::{Job, Reducer};
use crate::InstructionSet;
use crate::access::{Block, Buffers, Source, Tile};
use crate::sum::total;

pub(super) struct IntegerSum(pub InstructionSet);

impl Reducer for IntegerSum {
    type Part = Vec<i64>;
    type Scratch = ();

    fn block(
        &self,
        source: &Source<'_>,
        block: &Block,
        buffers: &mut Buffers,
        _: &mut (),
        part: &mut Vec<i64>,
    ) {
        sums::of_integers(self.0, &source.tile(DType::I64, block, buffers), part);
    }

    fn merge(&self, part: &mut Vec<i64>, later: &Vec<i64>) {
        part.iter_mut().zip(later).for_each(|(sum, &other)| *sum = sum.wrapping_add(other));
    }

    fn finish<'a>(&self, part: &'a mut Vec<i64>, _: &Job<'_>) -> (DType, &'a [u8]) {
        (DType::I64, bytemuck::cast_slice(part))
    }
}

impl Summary for Sums {
    type Scratch = Vec<f64>;

    fn summarise<T: Element>(&mut self, set: InstructionSet, tile: &Tile<'_, T>, unused: &mut Vec<f64>) {
        self.of(set, tile, unused, plain::<T>);
    }

    fn merge(&mut self, later: &Self) {
        self.add(later);
    }

    fn finish(&mut self, reduction: Reduction, count: f64) -> &mut [f64] {
        self.high.iter_mut().zip(&self.low).for_each(|(high, &low)| *high = total(*high, low));
        if reduction == Reduction::Mean {
            self.high.iter_mut().for_each(|sum| *sum /= count);
        }
        &mut self.high
    }

    /// Leaves room for 2^64 terms.
    #[inline(always)]
    fn scales(&self) -> impl Iterator<Item = f64> {
        let scale = |(high, low): (&f64, &f64)| if (high + low).abs() < pow2(959) { 1.0 } else { pow2(-65) };
        self.high.iter().zip(&self.low).map(scale)
    }

    fn rescale(&mut self, row: usize, factor: f64) {
        self.high[row] *= factor;
        self.low[row] *= factor;
    }
}

/// Each block is centred on its own mean while it is in the cache, and blocks merge by Chan's formula.
#[derive(Clone, Default)]
pub(super) struct Moments {
    count: f64,
    /// The mean is `centre + offset`: one f64 would not do when it is far larger than the spread.
    centres: Vec<f64>,
    offsets: Vec<f64>,
    squares: Vec<f64>,
}

impl Summary for Moments {
    type Scratch = Sums;

    fn summarise<T: Element>(&mut self, set: InstructionSet, tile: &Tile<'_, T>, sums: &mut Sums) {
        let count = if tile.across { tile.lines.len() } else { tile.width } as f64;
        let Self { centres, offsets, squares, .. } = self;
        sums.of(set, tile, centres, plain::<T>);
        centres.clear();
        centres.extend(sums.totals().map(|sum| sum / count));

        offsets.clear();
        if size_of::<T>() == 8 {
            sums.of(set, tile, centres, |x, centre| x.to_f64() - centre);
            offsets.extend(sums.totals().map(|sum| sum / count));
        } else {
            offsets.resize(centres.len(), 0.0);
        }
        sums.of(set, tile, centres, |x, centre| (x.to_f64() - centre) * (x.to_f64() - centre));
        squares.clear();
        squares.extend(sums.totals().zip(&*offsets).map(|(sum, offset)| {
            let centred = sum - offset * offset * count;
            if centred < 0.0 { 0.0 } else { centred }
        }));
        self.count = count;
    }

    fn merge(&mut self, later: &Self) {
        let share = later.count / (self.count + later.count);
        for row in 0..self.centres.len() {
            let gap = (later.centres[row] - self.centres[row]) + (later.offsets[row] - self.offsets[row]);
            self.offsets[row] += gap * share;
            self.squares[row] += later.squares[row] + gap * gap * (self.count * share);
        }
        self.count += later.count;
    }

    fn finish(&mut self, reduction: Reduction, count: f64) -> &mut [f64] {
        if let Reduction::Var { ddof } | Reduction::Std { ddof } = reduction {
            let divisor = count - ddof as f64;
            self.squares.iter_mut().for_each(|square| *square /= divisor);
        }
        if let Reduction::Std { .. } = reduction {
            self.squares.iter_mut().for_each(|variance| *variance = variance.sqrt());
        }
        &mut self.squares
    }

    /// Elements within 2^±400 have normal squares, even of deviations in their last bit, with room to add them.
    #[inline(always)]
    fn scales(&self) -> impl Iterator<Item = f64> {
        self.centres.iter().zip(&self.squares).map(|(centre, squares)| match centre * centre + squares {
            size if size < pow2(-800) => pow2(600),
            size if size < pow2(800) => 1.0,
            _ => pow2(-600),
        })
    }

    fn rescale(&mut self, row: usize, factor: f64) {
        self.centres[row] *= factor;
        self.offsets[row] *= factor;
        self.squares[row] = self.squares[row] * factor * factor;
    }
}
