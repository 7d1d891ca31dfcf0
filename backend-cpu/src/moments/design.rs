//! Some rows of the standardised design, a column after another.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase};
use ogive_core::{Element, Real};

use super::Call;
use super::products::{Lines, STRIP};
use crate::access::{Block, Buffers, Source, Tile};
use crate::lanes::{Lanes, Scalar};
use crate::simd::with_simd;

#[derive(Clone, Default)]
pub(super) struct Design<F> {
    /// Each column is padded with zeros to `step`.
    values: Vec<F>,
    step: usize,
    len: usize,
    /// For each row, 0 if it is usable, and otherwise NaN. Predictors start from this.
    pub faults: Vec<F>,
    /// What is added to each column, and what that is then multiplied by.
    changes: Vec<[F; 2]>,
    buffers: Buffers,
}

impl<F: Scalar> Design<F> {
    pub fn load(&mut self, call: &Call<'_>, rows: Range<usize>) {
        let (design, len, zero) = (call.job.design, rows.len(), F::zeroed());
        if len != self.len {
            // An odd number of cache lines keeps the columns from sharing sets of the cache.
            (self.len, self.step) = (len, len.next_multiple_of(STRIP) + 64 / size_of::<F>());
            self.values = vec![zero; call.width * self.step];
            self.values[..usize::from(design.intercept) * len].fill(Element::from_f64(1.0));
            let changes = design.centres.iter().zip(&design.factors);
            self.changes =
                changes.map(|(centre, &factor)| [-centre, factor].map(Element::from_f64)).collect();
        }
        self.faults.clear();
        self.faults.resize(self.step, zero);
        if self.changes.is_empty() {
            return;
        }
        let source = Source::new(&call.job.x, &[1]);
        let block = Block { rows, columns: 0..self.changes.len(), across: source.grid().is_transposed() };
        let tile = source.tile::<F>(F::DTYPE, &block, &mut self.buffers);
        let (columns, changes, step) =
            (&mut self.values[usize::from(design.intercept) * self.step..], &self.changes, self.step);
        let are_usable = with_simd!(call.cpu.instruction_set, simd => simd.vectorize(#[inline(always)] || {
            if tile.across { from_columns(&tile, changes, columns, step) } else { from_rows(simd, &tile, changes, columns, step) }
        }));
        for column in columns.chunks_exact_mut(step).filter(|_| !are_usable) {
            for (z, fault) in column.iter_mut().zip(&mut self.faults).filter(|(z, _)| !is_usable(**z)) {
                (*z, *fault) = (zero, Element::from_f64(f64::NAN));
            }
        }
    }

    /// The columns, from a row on.
    pub fn columns(&self, first_row: usize) -> Lines<'_, F> {
        Lines { values: &self.values[first_row..], step: self.step }
    }
}

/// A masked row may hold anything, and the product of two of its values must still vanish with its weight.
#[inline(always)]
fn is_usable<R: Real>(z: R) -> R::Mask {
    R::lt(R::mul(z, z), R::lit(z, f64::INFINITY))
}

#[inline(always)]
fn standardised<R: Real>(x: R, [shift, factor]: [R; 2]) -> R {
    R::mul(R::add(x, shift), factor)
}

/// Fills the columns, and says whether all values are usable.
#[inline(always)]
fn from_columns<F: Scalar>(tile: &Tile<'_, F>, changes: &[[F; 2]], columns: &mut [F], step: usize) -> bool {
    let mut are_usable = true;
    for (index, (column, &change)) in columns.chunks_exact_mut(step).zip(changes).enumerate() {
        for (z, &x) in column.iter_mut().zip(tile.line(index)) {
            *z = standardised(x, change);
            are_usable &= is_usable(*z);
        }
    }
    are_usable
}

/// The same from rows, as many at a time as a vector has lanes.
#[inline(always)]
fn from_rows<S: Simd, F: Scalar>(
    simd: S,
    tile: &Tile<'_, F>,
    changes: &[[F; 2]],
    columns: &mut [F],
    step: usize,
) -> bool {
    let (lanes, len, zero) =
        (Lanes::<S, F, 1>::LEN, tile.lines.len(), Lanes::<S, F, 1>::splat(simd, F::zeroed()));
    let mut are_usable = is_usable(zero);
    for first in (0..len).step_by(lanes) {
        // Past the last row, that one is repeated.
        let mut rows = [&tile.data[..0]; STRIP / 4];
        for (lane, row) in rows[..lanes].iter_mut().enumerate() {
            *row = &tile.line((first + lane).min(len - 1))[..changes.len()];
        }
        for (index, &[shift, factor]) in changes.iter().enumerate() {
            let x = Lanes::<S, F, 1>([SimdBase::from_fn(
                simd,
                #[inline(always)]
                |lane| rows[lane][index],
            )]);
            let z = standardised(x, [Lanes::splat(simd, shift), Lanes::splat(simd, factor)]);
            are_usable = Lanes::<S, F, 1>::and(are_usable, is_usable(z));
            z.store(&mut columns[index * step + first..]);
        }
    }
    columns
        .chunks_exact_mut(step)
        .for_each(|column| column[len..len.next_multiple_of(lanes)].fill(F::zeroed()));
    Real::select(are_usable, zero, Real::lit(zero, 1.0)).total() == F::zeroed()
}
