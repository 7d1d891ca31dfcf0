//! Draws from a distribution.

use burn::tensor::kind::Basic;
use burn::tensor::{Device, Float, Int, Tensor};
use ogive_core::op::Density;
use ogive_core::sample::{Continuous, Discrete, Key, Options, Sample, Sampler};
use ogive_core::{Error, ErrorKind, Result, View};
use ogive_cpu::Cpu;

use super::Distribution;
use super::model::Model;
use crate::OrPanic;
use crate::argument::Input;
use crate::call::{self, Offsets, Request, merge};

/// Which draws to make. A [`Key`] or a `&Device` alone converts to one draw for each element of the parameters.
///
/// With no key, the draws follow the seed of the parameters' device, as `Tensor::random` does.
#[derive(Clone, Debug)]
pub struct Draws<const D: usize>(Request);

impl<const D: usize> Draws<D> {
    /// Draws of this shape, with which the parameters broadcast. They may all be plain numbers.
    pub fn new(shape: [usize; D], device: &Device) -> Self {
        Self(Request { shape: shape.into(), device: Some(device.clone()), key: None })
    }

    /// Takes the draws from this key, and leaves the device's seed alone.
    #[must_use]
    pub fn key(self, key: Key) -> Self {
        Self(Request { key: Some(key), ..self.0 })
    }
}

impl<const D: usize> From<Key> for Draws<D> {
    fn from(key: Key) -> Self {
        Self(Request { shape: vec![1; D], device: None, key: Some(key) })
    }
}

impl<const D: usize> From<&Device> for Draws<D> {
    fn from(device: &Device) -> Self {
        Self::new([1; D], device)
    }
}

/// The types of a family's draws. This trait is sealed.
pub trait Outcome: sealed::Sealed {
    /// The kind of tensor: `Float` or `Int`.
    type Kind: Basic;
    /// The plain number: `f64` or `i64`.
    type Scalar: ogive_core::Element;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Continuous {}
    impl Sealed for super::Discrete {}
}

impl Outcome for Continuous {
    type Kind = Float;
    type Scalar = f64;
}

impl Outcome for Discrete {
    type Kind = Int;
    type Scalar = i64;
}

/// Draws. Weights have no part in them. The const parameter `N` is always inferred.
impl<F, const D: usize> Distribution<F, D> {
    /// Random draws, with no gradient: floats strictly inside the support, or exact counts.
    ///
    /// Counts are i64 if that is the device's integer type, and otherwise i32. A bad parameter gives NaN, or a count
    /// of -1, as does a count that its type cannot hold.
    ///
    /// ```
    /// use ogive::burn::prelude::*;
    /// use ogive::dist::{Draws, Key, Poisson};
    ///
    /// let draws = Draws::new([100, 3], &Device::flex()).key(Key::new(7));
    /// let counts: Tensor<2, Int> = Poisson::new(4.5).sample(draws);
    /// assert_eq!(counts.dims(), [100, 3]);
    /// ```
    #[track_caller]
    #[doc(alias("rvs", "rng", "random"))]
    pub fn sample<const N: usize>(
        &self,
        draws: impl Into<Draws<D>>,
    ) -> Tensor<D, <F::Outcome as Outcome>::Kind>
    where
        F: Sample<N, Outcome: Outcome>,
    {
        self.draw(draws.into(), Options::default(), false).or_panic()
    }

    /// The draws of [`sample`](Self::sample), with pathwise gradients in every parameter.
    #[track_caller]
    pub fn rsample<const N: usize>(&self, draws: impl Into<Draws<D>>) -> Tensor<D>
    where
        F: Sample<N, Outcome = Continuous>,
    {
        self.draw(draws.into(), Options::default(), true).or_panic()
    }

    /// [`sample`](Self::sample), or the error.
    pub fn try_sample<const N: usize>(
        &self,
        draws: impl Into<Draws<D>>,
    ) -> Result<Tensor<D, <F::Outcome as Outcome>::Kind>>
    where
        F: Sample<N, Outcome: Outcome>,
    {
        self.draw(draws.into(), Options::default().checked(), false)
    }

    /// [`rsample`](Self::rsample), or the error.
    pub fn try_rsample<const N: usize>(&self, draws: impl Into<Draws<D>>) -> Result<Tensor<D>>
    where
        F: Sample<N, Outcome = Continuous>,
    {
        self.draw(draws.into(), Options::default().checked(), true)
    }

    /// The draws of [`rsample`](Self::rsample) and the log density at each, whose gradients follow the draw.
    ///
    /// That of a [transformed](Self::transformed) distribution comes from the draw before the bijections. So it is right
    /// even where they round, as `tanh` does to 1.
    #[track_caller]
    pub fn rsample_with_log_prob<const N: usize>(&self, draws: impl Into<Draws<D>>) -> (Tensor<D>, Tensor<D>)
    where
        F: Density<N> + Sample<N, Outcome = Continuous>,
    {
        self.draw_with_log_prob(draws.into(), Options::default()).or_panic()
    }

    /// [`rsample_with_log_prob`](Self::rsample_with_log_prob), or the error.
    pub fn try_rsample_with_log_prob<const N: usize>(
        &self,
        draws: impl Into<Draws<D>>,
    ) -> Result<(Tensor<D>, Tensor<D>)>
    where
        F: Density<N> + Sample<N, Outcome = Continuous>,
    {
        self.draw_with_log_prob(draws.into(), Options::default().checked())
    }

    fn draw<const N: usize, K: Basic>(
        &self,
        draws: Draws<D>,
        options: Options,
        tracked: bool,
    ) -> Result<Tensor<D, K>>
    where
        F: Sample<N>,
    {
        self.model.draw([F::sampler()], draws, options, tracked).map(|[draws]| draws)
    }

    fn draw_with_log_prob<const N: usize>(
        &self,
        draws: Draws<D>,
        options: Options,
    ) -> Result<(Tensor<D>, Tensor<D>)>
    where
        F: Density<N> + Sample<N, Outcome = Continuous>,
    {
        let samplers = [F::sampler(), Sampler::log_density_of_draws::<F, N>()];
        self.model.draw(samplers, draws, options, true).map(Into::into)
    }
}

impl Model {
    /// What each of the `samplers` makes of one key.
    pub(super) fn draw<const D: usize, K: Basic, const S: usize>(
        &self,
        samplers: [&'static Sampler; S],
        Draws(request): Draws<D>,
        options: Options,
        tracked: bool,
    ) -> Result<[Tensor<D, K>; S]> {
        let within = |error: Error| error.within(samplers[0].name());
        let offset = merge::<Offsets>(&self.offsets, self.parameters.iter().chain(&self.offsets));
        let mut args: Vec<_> = self.parameters.iter().cloned().chain(offset.map_err(within)?).collect();
        for (index, arg) in args.iter_mut().enumerate() {
            if let Input::Tensor(tensor) = arg {
                *tensor = call::arranged_for_draws(self.op, index + 1, tensor.clone()).map_err(within)?;
            }
        }
        let key = request.digits(&args).map_err(within)?;
        let run = |sampler| {
            call::sample(sampler, args.clone(), (key.clone(), &request.shape), options.clone(), tracked)
        };
        let draws = samplers.into_iter().map(run).collect::<Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|index| Tensor::from_bridge(draws[index].clone())))
    }
}

impl<F> Distribution<F, 1> {
    /// One draw of [`sample`](Self::sample), for parameters that are plain numbers: an `f64`, or an `i64` for a count.
    #[track_caller]
    pub fn sample_scalar<const N: usize>(&self, key: Key) -> <F::Outcome as Outcome>::Scalar
    where
        F: Sample<N, Outcome: Outcome>,
    {
        self.draw_scalar(key, &Options::default()).or_panic()
    }

    /// [`sample_scalar`](Self::sample_scalar), or the error.
    pub fn try_sample_scalar<const N: usize>(&self, key: Key) -> Result<<F::Outcome as Outcome>::Scalar>
    where
        F: Sample<N, Outcome: Outcome>,
    {
        self.draw_scalar(key, &Options::default().checked())
    }

    fn draw_scalar<const N: usize, T: ogive_core::Element>(&self, key: Key, options: &Options) -> Result<T>
    where
        F: Sample<N>,
    {
        let sampler = F::sampler();
        let views = self.model.parameters.iter().zip(sampler.args()).map(|(input, arg)| {
            let Input::Number(number) = input else {
                let message =
                    format!("{} is a tensor, but `sample_scalar` takes only plain numbers", arg.name());
                return Err(Error::new(ErrorKind::Argument, message).within(sampler.name()));
            };
            Ok(Some(View::scalar(number)))
        });
        let outputs = sampler.run(&Cpu::serial(), key, &views.collect::<Result<Vec<_>>>()?, None, options)?;
        Ok(outputs.value.expect("it was not skipped").values()[0])
    }
}
