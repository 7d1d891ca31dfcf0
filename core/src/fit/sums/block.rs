//! The moments pattern from maps and matrix products, a block of rows at a time.

use std::ops::Range;

use super::host;
use crate::fit::data::{Arrays, part};
use crate::map_step::{ADD, COPY, MULTIPLY, MapStep, X, map};
use crate::op::arrays::product;
use crate::real::select;
use crate::{
    Array, Backend, DType, Layout, Memory, Order, Program, Result, Standardisation, Typed, View, setup,
};

/// About the most elements in one of a block's arrays.
pub(super) const ELEMENTS: usize = 1 << 21;

/// The column, and the same with 0 for what is not finite.
static STANDARDISE: MapStep<[X; 2]> = MapStep::new("standardise", |x| {
    let z = (x[0] - x[1]) * x[2];
    [z, select(z.is_finite(), z, 0.0)]
});

/// Some rows of the standardised design.
pub(super) struct Block<'a, M: Memory> {
    pub backend: &'a dyn Backend<Memory = M>,
    pub dtype: DType,
    pub rows: Range<usize>,
    intercept: bool,
    /// Without the ones: as they are, and with 0 for what is not finite.
    columns: Vec<Array<M>>,
}

impl<'a, M: Memory> Block<'a, M> {
    /// Blocks that are small enough for so many outputs of each row to be summed against the design together.
    pub fn all(
        arrays: &'a Arrays<'_, M>,
        design: &'a Standardisation,
        outputs: usize,
    ) -> Result<impl Iterator<Item = Result<Self>>> {
        let (len, &Arrays { backend, dtype, .. }) = ((ELEMENTS / outputs / design.width()).max(64), arrays);
        let upload = |values: &[f64]| setup::numbers(backend, dtype, values.iter().copied());
        let (centres, factors) = (upload(&design.centres)?, upload(&design.factors)?);
        Ok((0..arrays.rows()).step_by(len).map(move |start| {
            let rows = start..arrays.rows().min(start + len);
            let x = part(&arrays.x, 0, rows.clone());
            let inputs = [x.clone(), centres.view(), factors.view()];
            let columns = STANDARDISE.run_all(backend, &inputs, dtype, x.shape())?;
            Ok(Self { backend, dtype, rows, intercept: design.intercept, columns })
        }))
    }

    /// The number of coefficients in one predictor.
    pub fn width(&self) -> usize {
        usize::from(self.intercept) + self.columns[0].shape()[1]
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn upload(&self, values: &[f64], shape: [usize; 2]) -> Result<Array<M>> {
        Ok(setup::numbers(self.backend, self.dtype, values.iter().copied())?.reshaped(&shape))
    }

    pub fn map(
        &self,
        program: &'static Program,
        inputs: &[View<'_, M>],
        shapes: &[[usize; 2]],
    ) -> Result<Vec<Array<M>>> {
        map(
            self.backend,
            program,
            inputs,
            self.dtype,
            &shapes.iter().map(|shape| &shape[..]).collect::<Vec<_>>(),
        )
    }

    /// `[rows, G]`, from G lists of coefficients that each start at a multiple of `step`.
    pub fn predictors(&self, coefficients: &[f64], step: usize) -> Result<Array<M>> {
        let (count, first, columns) =
            (coefficients.len() / step, self.intercept.into(), self.columns[0].shape()[1]);
        let all = self.upload(coefficients, [count, step])?;
        let rows_of = |range| all.view().with(|layout| layout.narrowed(1, range).transposed());
        let slopes = product(self.backend, &self.columns[0].view(), &rows_of(first..first + columns))?;
        if !self.intercept {
            return Ok(slopes);
        }
        ADD.run(self.backend, &[slopes.view(), rows_of(0..1)], self.dtype, slopes.shape())
    }

    /// The sums of each column of `terms`, which is `[rows, G]`, or already `[1, G]` for the order 0.
    pub fn moments(&self, terms: &Array<M>, order: Order) -> Result<Vec<Vec<f64>>> {
        let (backend, z, count) = (self.backend, self.columns[1].view(), terms.shape()[1]);
        let (columns, by_row) = (z.shape()[1], terms.view().with(Layout::transposed));
        let totals = match terms.shape()[0] {
            _ if order != Order::Zero && !self.intercept => Vec::new(),
            1 => host(backend, terms)?,
            _ => host(backend, &COPY.run(backend, &[terms.view()], self.dtype, &[1, count])?)?,
        };
        let has_first = order == Order::One || order == Order::Two && self.intercept;
        let first = if has_first { host(backend, &product(backend, &by_row, &z)?)? } else { Vec::new() };
        let mut second = Vec::new();
        if order == Order::Two {
            let factors = [by_row.with(|layout| layout.with_new_axis(2)), z.clone()];
            let weighted = MULTIPLY.run(backend, &factors, self.dtype, &[count, self.len(), columns])?;
            second = host(backend, &product(backend, &z.with(Layout::transposed), &weighted.view())?)?;
        }
        let of_column = |index: usize| {
            let mut sums = Vec::from_iter(totals.get(index).copied());
            for row in index * columns..(index + 1) * columns {
                sums.extend(first.get(row));
                sums.extend(second.get(row * columns..=row * columns + row % columns).unwrap_or_default());
            }
            sums
        };
        Ok((0..count).map(of_column).collect())
    }
}
