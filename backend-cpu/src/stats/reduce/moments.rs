//! Sums, means and variances.

use std::marker::PhantomData;

use ogive_core::{DType, Element, stats::kernel::Reduction};

use super::sums::{self, Sums, plain};
use super::{Job, Reducer};
use crate::InstructionSet;
use crate::stats::access::{Block, Buffers, Source};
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

/// Reads f32 or f64 values as `T`.
pub(super) struct Sum<T>(pub InstructionSet, pub PhantomData<T>);

impl<T: Element> Reducer for Sum<T> {
    type Part = Sums;
    type Scratch = Vec<f64>;

    fn block(
        &self,
        source: &Source<'_>,
        block: &Block,
        buffers: &mut Buffers,
        unused: &mut Vec<f64>,
        sums: &mut Sums,
    ) {
        sums.of(self.0, &source.tile(T::DTYPE, block, buffers), unused, plain::<T>);
    }

    fn merge(&self, sums: &mut Sums, later: &Sums) {
        sums.add(later);
    }

    fn finish<'a>(&self, sums: &'a mut Sums, job: &Job<'_>) -> (DType, &'a [u8]) {
        sums.high.iter_mut().zip(&sums.low).for_each(|(high, &low)| *high = total(*high, low));
        if job.reduction == Reduction::Mean {
            let count = job.source.grid().columns.len as f64;
            sums.high.iter_mut().for_each(|sum| *sum /= count);
        }
        (DType::F64, bytemuck::cast_slice(&sums.high))
    }
}

/// Each block is centred on its own mean while it is in the cache, and blocks merge by Chan's formula.
pub(super) struct Spread<T>(pub InstructionSet, pub PhantomData<T>);

#[derive(Default)]
pub(super) struct Moments {
    count: f64,
    /// The mean is `centre + offset`: one f64 would not do when it is far larger than the spread.
    centres: Vec<f64>,
    offsets: Vec<f64>,
    squares: Vec<f64>,
}

impl<T: Element> Reducer for Spread<T> {
    type Part = Moments;
    type Scratch = Sums;

    fn block(
        &self,
        source: &Source<'_>,
        block: &Block,
        buffers: &mut Buffers,
        sums: &mut Sums,
        part: &mut Moments,
    ) {
        let (tile, count) = (source.tile::<T>(T::DTYPE, block, buffers), block.columns.len() as f64);
        let Moments { centres, offsets, squares, .. } = part;
        sums.of(self.0, &tile, centres, plain::<T>);
        centres.clear();
        centres.extend(sums.totals().map(|sum| sum / count));

        offsets.clear();
        if size_of::<T>() == 8 {
            sums.of(self.0, &tile, centres, |x, centre| x.to_f64() - centre);
            offsets.extend(sums.totals().map(|sum| sum / count));
        } else {
            offsets.resize(centres.len(), 0.0);
        }
        sums.of(self.0, &tile, centres, |x, centre| (x.to_f64() - centre) * (x.to_f64() - centre));
        squares.clear();
        squares.extend(sums.totals().zip(&*offsets).map(|(sum, offset)| {
            let centred = sum - offset * offset * count;
            if centred < 0.0 { 0.0 } else { centred }
        }));
        part.count = count;
    }

    fn merge(&self, part: &mut Moments, later: &Moments) {
        let share = later.count / (part.count + later.count);
        for row in 0..part.centres.len() {
            let gap = (later.centres[row] - part.centres[row]) + (later.offsets[row] - part.offsets[row]);
            part.offsets[row] += gap * share;
            part.squares[row] += later.squares[row] + gap * gap * (part.count * share);
        }
        part.count += later.count;
    }

    fn finish<'a>(&self, part: &'a mut Moments, job: &Job<'_>) -> (DType, &'a [u8]) {
        if let Reduction::Var { ddof } | Reduction::Std { ddof } = job.reduction {
            let divisor = part.count - ddof as f64;
            part.squares.iter_mut().for_each(|square| *square /= divisor);
        }
        if let Reduction::Std { .. } = job.reduction {
            part.squares.iter_mut().for_each(|variance| *variance = variance.sqrt());
        }
        (DType::F64, bytemuck::cast_slice(&part.squares))
    }
}
