//! Reductions over any set of dimensions.

use burn::tensor::{Int, Tensor, kind::Numeric};
use ogive_core::stats::{Kind, Statistic};

statistics! {
    /// The sum, whose error does not grow with the number of terms. That of integers has at least 32 bits, and wraps.
    sum, try_sum(dims: &[isize]) -> Tensor<D, K> = Statistic::new(Kind::Sum).axes(dims);
    /// The mean.
    mean, try_mean(dims: &[isize]) -> Tensor<D> = Statistic::new(Kind::Mean).axes(dims);
    /// The sum of squared deviations from the mean, over the count less `ddof`.
    #[doc(alias = "variance")]
    var, try_var(dims: &[isize], ddof: usize) -> Tensor<D> = Statistic::new(Kind::Var).axes(dims).ddof(ddof);
    /// The square root of [`var()`].
    #[doc(alias = "sd")]
    std, try_std(dims: &[isize], ddof: usize) -> Tensor<D> = Statistic::new(Kind::Std).axes(dims).ddof(ddof);
    /// The smallest element, or NaN if there is one.
    #[doc(alias = "amin")]
    min, try_min(dims: &[isize]) -> Tensor<D, K> = Statistic::new(Kind::Min).axes(dims);
    /// The largest element, or NaN if there is one.
    #[doc(alias = "amax")]
    max, try_max(dims: &[isize]) -> Tensor<D, K> = Statistic::new(Kind::Max).axes(dims);
    /// The row-major position, among the pooled dimensions, of the first NaN or else the first smallest element.
    argmin, try_argmin(dims: &[isize]) -> Tensor<D, Int> = Statistic::new(Kind::ArgMin).axes(dims);
    /// The row-major position, among the pooled dimensions, of the first NaN or else the first largest element.
    argmax, try_argmax(dims: &[isize]) -> Tensor<D, Int> = Statistic::new(Kind::ArgMax).axes(dims);
    /// `ln(sum(exp(x)))`, without overflow.
    #[doc(alias = "log_sum_exp")]
    logsumexp, try_logsumexp(dims: &[isize]) -> Tensor<D> = Statistic::new(Kind::LogSumExp).axes(dims);
    /// The running sum along `dim`.
    #[doc(alias = "cumulative_sum")]
    cumsum, try_cumsum(dim: isize) -> Tensor<D, K> = Statistic::new(Kind::CumSum).axes(&[dim]);
    /// The running [`logsumexp()`] along `dim`.
    logcumsumexp, try_logcumsumexp(dim: isize) -> Tensor<D> = Statistic::new(Kind::LogCumSumExp).axes(&[dim]);
}
