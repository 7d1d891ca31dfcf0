//! A block of the design in shared memory, and its two products.

use ogive_core::DType;
use ogive_core::real::select;

use crate::code::{
    Flag, Float, Int, Recorded, Slice, Strided, UNITS, Variable, barrier, for_range, unit, words,
};
use crate::sum::{Accumulator, Group};

/// The loads that a unit has under way at once.
const UNROLL: usize = 8;

/// Lays the cube over rows of length `len`: this unit's first column, and the units with the same one.
/// Where `place` is not below `count`, the unit is left over.
pub(super) fn spread(len: Int) -> (Int, Group) {
    let width = len.min(UNITS);
    (unit() % width, Group { place: unit() / width, stride: width, count: Int::index(UNITS) / width })
}

/// Up to `rows` rows of `x` in shared memory.
pub(super) struct DesignBlock {
    x: Strided,
    beta: Strided,
    shared: Slice,
    /// Where each unit has an element for each predictor: for its segment's product, and then for its row's slope.
    spare: Vec<usize>,
    zero: Float,
    pub k: Int,
    pitch: Int,
    rows: Int,
    /// The units that share the product of one row.
    segments: Int,
    row_major: Flag,
}

impl DesignBlock {
    /// Takes the kernel's next words and buffers.
    pub fn next(dtype: DType, capacity: usize, predictors: usize, rows: Int) -> Self {
        let [k, pitch, segments, row_major] = words();
        let (x, beta) = (Strided::next(2), Strided::next(2));
        let shared = Slice::shared(dtype, capacity + predictors * UNITS);
        let spare = (0..predictors).map(|predictor| capacity + predictor * UNITS).collect();
        let zero = Recorded::literal(dtype, -0.0);
        Self { x, beta, shared, spare, zero, k, pitch, rows, segments, row_major: row_major.eq(1) }
    }

    fn get(&self, index: Int) -> Float {
        self.shared.load(index, self.zero.0.dtype())
    }

    /// Copies `height` rows from `start` on. Neighbouring units take the axis that is contiguous in `x`.
    fn load(&self, start: Int, height: Int) {
        let (x, row_major) = (&self.x, self.row_major);
        let order =
            |of_row, of_column| [row_major.select(of_row, of_column), row_major.select(of_column, of_row)];
        let [slow_len, fast_len] = order(height, self.k);
        let [slow_stride, fast_stride] = order(x.strides[0], x.strides[1]);
        let [slow_pitch, fast_pitch] = order(self.pitch, Int::index(1));
        let (lane, lines) = spread(row_major.select(self.k, self.rows));
        for_range(lane, lines.place.lt(lines.count).select(fast_len, 0), lines.stride, |fast| {
            let (from, to) = (x.position(&[start]) + fast * fast_stride, fast * fast_pitch);
            for_range(lines.place, slow_len, lines.count * UNROLL, |slow| {
                // Past the end, a unit copies its first element again.
                let places: [_; UNROLL] = std::array::from_fn(|index| {
                    let place = slow + lines.count * index;
                    place.lt(slow_len).select(place, slow)
                });
                let values = places.map(|slow| x.slice.load(from + slow * slow_stride, self.zero.0.dtype()));
                places
                    .into_iter()
                    .zip(values)
                    .for_each(|(slow, x)| self.shared.store(to + slow * slow_pitch, x));
            });
        });
    }

    fn zeros(&self, count: usize) -> Vec<Variable<Float>> {
        (0..count).map(|_| Variable::new(self.zero)).collect()
    }

    /// Loads the rows, and multiplies each by `beta` in interleaved segments. The whole cube must call it.
    pub fn multiply(&self, start: Int, height: Int) {
        self.load(start, height);
        barrier();
        let (row, segment, sums) = (unit() % self.rows, unit() / self.rows, self.zeros(self.spare.len()));
        let end = (row.lt(height) & segment.lt(self.segments)).select(self.k, 0);
        for_range(segment, end, self.segments, |column| {
            let x = self.get(row * self.pitch + column);
            for (predictor, sum) in sums.iter().enumerate() {
                let coefficient = self.beta.load(&[column, Int::index(predictor)], self.zero.0.dtype());
                sum.set(x.mul_add(coefficient, sum.get()));
            }
        });
        sums.iter().zip(&self.spare).for_each(|(sum, &spare)| self.shared.store(unit() + spare, sum.get()));
        barrier();
    }

    /// The products of this unit's row by `beta`.
    pub fn products(&self) -> Vec<Float> {
        let sums = self.zeros(self.spare.len());
        for_range(unit(), self.segments * self.rows, self.rows, |slot| {
            sums.iter()
                .zip(&self.spare)
                .for_each(|(sum, &spare)| sum.set(sum.get() + self.get(slot + spare)));
        });
        sums.iter().map(|sum| sum.get()).collect()
    }

    /// Leaves the slopes of this unit's row in place of its products.
    pub fn set_slopes(&self, slopes: &[Float]) {
        slopes.iter().zip(&self.spare).for_each(|(&slope, &spare)| self.shared.store(unit() + spare, slope));
    }

    /// Adds slopes times row, for the rows of this unit's band. `d_beta` has a sum for each column and predictor.
    pub fn add_rows(&self, d_beta: &[Accumulator], column: Int, band: Group, height: Int) {
        let sums = self.zeros(d_beta.len());
        for_range(band.place, band.place.lt(band.count).select(height, 0), band.count, |row| {
            let slopes: Vec<_> = self.spare.iter().map(|&spare| self.get(row + spare)).collect();
            for (index, sums) in sums.chunks(slopes.len()).enumerate() {
                let x = self.get(row * self.pitch + (column + index * UNITS).min(self.k - 1));
                for (sum, &slope) in sums.iter().zip(&slopes) {
                    sum.set(select(slope.eq(0.0), 0.0, x).mul_add(slope, sum.get()));
                }
            }
        });
        d_beta.iter().zip(sums).for_each(|(total, sum)| total.add(sum.get()));
    }
}
