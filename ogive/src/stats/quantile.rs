//! Quantiles over any set of dimensions, found by selection and not by a full sort.

use burn::tensor::{Tensor, kind::Numeric};
use ogive_core::stats::{Kind, Method, Statistic};
use ogive_core::{Error, ErrorKind, Result};

/// How a quantile is estimated. The default is NumPy's: linear interpolation, and NaN if any element is.
///
/// A [`Method`] converts into these options: `Method::Hazen.into()`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct QuantileOptions {
    /// The estimator.
    pub method: Method,
    /// Whether NaNs are left out. A slice of nothing else still gives NaN.
    pub skip_nan: bool,
}

impl QuantileOptions {
    /// Sets the estimator.
    #[must_use]
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Leaves NaNs out.
    #[must_use]
    #[doc(alias("nanquantile", "nanpercentile", "nanmedian"))]
    pub fn skip_nan(self) -> Self {
        Self { skip_nan: true, ..self }
    }

    fn over(self, kind: Kind, dims: &[isize]) -> Statistic {
        Statistic::new(kind).axes(dims).method(self.method).skip_nan(self.skip_nan)
    }

    fn several<const D: usize, const R: usize>(self, kind: Kind, q: &[f64], dims: &[isize]) -> Statistic {
        const { assert!(R == D + 1, "several quantiles give a result of one more rank than the input") };
        self.over(kind, dims).qs(q)
    }

    fn picking(self) -> Result<Self> {
        if self.method.interpolates() {
            let message =
                format!("quantile: the method {} interpolates, so it picks no element", self.method);
            return Err(Error::new(ErrorKind::Argument, message));
        }
        Ok(self)
    }
}

impl From<Method> for QuantileOptions {
    fn from(method: Method) -> Self {
        Self::default().method(method)
    }
}

statistics! {
    /// The quantile at `q`, from 0 to 1.
    quantile, try_quantile(q: f64, dims: &[isize], options: QuantileOptions) -> Tensor<D> =
        options.over(Kind::Quantile, dims).q(q);
    /// The quantiles at each `q`, along a new leading dimension: `R` is `D + 1`.
    quantiles, try_quantiles<R>(q: &[f64], dims: &[isize], options: QuantileOptions) -> Tensor<R> =
        options.several::<D, R>(Kind::Quantile, q, dims);
    /// The element at the quantile `q`, in the input's own type, so that a large integer stays exact.
    ///
    /// The method must be one that does not [interpolate](Method::interpolates), such as [`Method::Nearest`].
    quantile_element, try_quantile_element(q: f64, dims: &[isize], options: QuantileOptions) -> Tensor<D, K> =
        options.picking()?.over(Kind::Quantile, dims).q(q);
    /// The percentile at `q`, from 0 to 100. No rounding of `q / 100` moves its rank.
    percentile, try_percentile(q: f64, dims: &[isize], options: QuantileOptions) -> Tensor<D> =
        options.over(Kind::Percentile, dims).q(q);
    /// The percentiles at each `q`, along a new leading dimension: `R` is `D + 1`.
    percentiles, try_percentiles<R>(q: &[f64], dims: &[isize], options: QuantileOptions) -> Tensor<R> =
        options.several::<D, R>(Kind::Percentile, q, dims);
    /// The quantile at 1/2. By default, that of an even count is the mean of the two middle elements.
    median, try_median(dims: &[isize], options: QuantileOptions) -> Tensor<D> = options.over(Kind::Median, dims);
}
