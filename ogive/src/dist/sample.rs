//! Draws from a distribution.

use burn::tensor::kind::Basic;
use burn::tensor::{Device, Float, Int, Tensor};
use ogive_core::sample::{Continuous, Discrete, Key, Options, Sample};
use ogive_core::{Error, ErrorKind, Result, View};
use ogive_cpu::Cpu;

use super::Distribution;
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

    fn draw<const N: usize, K: Basic>(
        &self,
        draws: Draws<D>,
        options: Options,
        tracked: bool,
    ) -> Result<Tensor<D, K>>
    where
        F: Sample<N>,
    {
        let (sampler, model) = (F::sampler(), &self.model);
        let offset = merge::<Offsets>(&model.offsets, model.parameters.iter().chain(&model.offsets));
        let offset = offset.map_err(|error| error.within(sampler.name()))?;
        let mut args: Vec<_> = model.parameters.iter().cloned().chain(offset).collect();
        for (index, arg) in args.iter_mut().enumerate() {
            if let Input::Tensor(tensor) = arg {
                let arranged = call::arranged_for_draws(model.op, index + 1, tensor.clone());
                *tensor = arranged.map_err(|error| error.within(sampler.name()))?;
            }
        }
        call::sample(sampler, args, draws.0, options, tracked).map(Tensor::from_bridge)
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
