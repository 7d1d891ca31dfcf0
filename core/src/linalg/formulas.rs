//! What happens to single elements between the matrix kernels.

use crate::density::rows::multi_normal::MaskedProduct;
use crate::map_step::MapStep;
use crate::op::Function;
use crate::real::{Num, Real, select};

/// The entry of `L` on the diagonal, as [`Backend::cholesky`](crate::Backend::cholesky) wants it.
#[inline(always)]
pub fn root_of_pivot<R: Real>(pivot: Num<R>) -> Num<R> {
    select(pivot.gt(0.0) & pivot.is_finite(), pivot.sqrt(), f64::NAN)
}

/// The identity matrix, from each element's row and column.
pub(super) static IDENTITY: MapStep = MapStep::new("identity", |x| select(x[0].eq(x[1]), 1.0, 0.0));

/// The first input, or NaN if the second is.
pub(super) static NAN_WITH: MapStep = MapStep::new("nan_with", |x| select(x[1].is_nan(), x[1], x[0]));

/// Of a matrix and its transpose, the symmetric part.
pub(super) static MEAN: MapStep = MapStep::new("mean_of_two", |x| 0.5 * x[0] + 0.5 * x[1]);

/// Summed over the diagonal of `L`, `ln det A`.
pub(super) static TWICE_LN: MapStep = MapStep::new("twice_ln", |x| 2.0 * x[0].ln());

/// `lower` on and below the diagonal, and `upper` above it.
pub(super) static TRIANGLES: MapStep = MapStep::new("triangles", |x| {
    let [lower, upper, row, column] = [x[0], x[1], x[2], x[3]];
    select(row.lt(column), upper, lower)
});

pub(super) static MASKED_PRODUCT: MapStep =
    MapStep::new("masked_product", |x| MaskedProduct::value([x[0], x[1], x[2]]));
