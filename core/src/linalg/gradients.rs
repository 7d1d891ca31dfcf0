//! The gradient in `A` of each result, given that result's upstream gradient `G`.
//!
//! `A` can only change symmetrically, and its gradient is the symmetric one, as in PyTorch. `sym X` is `(X + X') / 2`.
//! Where all of a matrix's `G` is 0, it adds exactly 0, even if it is not positive definite.

use super::formulas::{MASKED_PRODUCT, TRIANGLES};
use super::{Cholesky, rows_and_columns, transposed};
use crate::map_step::IS_NONZERO;
use crate::op::arrays;
use crate::{Array, Layout, Memory, Result, Typed, View, setup};

#[doc(hidden)]
impl<M: Memory> Cholesky<'_, M> {
    /// `L'^-1 S L^-1 / 2`, where the symmetric `S` has the lower triangle of `L' G`.
    pub fn lower_gradient(&self, upstream: &View<'_, M>) -> Result<Array<M>> {
        let (factor, indices, zero) = (self.factor.view(), self.indices()?, self.number(0.0)?);
        let ([rows, columns], shape) = (rows_and_columns(&indices), factor.shape());
        let below = [upstream.clone(), zero.view(), rows.clone(), columns.clone()];
        let upstream = self.apply(&TRIANGLES, below, shape)?;
        let product = arrays::product(self.backend, &factor.with(Layout::transposed), &upstream.view())?;
        let mirrored =
            self.apply(&TRIANGLES, [product.view(), transposed(&product), rows, columns], shape)?;
        let halfway = self.substitute(true, &mirrored.view())?;
        let twice = self.substitute(true, &transposed(&halfway))?;
        self.symmetric(self.masked(&self.used(&upstream.view())?, &twice.view(), 0.5)?)
    }

    /// For the solution `X`, the gradient in `B` is `A^-1 G`, and that in `A` is `-sym(A^-1 G X')`. Each is summed over
    /// the axes along which its argument was broadcast.
    pub fn solve_gradients(
        &self,
        solution: &View<'_, M>,
        upstream: &View<'_, M>,
        wants_a: bool,
        b_shape: Option<&[usize]>,
    ) -> Result<[Option<Array<M>>; 2]> {
        let used = self.used(upstream)?;
        let d_b = self.masked(&used, &self.solve(upstream)?.view(), 1.0)?;
        let d_a = wants_a.then(|| {
            let (negated, factor) = (self.masked(&used, solution, -1.0)?, self.factor.view());
            let product =
                arrays::product_summed_to(self.backend, &d_b.view(), &transposed(&negated), factor.shape())?;
            self.symmetric(product)
        });
        let d_b = b_shape.map(|shape| arrays::convert(self.backend, &d_b.view(), d_b.dtype(), shape));
        Ok([d_a.transpose()?, d_b.transpose()?])
    }

    /// `G A^-1`, for `G` of shape `[.., 1, 1]`.
    pub fn log_det_gradient(&self, upstream: &View<'_, M>) -> Result<Array<M>> {
        let inverse = self.inverse()?;
        self.apply(&MASKED_PRODUCT, [upstream.clone(), upstream.clone(), inverse.view()], inverse.shape())
    }

    /// For each matrix, a number that is 0 only if all of its elements are.
    fn used(&self, upstream: &View<'_, M>) -> Result<Array<M>> {
        let batch = &upstream.shape()[..upstream.shape().len() - 2];
        self.apply(&IS_NONZERO, [upstream.clone()], &[batch, &[1, 1]].concat())
    }

    /// `scale` times the matrices that are [`used`](Self::used), and 0 for the others.
    fn masked(&self, used: &Array<M>, matrices: &View<'_, M>, scale: f64) -> Result<Array<M>> {
        let scale = self.number(scale)?;
        self.apply(&MASKED_PRODUCT, [used.view(), matrices.clone(), scale.view()], matrices.shape())
    }

    fn number(&self, value: f64) -> Result<Array<M>> {
        setup::filled(self.backend, value, self.factor.view().dtype(), &[])
    }
}
