//! Reductions that leave NaN out. It gets a gradient of 0.

use burn::tensor::{Int, Tensor, kind::Numeric};
use ogive_core::stats::{Kind, Statistic};

fn skipping(kind: Kind, dims: &[isize]) -> Statistic {
    Statistic::new(kind).axes(dims).skip_nan(true)
}

statistics! {
    /// The [`sum`](super::sum()) of the elements that are not NaN, which is 0 if there are none.
    nansum, try_nansum(dims: &[isize]) -> Tensor<D, K> = skipping(Kind::Sum, dims);
    /// The mean of the elements that are not NaN, or NaN if there are none.
    nanmean, try_nanmean(dims: &[isize]) -> Tensor<D> = skipping(Kind::Mean, dims);
    /// The [`var`](super::var()) of the elements that are not NaN, or NaN unless there are more than `ddof`.
    nanvar, try_nanvar(dims: &[isize], ddof: usize) -> Tensor<D> = skipping(Kind::Var, dims).ddof(ddof);
    /// The square root of [`nanvar()`].
    nanstd, try_nanstd(dims: &[isize], ddof: usize) -> Tensor<D> = skipping(Kind::Std, dims).ddof(ddof);
    /// The smallest element that is not NaN, or NaN if there is none.
    nanmin, try_nanmin(dims: &[isize]) -> Tensor<D, K> = skipping(Kind::Min, dims);
    /// The largest element that is not NaN, or NaN if there is none.
    nanmax, try_nanmax(dims: &[isize]) -> Tensor<D, K> = skipping(Kind::Max, dims);
    /// [`argmin`](super::argmin()), with each NaN taken as infinity.
    nanargmin, try_nanargmin(dims: &[isize]) -> Tensor<D, Int> = skipping(Kind::ArgMin, dims);
    /// [`argmax`](super::argmax()), with each NaN taken as minus infinity.
    nanargmax, try_nanargmax(dims: &[isize]) -> Tensor<D, Int> = skipping(Kind::ArgMax, dims);
    /// The running sum along `dim`, with each NaN taken as 0.
    nancumsum, try_nancumsum(dim: isize) -> Tensor<D, K> = skipping(Kind::CumSum, &[dim]);
}
