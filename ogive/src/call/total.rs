//! The backward pass of a total, whose gradients the forward pass has made.

use burn::backend::ops::FloatTensorOps;
use burn::backend::{Dispatch, DispatchTensor};
use ogive_core::op::{Arg, Function, Options};
use ogive_core::real::select;
use ogive_core::{Array, Backend, Memory, Num, Op, Real, Result, View};

use crate::bridge::{Job, Site, first_on_host};

/// Each gradient times the one element of `upstream`, and exactly 0 if that is 0.
pub(super) fn scale(
    site: &Site,
    gradients: Vec<DispatchTensor>,
    upstream: &DispatchTensor,
) -> Result<Vec<DispatchTensor>> {
    let scale = |gradient| match first_on_host(upstream) {
        Some(1.0) => Ok(gradient),
        // Burn multiplies in place, which spares an allocation as large as the argument.
        Some(factor) if factor != 0.0 => Ok(Dispatch::float_mul_scalar(gradient, factor.into())),
        _ => Ok(site.launch(&Scale, vec![gradient, upstream.clone()])?.remove(0)),
    };
    gradients.into_iter().map(scale).collect()
}

struct Scale;

impl Function<2> for Scale {
    const NAME: &'static str = "scale";
    const ARGS: [Arg; 2] = [Arg::real("gradient"), Arg::real("upstream")];

    fn value<R: Real>([gradient, upstream]: [Num<R>; 2]) -> Num<R> {
        select(upstream.eq(0.0), 0.0, gradient * upstream)
    }
}

impl Job for Scale {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        let args = [Some(inputs[0].clone()), Some(inputs[1].with(|layout| layout.with_axes(&[])))];
        Ok(Op::function::<Self, 2>()
            .run(backend, &args, None, &Options::default())?
            .value
            .into_iter()
            .collect())
    }
}
