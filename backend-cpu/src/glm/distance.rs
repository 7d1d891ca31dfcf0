//! Half the squared distance, `|z|^2 / 2` for `z = L^-1 (y - mu)`, whose gradient in `y` is `g = L'^-1 z`.

use fearless_simd::Simd;
use ogive_core::real::select;
use ogive_core::{Num, Real, Typed, View};

use super::blocks::{BlockProgram, Plan, Predictors, Scratch};
use crate::InstructionSet;
use crate::access::{Block, Source, loaded};
use crate::lanes::{Lanes, Scalar};
use crate::matmul::dots;
use crate::simd::with_simd;
use crate::sum::{Sum, accumulate, add_each};
use crate::triangular::{Factor, SIDES, Sides};

/// The rows of `g z'` in one matrix product. Narrow bands skip most of the upper triangle.
const BAND: usize = 48;
/// About the products in one task.
const TASK: usize = 1 << 19;

pub(super) struct Distance<'a, F> {
    y: Source<'a>,
    mu: Source<'a>,
    /// `mu`, if all its rows are the same.
    shared_mu: Option<Vec<F>>,
    factor: Factor<F>,
    /// `L'`, if there are slopes.
    transposed: Option<Factor<F>>,
    shape: [usize; 2],
    has_outer: bool,
}

impl<'a, F: Scalar> Distance<'a, F> {
    pub fn new(y: &View<'a>, mu: &View<'a>, lower: &View<'a>, has_slopes: bool, has_outer: bool) -> Self {
        let shape = [y.shape()[0], y.shape()[1]];
        let shared_mu =
            (mu.layout().strides()[0] == 0).then(|| loaded(&mu.with(|layout| layout.narrowed(0, 0..1))));
        Self {
            y: Source::new(y, &[1]),
            mu: Source::new(mu, &[1]),
            shared_mu,
            factor: Factor::new(lower, false),
            transposed: has_slopes.then(|| Factor::new(lower, true)),
            shape,
            has_outer,
        }
    }

    /// Adds the lower triangle of `g z'` to its `sums`, a row after another.
    fn add_outer(
        &self,
        set: InstructionSet,
        g: &Sides<'_, F>,
        z: &Sides<'_, F>,
        band: &mut Vec<F>,
        sums: &mut [Sum],
    ) {
        for top in (0..self.shape[1]).step_by(BAND) {
            let end = self.shape[1].min(top + BAND);
            band.resize((end - top) * end, F::zeroed());
            dots([g.lines(top..end), z.lines(0..end)], Sides::<F>::PITCH, g.len(), band);
            for (row, terms) in (top..end).zip(band.chunks_exact(end)) {
                add_each(set, &mut sums[row * (row + 1) / 2..][..=row], terms);
            }
        }
    }
}

/// Sets each side's `|z|^2 / 2`, or NaN unless it is finite.
#[inline(always)]
fn half_squares<S: Simd, F: Scalar>(simd: S, z: &Sides<'_, F>, size: usize, results: &mut [F; SIDES]) {
    for first in (0..z.len()).step_by(Lanes::<S, F, 1>::LEN) {
        let zero = Num(Lanes::<S, F, 1>::splat(simd, F::zeroed()));
        let (mut high, mut low, mut fault) = (zero, zero, zero);
        for line in z.lines(0..size).chunks_exact(Sides::<F>::PITCH) {
            let z = Num(Lanes::load(simd, &line[first..]));
            accumulate(&mut high, &mut low, 0.5 * z * z);
            fault = z.mul_add(zero, fault);
        }
        (select(high.is_finite(), high + low, high) + fault).0.store(&mut results[first..]);
    }
}

/// The sums are the total of `g`, then the lower triangle of that of `g z'`.
impl<F: Scalar> Predictors<F> for Distance<'_, F> {
    fn plan(&self) -> Plan {
        let [rows, size] = self.shape;
        // Enough rows that a task's sums are small beside them.
        let blocks = (TASK / size / size).min(4096).max(2 * size).div_ceil(SIDES);
        let sums = size + if self.has_outer { size * (size + 1) / 2 } else { 0 };
        Plan { rows, predictors: 1, block_len: SIDES, blocks, sums }
    }

    fn block(
        &self,
        set: InstructionSet,
        mut program: BlockProgram<'_, '_, F>,
        scratch: &mut Scratch<F>,
        sums: &mut [Sum],
    ) {
        let (Scratch { values: [z, g, band, rows, _], buffers }, size) = (scratch, self.shape[1]);
        let block = Block { rows: program.rows.clone(), columns: 0..size, across: true };
        let mut z = Sides::load(&self.y, &block, z, buffers);
        if let Some(mu) = &self.shared_mu {
            for (line, &mu) in z.each_line().zip(mu) {
                line.iter_mut().for_each(|z| *z = Real::sub(*z, mu));
            }
        } else {
            let mu = self.mu.tile::<F>(F::DTYPE, &block, buffers);
            for (index, line) in z.each_line().enumerate() {
                line.iter_mut().zip(mu.line(index)).for_each(|(z, &mu)| *z = Real::sub(*z, mu));
            }
        }
        self.factor.solve(set, &mut z);
        let mut results = [F::zeroed(); SIDES];
        with_simd!(set, simd => simd.vectorize(#[inline(always)] || half_squares(simd, &z, size, &mut results)));
        program.predictor(0).copy_from_slice(&results[..z.len()]);
        program.run(buffers);
        let Some((slopes, transposed)) = program.slopes(0).zip(self.transposed.as_ref()) else { return };

        let mut g = z.scaled(slopes, g);
        transposed.solve(set, &mut g);
        // A masked row may hold anything, and 0 times that is not 0.
        for side in (0..slopes.len()).filter(|&side| slopes[side] == F::zeroed()) {
            g.each_line().chain(z.each_line()).for_each(|line| line[side] = F::zeroed());
        }
        let (total, outer) = sums.split_at_mut(size);
        total.iter_mut().zip(g.each_line()).for_each(|(sum, line)| sum.add_all(line));
        if self.has_outer {
            self.add_outer(set, &g, &z, band, outer);
        }
        if let Some(each) = program.each {
            g.store(each, rows, buffers);
        }
    }
}
