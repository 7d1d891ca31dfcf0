//! Ranks, and what follows from them. None has a gradient.

use std::borrow::Borrow;

use burn::backend::DispatchTensor;
use burn::tensor::kind::{BridgeTensor, Numeric};
use burn::tensor::{Int, Tensor};
use ogive_core::stats::{self, Kind, Side, Statistic, Ties};
use ogive_core::{Array, Backend, DType, Memory, Result, View};

use super::run::{index_type, site_of};
use crate::OrPanic;
use crate::bridge::{Job, untracked};

statistics! {
    /// The rank of each element along `dim`, from 1, in the device's default float type. A NaN makes its whole slice NaN.
    #[doc(alias = "rank")]
    rankdata, try_rankdata(dim: isize, ties: Ties) -> Tensor<D> = Statistic::new(Kind::RankData).axes(&[dim]).ties(ties);
    /// [`rankdata()`] among the elements that are not NaN. The others stay NaN.
    nanrankdata, try_nanrankdata(dim: isize, ties: Ties) -> Tensor<D> =
        Statistic::new(Kind::RankData).axes(&[dim]).ties(ties).skip_nan(true);
    /// Benjamini and Hochberg's adjustment of the p-values along `dim`.
    ///
    /// A NaN is a test that was not made: it stays NaN and is not counted. A value outside `[0, 1]` makes its slice NaN.
    #[doc(alias("benjamini_hochberg", "p_adjust", "fdr"))]
    false_discovery_control, try_false_discovery_control(dim: isize) -> Tensor<D> =
        Statistic::new(Kind::FalseDiscoveryControl).axes(&[dim]).skip_nan(true);
}

/// For each of `values`, the index at which inserting it would keep the last dimension of `sorted` in rising order.
///
/// The leading dimensions of `sorted` broadcast to those of `values`, so a vector serves values of any shape.
#[doc(alias("bucketize", "digitize"))]
#[track_caller]
pub fn searchsorted<const S: usize, const D: usize, K: Numeric>(
    sorted: impl Borrow<Tensor<S, K>>,
    values: impl Borrow<Tensor<D, K>>,
    side: Side,
) -> Tensor<D, Int> {
    try_searchsorted(sorted, values, side).or_panic()
}

/// [`searchsorted()`], or the error.
pub fn try_searchsorted<const S: usize, const D: usize, K: Numeric>(
    sorted: impl Borrow<Tensor<S, K>>,
    values: impl Borrow<Tensor<D, K>>,
    side: Side,
) -> Result<Tensor<D, Int>> {
    let inputs = [sorted.borrow().clone().into_bridge(), values.borrow().clone().into_bridge()]
        .map(DispatchTensor::from);
    let site = site_of("searchsorted", &[("sorted", &inputs[0]), ("values", &inputs[1])])?;
    let positions =
        site.launch(&Search { side, index_type: index_type(&site) }, inputs.map(untracked).into())?.remove(0);
    Ok(Tensor::from_bridge(BridgeTensor::int(site.constant(positions))))
}

#[derive(Clone, Debug)]
struct Search {
    side: Side,
    index_type: DType,
}

impl Job for Search {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        Ok(vec![stats::searchsorted(backend, &inputs[0], &inputs[1], self.side, self.index_type)?])
    }
}
