//! Runs a [`Statistic`] on a tensor, with its gradient.

use burn::backend::{DispatchTensor, TensorMetadata};
use burn::tensor::kind::{Basic, BridgeTensor, Kind};
use burn::tensor::{Int, IntDType, Tensor};
use ogive_core::stats::{self, Statistic};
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

/// The site of the named tensors of the function `name`, which must have types that Ogive knows.
pub(super) fn site_of(name: &str, tensors: &[(&str, &DispatchTensor)]) -> Result<Site> {
    let known = tensors.iter().try_for_each(|(_, tensor)| from_burn(tensor.dtype()).map(drop));
    known.and_then(|()| Site::of(tensors.iter().copied())).map_err(|error| error.within(name))
}

pub(super) fn index_type(site: &Site) -> DType {
    if site.settings().int_dtype == IntDType::I64 { DType::I64 } else { DType::I32 }
}

/// The statistic with Burn's conventions: pooled dimensions stay, and types are the device's defaults.
pub(super) fn for_site(statistic: Statistic, site: &Site) -> Result<Statistic> {
    let float_type = from_burn(site.settings().float_dtype.into())?;
    Ok(statistic.keepdims(true).index_type(index_type(site)).float_type(float_type))
}

/// The value, as a tensor of this kind, and any indices.
fn compute(
    statistic: Statistic,
    x: BridgeTensor,
    kind: Kind,
) -> Result<(BridgeTensor, Option<BridgeTensor>)> {
    let x = DispatchTensor::from(x);
    let site = site_of(statistic.kind().name(), &[("x", &x)])?;
    let job = for_site(statistic, &site)?;

    let input = untracked(x.clone());
    let mut outputs = site.launch(&job, vec![input.clone()])?.into_iter();
    let value = outputs.next().expect("a statistic has a value");
    let indices = outputs.next().map(|indices| BridgeTensor::int(site.constant(indices)));
    if kind == Kind::Int {
        return Ok((BridgeTensor::int(site.constant(value)), indices));
    }
    let has_own_type = x.dtype().is_float() && job.kind() != stats::Kind::RankData;
    let float = if has_own_type { x.dtype() } else { site.settings().float_dtype.into() };
    let (parents, backward_site) =
        (Vec::from_iter((is_tracked(&x) && job.kind().has_gradient()).then_some(x)), site.clone());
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
