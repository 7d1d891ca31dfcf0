//! Batches of symmetric positive definite matrices on any backend: Cholesky factors, solves, inverses and log determinants.

mod formulas;
mod gradients;

use std::fmt;

use crate::map_step::MapStep;
use crate::op::arrays::{self, Cast};
use crate::{Array, Backend, DType, Layout, Memory, Result, Typed, View, error::fail, setup};
#[doc(hidden)]
pub use formulas::root_of_pivot;
use formulas::{IDENTITY, MEAN, NAN_WITH, TWICE_LN};

/// The factorisation `A = L L'` of each symmetric positive definite matrix in an array of shape `[.., K, K]`.
///
/// Only the lower triangle of `A` is read. A matrix that is not positive definite, or not finite, gives NaN in each
/// element of its own results and changes no other's. [`check`](Self::check) finds it.
pub struct Cholesky<'a, M: Memory> {
    backend: &'a dyn Backend<Memory = M>,
    /// As [`Backend::cholesky`] leaves it.
    factor: Cast<'a, M>,
}

impl<'a, M: Memory> Cholesky<'a, M> {
    /// Factors `a`, which holds f32 or f64 with any strides.
    ///
    /// Fails if the matrices are not square, and if the backend lacks the type or the kernel.
    pub fn new(backend: &'a dyn Backend<Memory = M>, a: &View<'_, M>) -> Result<Self> {
        let (dtype, shape) = (a.dtype(), a.shape());
        if !matches!(shape, [.., rows, columns] if rows == columns) {
            fail!(Shape, "cholesky: a has shape {shape:?}, but must be [.., K, K]");
        }
        if !matches!(dtype, DType::F32 | DType::F64) {
            fail!(Unsupported, "cholesky: a is {dtype}, but must be f32 or f64");
        }
        setup::require(backend, [dtype])?;
        let mut factor = backend.allocate(dtype, shape)?;
        if !factor.is_empty() {
            backend.cholesky(a, &mut factor)?;
        }
        Ok(Self { backend, factor: Cast::Copied(factor) })
    }

    /// Waits for the device, and fails with a [domain error](crate::Error::is_domain) unless every matrix is positive
    /// definite. It names the first that is not, and its first bad pivot, counting from 0.
    pub fn check(&self) -> Result<()> {
        let first_nan = |numbers: &View<'_, M>| {
            Ok(self.backend.download(numbers)?.view().to_f64().into_iter().position(f64::is_nan))
        };
        // One number leaves the device unless a matrix is bad.
        let diagonal = self.diagonal();
        if first_nan(&self.apply(&TWICE_LN, [diagonal.clone()], &[])?.view())?.is_none() {
            return Ok(());
        }
        let first = first_nan(&diagonal)?.expect("only NaN on the diagonal makes the total NaN");
        let layout = Layout::contiguous(diagonal.shape());
        let place = |(&len, &stride): (&usize, &isize)| first / stride as usize % len;
        let mut matrix: Vec<_> = layout.shape().iter().zip(layout.strides()).map(place).collect();
        let pivot = matrix.pop().expect("a diagonal has an axis");
        let at = if matrix.is_empty() { String::new() } else { format!("{matrix:?}") };
        fail!(
            Domain,
            "cholesky: a{at} is not positive definite: pivot {pivot} is not a finite number above 0"
        )
    }

    /// `L`, of shape `[.., K, K]`, with a positive diagonal and zeros above it.
    pub fn lower(&self) -> Result<Array<M>> {
        let (factor, [rank, size]) = (self.factor.view(), self.rank_and_size());
        let last = size.saturating_sub(1)..size;
        let corner = factor.with(|layout| layout.narrowed(rank - 2, last.clone()).narrowed(rank - 1, last));
        self.apply(&NAN_WITH, [factor.clone(), corner], factor.shape())
    }

    /// The solution of `A X = B`, for `b` of shape `[.., K, N]` and of `A`'s type. Their leading axes broadcast.
    pub fn solve(&self, b: &View<'_, M>) -> Result<Array<M>> {
        let (factor, [_, size]) = (self.factor.view(), self.rank_and_size());
        if !matches!(b.shape(), [.., rows, _] if *rows == size) {
            fail!(Shape, "cholesky: b has shape {:?}, but must be [.., {size}, N]", b.shape());
        }
        if b.dtype() != factor.dtype() {
            fail!(Argument, "cholesky: b is {}, but a is {}; cast one of them", b.dtype(), factor.dtype());
        }
        let shape = arrays::product_shape(("a", factor.shape()), ("b", b.shape()))
            .map_err(|error| error.within("cholesky"))?;
        let halfway = self.substitute(false, &b.broadcast_to(&shape).with(Layout::transposed))?;
        let columns = self.substitute(true, &halfway.view())?;
        arrays::convert(self.backend, &transposed(&columns), b.dtype(), &shape)
    }

    /// The inverse of `A`, of shape `[.., K, K]`. It is exactly symmetric.
    pub fn inverse(&self) -> Result<Array<M>> {
        let (factor, [_, size]) = (self.factor.view(), self.rank_and_size());
        let indices = self.indices()?;
        let identity = self.apply(&IDENTITY, rows_and_columns(&indices), &[size; 2])?;
        // With `W = L'^-1`, the inverse is `W W'`.
        let w = self.substitute(false, &identity.view().broadcast_to(factor.shape()))?;
        self.symmetric(arrays::product(self.backend, &w.view(), &transposed(&w))?)
    }

    /// `ln det A`, of shape `[..]`. It is a sum of logarithms, and so finite where the determinant would overflow.
    pub fn log_det(&self) -> Result<Array<M>> {
        let diagonal = self.diagonal();
        let batch = &diagonal.shape()[..diagonal.shape().len() - 1];
        Ok(self.apply(&TWICE_LN, [diagonal.clone()], &[batch, &[1]].concat())?.reshaped(batch))
    }

    /// Gives up the factor, for [`from_factor`](Self::from_factor) to borrow later.
    #[doc(hidden)]
    pub fn into_factor(self) -> Array<M> {
        let Cast::Copied(factor) = self.factor else { unreachable!("a borrowed factor is not given up") };
        factor
    }

    #[doc(hidden)]
    pub fn from_factor(backend: &'a dyn Backend<Memory = M>, factor: View<'a, M>) -> Self {
        Self { backend, factor: Cast::Borrowed(factor) }
    }

    fn rank_and_size(&self) -> [usize; 2] {
        let factor = self.factor.view();
        [factor.shape().len(), factor.shape()[factor.shape().len() - 1]]
    }

    fn diagonal(&self) -> View<'_, M> {
        self.factor.view().with(Layout::diagonal)
    }

    /// The numbers from 0 to K - 1.
    fn indices(&self) -> Result<Array<M>> {
        let [_, size] = self.rank_and_size();
        setup::numbers(self.backend, self.factor.view().dtype(), (0..size).map(|index| index as f64))
    }

    /// Solves `L z = b`, or `L' z = b` if `transposed`, for each row of the matrices `b`, to whose batch `L` broadcasts.
    fn substitute(&self, transposed: bool, b: &View<'_, M>) -> Result<Array<M>> {
        let (mut solution, [rank, size]) =
            (self.backend.allocate(b.dtype(), b.shape())?, self.rank_and_size());
        if !solution.is_empty() {
            let shape = [b.shape(), &[size]].concat();
            let lower = self.factor.view().with(|layout| layout.with_new_axis(rank - 2).broadcast_to(&shape));
            self.backend.solve_triangular(&lower, transposed, b, &mut solution)?;
        }
        Ok(solution)
    }

    /// `(X + X') / 2`
    fn symmetric(&self, x: Array<M>) -> Result<Array<M>> {
        self.apply(&MEAN, [x.view(), transposed(&x)], x.shape())
    }

    /// A function of each element, summed down to `shape`.
    fn apply<const N: usize>(
        &self,
        step: &'static MapStep,
        inputs: [View<'_, M>; N],
        shape: &[usize],
    ) -> Result<Array<M>> {
        step.run(self.backend, &inputs, self.factor.view().dtype(), shape)
    }
}

impl<M: Memory> fmt::Debug for Cholesky<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let factor = self.factor.view();
        write!(f, "Cholesky({}, {:?})", factor.dtype(), factor.shape())
    }
}

fn transposed<M: Memory>(matrices: &Array<M>) -> View<'_, M> {
    matrices.view().with(Layout::transposed)
}

/// The row and the column of each element of a matrix, once they are broadcast.
fn rows_and_columns<M: Memory>(indices: &Array<M>) -> [View<'_, M>; 2] {
    [indices.view().with(|layout| layout.with_new_axis(1)), indices.view()]
}
