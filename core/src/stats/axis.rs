//! Views and kernels along one axis, from which statistics are composed.

use super::kernel::ScatterJob;
use crate::{Array, Backend, DType, Dims, Layout, Memory, Result, Typed, View, error::fail, setup};

/// One axis of the arrays on a backend.
pub(crate) struct Axis<'a, M: Memory> {
    pub backend: &'a dyn Backend<Memory = M>,
    pub index: usize,
}

impl<M: Memory> Axis<'_, M> {
    /// `shape` with this axis at another length.
    pub fn resized(&self, shape: &[usize], len: usize) -> Dims {
        let mut shape = Dims::from(shape);
        shape[self.index] = len;
        shape
    }

    /// `len` elements of each row, from `start` and `step` apart.
    pub fn stepped<'v>(&self, x: &View<'v, M>, start: usize, step: isize, len: usize) -> View<'v, M> {
        x.with(|layout| {
            let mut strides = layout.strides().to_vec();
            let offset = layout.offset().wrapping_add_signed(start as isize * strides[self.index]);
            strides[self.index] *= step;
            Layout::new(&self.resized(layout.shape(), len), &strides, offset)
        })
    }

    pub fn reversed<'v>(&self, x: &View<'v, M>) -> View<'v, M> {
        let len = x.shape()[self.index];
        self.stepped(x, len - 1, -1, len)
    }

    /// The last element of each row.
    pub fn last<'v>(&self, x: &View<'v, M>) -> View<'v, M> {
        self.stepped(x, x.shape()[self.index] - 1, 1, 1)
    }

    /// 1, 2, 3 and so on along this axis of `shape`, as an array that broadcasts to it.
    pub fn places(&self, shape: &[usize]) -> Result<Array<M>> {
        let len = shape[self.index];
        let one = setup::filled(self.backend, 1.0, DType::I32, &[])?;
        let mut places = self.backend.allocate(self.position_type(len)?, &[len])?;
        self.backend.cumsum(&one.view().broadcast_to(&[len]), 0, false, &mut places)?;
        Ok(places.reshaped(&self.resized(&vec![1; shape.len()], len)))
    }

    /// The narrowest type that counts up to `len`.
    pub fn position_type(&self, len: usize) -> Result<DType> {
        match i32::try_from(len) {
            Ok(_) => Ok(DType::I32),
            Err(_) if self.backend.supports(DType::I64) => Ok(DType::I64),
            Err(_) => fail!(TooLarge, "a slice has {len} elements, too many for indices of type i32"),
        }
    }

    /// The sorted rows, and the position that each element came from.
    pub fn sort(&self, x: &View<'_, M>, descending: bool) -> Result<[Array<M>; 2]> {
        let mut values = self.backend.allocate(x.dtype(), x.shape())?;
        let mut positions = self.backend.allocate(self.position_type(x.shape()[self.index])?, x.shape())?;
        self.backend.sort(x, self.index, descending, Some(&mut values), Some(&mut positions))?;
        Ok([values, positions])
    }

    /// Rows of `len` zeros, to which each of `values` is added at its position.
    pub fn scatter(
        &self,
        values: &View<'_, M>,
        positions: &View<'_, M>,
        len: usize,
        distinct: bool,
    ) -> Result<Array<M>> {
        let mut output = self.backend.allocate(values.dtype(), &self.resized(values.shape(), len))?;
        let axis_first = |layout: &Layout| swapped(&layout.with_new_axis(0), 0, self.index + 1);
        let positions = positions.broadcast_to(values.shape()).with(axis_first);
        let job = ScatterJob { values: values.with(axis_first), positions, axes: &[self.index], distinct };
        self.backend.scatter(&job, &mut output)?;
        Ok(output)
    }

    /// Moves each element to its position, which undoes a [`sort`](Self::sort).
    pub fn unsort(&self, values: &View<'_, M>, positions: &View<'_, M>) -> Result<Array<M>> {
        self.scatter(values, positions, values.shape()[self.index], true)
    }
}

/// The layout with two axes exchanged.
pub(super) fn swapped(layout: &Layout, a: usize, b: usize) -> Layout {
    let mut order: Dims = (0..layout.shape().len()).collect();
    order.swap(a, b);
    layout.with_axes(&order)
}
