//! Statistics of elements that each count as often as their weight says.

use std::borrow::Borrow;

use burn::backend::{DispatchTensor, TensorMetadata};
use burn::tensor::Tensor;
use burn::tensor::kind::{BridgeTensor, Numeric};
use ogive_core::stats::{Kind, Method, Statistic};
use ogive_core::{Array, Backend, Memory, Result, View};

use super::run::{for_site, site_of};
use crate::OrPanic;
use crate::bridge::{Job, cast, is_tracked, untracked};

/// Declares a function of `x` and `weights`, and its `try_` form, from the `Statistic` that it computes.
macro_rules! weighted {
    ($(
        $(#[$attribute:meta])*
        $name:ident, $try_name:ident $(<$R:ident>)? ($($arg:ident: $type:ty),*) -> $Output:ty = $statistic:expr;
    )*) => {$(
        $(#[$attribute])*
        ///
        /// The weights broadcast to `x`. One of 0 leaves its element out, even a NaN. A slice gives NaN if a weight is
        /// negative or not finite, or if all are 0.
        #[track_caller]
        pub fn $name<const D: usize, $(const $R: usize,)? K: Numeric, W: Numeric>(
            x: impl Borrow<Tensor<D, K>>,
            weights: impl Borrow<Tensor<D, W>>,
            $($arg: $type),*
        ) -> $Output {
            $try_name(x, weights, $($arg),*).or_panic()
        }

        #[doc = concat!("[`", stringify!($name), "()`], or the error.")]
        pub fn $try_name<const D: usize, $(const $R: usize,)? K: Numeric, W: Numeric>(
            x: impl Borrow<Tensor<D, K>>,
            weights: impl Borrow<Tensor<D, W>>,
            $($arg: $type),*
        ) -> Result<$Output> {
            let inputs = [x.borrow().clone().into_bridge(), weights.borrow().clone().into_bridge()];
            compute($statistic, inputs.map(DispatchTensor::from)).map(Tensor::from_bridge)
        }
    )*};
}

weighted! {
    /// The weighted mean, which is differentiable in the weights too.
    #[doc(alias = "average")]
    weighted_mean, try_weighted_mean(dims: &[isize]) -> Tensor<D> = Statistic::new(Kind::Mean).axes(dims);
    /// The weighted sum of squared deviations from [`weighted_mean()`], over the sum of the weights less `ddof`.
    weighted_var, try_weighted_var(dims: &[isize], ddof: usize) -> Tensor<D> =
        Statistic::new(Kind::Var).axes(dims).ddof(ddof);
    /// The square root of [`weighted_var()`].
    weighted_std, try_weighted_std(dims: &[isize], ddof: usize) -> Tensor<D> =
        Statistic::new(Kind::Std).axes(dims).ddof(ddof);
    /// The first element in order at which the share of the weight reaches `q`: the method [`Method::InvertedCdf`].
    weighted_quantile, try_weighted_quantile(q: f64, dims: &[isize]) -> Tensor<D> = inverted_cdf(dims).q(q);
    /// [`weighted_quantile()`] at each `q`, along a new leading dimension: `R` is `D + 1`.
    weighted_quantiles, try_weighted_quantiles<R>(q: &[f64], dims: &[isize]) -> Tensor<R> = {
        const { assert!(R == D + 1, "several quantiles give a result of one more rank than the input") };
        inverted_cdf(dims).qs(q)
    };
}

fn inverted_cdf(dims: &[isize]) -> Statistic {
    Statistic::new(Kind::Quantile).axes(dims).method(Method::InvertedCdf)
}

fn compute(statistic: Statistic, inputs: [DispatchTensor; 2]) -> Result<BridgeTensor> {
    let site = site_of(statistic.kind().name(), &[("x", &inputs[0]), ("weights", &inputs[1])])?;
    let job = Weighted(for_site(statistic, &site)?);
    let (mut arrays, dtypes) =
        (inputs.clone().map(untracked).to_vec(), inputs.each_ref().map(|input| input.dtype()));
    let float = if dtypes[0].is_float() { dtypes[0] } else { site.settings().float_dtype.into() };
    let value = cast(site.launch(&job, arrays.clone())?.remove(0), float);

    let (tracked, backward_site) = (inputs.each_ref().map(is_tracked), site.clone());
    let value = site.child(value, inputs.into_iter().filter(is_tracked).collect(), move |upstream| {
        arrays.push(upstream);
        let gradients = backward_site.launch(&job, arrays)?.into_iter().enumerate();
        Ok(gradients.filter(|&(i, _)| tracked[i]).map(|(i, gradient)| cast(gradient, dtypes[i])).collect())
    })?;
    Ok(BridgeTensor::float(value))
}

/// The forward pass on `[x, weights]`, and the backward pass on `[x, weights, upstream]`.
#[derive(Clone, Debug)]
struct Weighted(Statistic);

impl Job for Weighted {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        inputs: &[View<'_, M>],
    ) -> Result<Vec<Array<M>>> {
        match inputs {
            [x, weights, upstream] => Ok(self.0.backward_weighted(backend, x, weights, upstream)?.into()),
            _ => Ok(vec![self.0.run_weighted(backend, &inputs[0], &inputs[1])?]),
        }
    }
}
