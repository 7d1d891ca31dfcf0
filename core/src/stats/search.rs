//! The places of values among sorted elements.

use super::Side;
use crate::{Array, Backend, DType, Dims, Memory, Result, Typed, View, broadcast_shapes, error::fail, setup};

/// For each of `values`, the index at which inserting it would keep the last axis of `sorted` in [order](super#the-order).
///
/// The leading axes of `sorted` broadcast to those of `values`, so one row may serve values of any shape. Both have the
/// same type. The result has the shape of `values` and the type `index_type`, which is i32 or i64. In a row that is not
/// in rising order, it is some index up to the row's length.
///
/// ```
/// # use ogive_core::{Backend, DType, Host, Result, View};
/// use ogive_core::stats::{Side, searchsorted};
///
/// fn bins(backend: &dyn Backend<Memory = Host>, edges: &[f64], x: &[f64]) -> Result<Vec<i64>> {
///     Ok(searchsorted(backend, &edges.into(), &x.into(), Side::Right, DType::I64)?.into_vec())
/// }
/// ```
pub fn searchsorted<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    sorted: &View<'_, M>,
    values: &View<'_, M>,
    side: Side,
    index_type: DType,
) -> Result<Array<M>> {
    search(backend, sorted, values, side, index_type).map_err(|error| error.within("searchsorted"))
}

pub(super) fn search<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    sorted: &View<'_, M>,
    values: &View<'_, M>,
    side: Side,
    index_type: DType,
) -> Result<Array<M>> {
    let shape = values.shape();
    let Some((&len, rows)) = sorted.shape().split_last() else {
        fail!(Shape, "sorted has no axis to search")
    };
    let lines = Dims::from(if shape.is_empty() { &[1] } else { shape });
    let leading = &lines[..lines.len() - 1];
    if !broadcast_shapes(&[("sorted", rows), ("values", leading)]).is_ok_and(|both| both[..] == *leading) {
        fail!(
            Shape,
            "the leading axes of sorted, {rows:?}, do not broadcast to those of values, {leading:?}"
        );
    }
    if sorted.dtype() != values.dtype() {
        fail!(Argument, "values has the type {}, but sorted has {}", values.dtype(), sorted.dtype());
    }
    match index_type {
        DType::I32 if i32::try_from(len).is_err() => {
            fail!(TooLarge, "a slice has {len} elements, too many for indices of type i32")
        }
        DType::I32 | DType::I64 => setup::require(backend, [sorted.dtype(), index_type])?,
        _ => fail!(Argument, "the index type is {index_type}, but must be i32 or i64"),
    }
    if len == 0 || shape.contains(&0) {
        return setup::filled(backend, 0.0, index_type, shape);
    }
    let (sorted, mut positions) =
        (sorted.broadcast_to(&[leading, &[len]].concat()), backend.allocate(index_type, &lines)?);
    backend.search(&sorted, &values.broadcast_to(&lines), side, &mut positions)?;
    Ok(positions.reshaped(shape))
}
