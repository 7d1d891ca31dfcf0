//! The options of one call of a statistic.

use ogive_core::stats::{Kind, Method, Statistic, Ties};
use ogive_core::{Backend, DType, Memory};

/// A [`Statistic`] whose options can be read.
#[derive(Clone, Debug)]
pub(super) struct Spec {
    pub kind: Kind,
    pub axes: Vec<isize>,
    pub keepdims: bool,
    pub ddof: usize,
    pub descending: bool,
    pub with_indices: bool,
    pub k: Option<usize>,
    pub q: Option<Vec<f64>>,
    pub method: Method,
    pub ties: Ties,
    pub skip_nan: bool,
    /// Whether to ask for i64 indices and f64 from integers, where the backend has them.
    pub wide: bool,
}

impl Spec {
    pub fn new(kind: Kind, axes: &[isize]) -> Self {
        let (axes, descending, method) = (axes.into(), kind == Kind::TopK, Method::Linear);
        let (keepdims, with_indices, skip_nan, wide) = (false, false, false, true);
        Self {
            kind,
            axes,
            keepdims,
            ddof: 0,
            descending,
            with_indices,
            k: None,
            q: None,
            method,
            ties: Ties::Average,
            skip_nan,
            wide,
        }
    }

    pub fn statistic<M: Memory>(&self, backend: &dyn Backend<Memory = M>) -> Statistic {
        let usable = |wide, narrow| if self.wide && backend.supports(wide) { wide } else { narrow };
        let statistic = Statistic::new(self.kind)
            .axes(&self.axes)
            .keepdims(self.keepdims)
            .ddof(self.ddof)
            .descending(self.descending)
            .with_indices(self.with_indices)
            .method(self.method)
            .ties(self.ties)
            .skip_nan(self.skip_nan)
            .index_type(usable(DType::I64, DType::I32))
            .float_type(usable(DType::F64, DType::F32));
        match (self.k, &self.q) {
            (Some(k), _) => statistic.k(k),
            (_, Some(q)) => statistic.qs(q),
            _ => statistic,
        }
    }

    /// Whether each value is an element or an index, and so must be exact.
    pub fn picks(&self) -> bool {
        use Kind::*;
        match self.kind {
            Median | Quantile | Percentile => !self.method.interpolates(),
            kind => matches!(kind, Min | Max | ArgMin | ArgMax | Sort | ArgSort | TopK | RankData),
        }
    }
}
