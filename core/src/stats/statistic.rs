//! The description of a call.

use super::{Method, Ties};
use crate::DType;

/// The statistics. Each has NumPy's or SciPy's name and meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// The sum.
    Sum,
    /// The mean.
    Mean,
    /// The variance.
    Var,
    /// The standard deviation.
    Std,
    /// The smallest element, or NaN if there is one.
    Min,
    /// The largest element, or NaN if there is one.
    Max,
    /// The row-major position, among the pooled axes, of the first NaN or else the first smallest element.
    ArgMin,
    /// The same for the first largest element.
    ArgMax,
    /// `ln(sum(exp(x)))`, without overflow.
    LogSumExp,
    /// The running sum along one axis.
    CumSum,
    /// The elements in order along one axis.
    Sort,
    /// The indices of a stable sort along one axis.
    ArgSort,
    /// The `k` largest elements along one axis, the largest first.
    TopK,
    /// The 0.5 quantile.
    Median,
    /// Quantiles, with `q` from 0 to 1.
    Quantile,
    /// Quantiles, with `q` from 0 to 100.
    Percentile,
    /// The running [`LogSumExp`](Self::LogSumExp) along one axis.
    LogCumSumExp,
    /// The rank of each element along one axis, from 1.
    RankData,
    /// Benjamini and Hochberg's adjustment of the p-values along one axis.
    FalseDiscoveryControl,
}

impl Kind {
    /// Every statistic.
    pub const ALL: &[Self] = {
        use Kind::*;
        &[
            Sum,
            Mean,
            Var,
            Std,
            Min,
            Max,
            ArgMin,
            ArgMax,
            LogSumExp,
            CumSum,
            Sort,
            ArgSort,
            TopK,
            Median,
            Quantile,
            Percentile,
            LogCumSumExp,
            RankData,
            FalseDiscoveryControl,
        ]
    };

    /// The name, as errors and `ogive eval` spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Mean => "mean",
            Self::Var => "var",
            Self::Std => "std",
            Self::Min => "min",
            Self::Max => "max",
            Self::ArgMin => "argmin",
            Self::ArgMax => "argmax",
            Self::LogSumExp => "logsumexp",
            Self::CumSum => "cumsum",
            Self::Sort => "sort",
            Self::ArgSort => "argsort",
            Self::TopK => "topk",
            Self::Median => "median",
            Self::Quantile => "quantile",
            Self::Percentile => "percentile",
            Self::LogCumSumExp => "logcumsumexp",
            Self::RankData => "rankdata",
            Self::FalseDiscoveryControl => "false_discovery_control",
        }
    }

    /// The statistic with this name.
    pub fn find(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    /// Whether it works along one axis, which stays, and does not pool a set of them.
    pub fn keeps_axis(self) -> bool {
        use Kind::*;
        matches!(self, CumSum | Sort | ArgSort | TopK | LogCumSumExp | RankData | FalseDiscoveryControl)
    }

    /// Whether its value has a gradient, given a float input.
    pub fn has_gradient(self) -> bool {
        !(self.gives_indices() || matches!(self, Self::RankData | Self::FalseDiscoveryControl))
    }

    pub(super) fn gives_indices(self) -> bool {
        matches!(self, Self::ArgMin | Self::ArgMax | Self::ArgSort)
    }

    pub(super) fn is_moment(self) -> bool {
        matches!(self, Self::Mean | Self::Var | Self::Std)
    }
}

/// A statistic with its options. An option that the statistic does not have is an error when it is planned.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Statistic {
    pub(super) kind: Kind,
    pub(super) axes: Vec<isize>,
    pub(super) keepdims: bool,
    pub(super) ddof: usize,
    pub(super) descending: bool,
    pub(super) with_indices: bool,
    pub(super) k: Option<usize>,
    pub(super) q: Option<Vec<f64>>,
    /// Whether the value has a leading axis for `q`.
    pub(super) several: bool,
    pub(super) method: Method,
    pub(super) ties: Ties,
    pub(super) skip_nan: bool,
    pub(super) index_type: DType,
    pub(super) float_type: DType,
}

impl Statistic {
    /// The statistic with its default options.
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            axes: Vec::new(),
            keepdims: false,
            ddof: 0,
            descending: kind == Kind::TopK,
            with_indices: false,
            k: None,
            q: None,
            several: false,
            method: Method::Linear,
            ties: Ties::Average,
            skip_nan: false,
            index_type: DType::I64,
            float_type: DType::F64,
        }
    }

    /// Which statistic this is.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The axes to work over; negative ones count from the end. An empty list, the default, means all, or the
    /// last for a statistic that [keeps its axis](Kind::keeps_axis).
    pub fn axes(self, axes: &[isize]) -> Self {
        Self { axes: axes.to_vec(), ..self }
    }

    /// Whether pooled axes stay, at length 1.
    pub fn keepdims(self, keepdims: bool) -> Self {
        Self { keepdims, ..self }
    }

    /// What `var` and `std` take off the count that they divide by. The default is 0.
    pub fn ddof(self, ddof: usize) -> Self {
        Self { ddof, ..self }
    }

    /// Whether the largest element comes first. That is the default for `topk` alone.
    pub fn descending(self, descending: bool) -> Self {
        Self { descending, ..self }
    }

    /// Whether `sort` and `topk` also give the index that each element came from.
    pub fn with_indices(self, with_indices: bool) -> Self {
        Self { with_indices, ..self }
    }

    /// How many elements `topk` keeps.
    pub fn k(self, k: usize) -> Self {
        Self { k: Some(k), ..self }
    }

    /// One quantile or percentile.
    pub fn q(self, q: f64) -> Self {
        Self { q: Some(vec![q]), several: false, ..self }
    }

    /// Any number of quantiles or percentiles, which give the value a new leading axis.
    pub fn qs(self, q: &[f64]) -> Self {
        Self { q: Some(q.to_vec()), several: true, ..self }
    }

    /// How quantiles are estimated.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// The rank that `rankdata` gives to equal elements.
    pub fn ties(self, ties: Ties) -> Self {
        Self { ties, ..self }
    }

    /// Whether NaNs are left out, as by NumPy's `nansum`, `nanquantile` and so on. Only sorts lack this option.
    pub fn skip_nan(self, skip_nan: bool) -> Self {
        Self { skip_nan, ..self }
    }

    /// The type of indices: i32, or i64 by default. Sums of integers are at least this wide.
    pub fn index_type(self, index_type: DType) -> Self {
        Self { index_type, ..self }
    }

    /// The type of a float result from integers, such as their mean, and of ranks. The default is f64.
    pub fn float_type(self, float_type: DType) -> Self {
        Self { float_type, ..self }
    }
}
