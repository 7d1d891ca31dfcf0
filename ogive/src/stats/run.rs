//! Runs a [`Statistic`] on a tensor, with its gradient.

use burn::backend::{DispatchTensor, TensorMetadata};
use burn::tensor::kind::{Basic, BridgeTensor, Kind};
use burn::tensor::{Int, IntDType, Tensor};
use ogive_core::stats::Statistic;
use ogive_core::{Array, Backend, DType, Memory, Result, View};

use crate::bridge::{Job, Site, cast, from_burn, is_tracked, untracked};

/// What a function returns: a tensor, or one with its indices.
pub(super) trait Results: Sized {
    fn of(statistic: Statistic, x: BridgeTensor) -> Result<Self>;
}

impl<const D: usize, K: Basic> Results for Tensor<D, K> {
    fn of(statistic: Statistic, x: BridgeTensor) -> Result<Self> {
        compute(statistic, x, K::KIND).map(|(value, _)| Self::from_bridge(value))
    }
}

impl<const D: usize, K: Basic> Results for (Tensor<D, K>, Tensor<D, Int>) {
    fn of(statistic: Statistic, x: BridgeTensor) -> Result<Self> {
        let (value, indices) = compute(statistic.with_indices(true), x, K::KIND)?;
        Ok((Tensor::from_bridge(value), Tensor::from_bridge(indices.expect("they were asked for"))))
    }
}

/// The value, as a tensor of this kind, and any indices.
fn compute(
    statistic: Statistic,
    x: BridgeTensor,
    kind: Kind,
) -> Result<(BridgeTensor, Option<BridgeTensor>)> {
    let x = DispatchTensor::from(x);
    let site = from_burn(x.dtype()).and_then(|_| Site::of([("x", &x)]));
    let site = site.map_err(|error| error.within(statistic.kind().name()))?;
    let settings = site.settings();
    let index_type = if settings.int_dtype == IntDType::I64 { DType::I64 } else { DType::I32 };
    let default_float = settings.float_dtype.into();
    let job = statistic.keepdims(true).index_type(index_type).float_type(from_burn(default_float)?);

    let input = untracked(x.clone());
    let mut outputs = site.launch(&job, vec![input.clone()])?.into_iter();
    let value = outputs.next().expect("a statistic has a value");
    let indices = outputs.next().map(|indices| BridgeTensor::int(site.constant(indices)));
    if kind == Kind::Int {
        return Ok((BridgeTensor::int(site.constant(value)), indices));
    }
    let float = if x.dtype().is_float() { x.dtype() } else { default_float };
    let (parents, backward_site) = (Vec::from_iter(is_tracked(&x).then_some(x)), site.clone());
    let value = site.child(cast(value, float), parents, move |upstream| {
        Ok(vec![cast(backward_site.launch(&job, vec![input, upstream])?.remove(0), float)])
    })?;
    Ok((BridgeTensor::float(value), indices))
}

/// The forward pass on `[x]`, and the backward pass on `[x, upstream]`.
impl Job for Statistic {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        if let [x, upstream] = inputs {
            return Ok(vec![self.backward(backend, x, upstream)?]);
        }
        let outputs = Statistic::run(self, backend, &inputs[0])?;
        Ok([outputs.value].into_iter().chain(outputs.indices).collect())
    }
}
