//! Devices, random inputs, and comparisons of values and gradients.

use ogive::burn::prelude::*;
use ogive::burn::tensor::{DType, kind::Basic};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::common::Target;

/// A device with autodiff, and a float type.
#[derive(Clone, Debug)]
pub struct Place {
    pub device: Device,
    pub dtype: DType,
}

impl Place {
    /// Flex in f64, which the others are compared with.
    pub fn reference() -> Self {
        Self { device: Device::flex().autodiff(), dtype: DType::F64 }
    }

    /// The reference, then f32 on Flex and on each GPU.
    pub fn all() -> Vec<Self> {
        let devices = [Target::Cpu].iter().chain(Target::GPUS).filter_map(|target| target.open_or_skip());
        [Self::reference()]
            .into_iter()
            .chain(devices.map(|device| Self { device, dtype: DType::F32 }))
            .collect()
    }

    pub fn tensor<const D: usize>(&self, data: impl Into<TensorData>) -> Tensor<D> {
        Tensor::from_data(data, (&self.device, self.dtype))
    }

    /// Fails unless the values agree to within what this place's type allows.
    #[track_caller]
    pub fn assert_close(&self, actual: &[f64], expected: &[f64]) {
        let tolerance = if self.dtype == DType::F64 { 1e-10 } else { 2e-5 };
        assert_close(actual, expected, tolerance, &format!("{self:?}"));
    }
}

pub fn values<const D: usize, K: Basic>(tensor: Tensor<D, K>) -> Vec<f64> {
    tensor.into_data().iter().collect()
}

/// Seeded uniform numbers that f32 holds exactly.
pub fn uniform(seed: u64, shape: &[usize], low: f32, high: f32) -> TensorData {
    let mut rng = StdRng::seed_from_u64(seed);
    let numbers = (0..shape.iter().product()).map(|_| f64::from(rng.random_range(low..high)));
    TensorData::new(numbers.collect(), shape.to_vec())
}

/// Seeded counts from 0 to 11.
pub fn counts<const D: usize>(shape: [usize; D], device: &Device) -> Tensor<D, Int> {
    Tensor::from_data(uniform(99, &shape, 0.0, 12.0).convert::<i32>(), device)
}

/// The error is relative, but absolute below 1. NaN matches only NaN.
#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64, context: &str) {
    assert_eq!(actual.len(), expected.len(), "{context}");
    for (index, (&a, &e)) in actual.iter().zip(expected).enumerate() {
        let near = e.is_finite() && (a - e).abs() <= tolerance * e.abs().max(1.0);
        assert!(near || a == e || a.is_nan() && e.is_nan(), "{context}: element {index} is {a}, not {e}");
    }
}

/// A function of tracked matrices.
pub type Model<'a> = &'a dyn Fn(&[Tensor<2>]) -> Tensor<2>;

/// The value, then each leaf's gradient under a random upstream gradient.
fn differentiate(place: &Place, model: Model, leaves: &[TensorData]) -> Vec<Vec<f64>> {
    let leaves: Vec<_> = leaves.iter().map(|leaf| place.tensor(leaf.clone()).require_grad()).collect();
    let value = model(&leaves);
    assert_eq!(value.dtype(), place.dtype);
    let gradients = (value.clone() * place.tensor(upstream(&value))).backward();
    let of_leaves = leaves.iter().map(|leaf| leaf.grad(&gradients).expect("every leaf has a gradient"));
    [value].into_iter().chain(of_leaves).map(values).collect()
}

fn upstream(value: &Tensor<2>) -> TensorData {
    uniform(7, &value.dims(), -2.0, 2.0)
}

fn finite_differences(model: Model, leaves: &[TensorData], leaf: usize) -> Vec<f64> {
    const STEP: f64 = 1e-6;
    let place = Place::reference();
    let moved = |index: usize, step: f64| {
        let mut leaves = leaves.to_vec();
        leaves[leaf].as_mut_slice::<f64>().unwrap()[index] += step;
        let value = model(&leaves.into_iter().map(|leaf| place.tensor(leaf)).collect::<Vec<_>>());
        upstream(&value).iter::<f64>().zip(values(value)).map(|(weight, value)| weight * value).sum::<f64>()
    };
    (0..leaves[leaf].num_elements()).map(|i| (moved(i, STEP) - moved(i, -STEP)) / (2.0 * STEP)).collect()
}

/// Holds the value and gradients of `model`, in every place, to those of `expected`, and these to finite differences.
#[track_caller]
pub fn assert_gradients(model: Model, expected: Model, leaves: &[TensorData]) {
    let expected = differentiate(&Place::reference(), expected, leaves);
    for (leaf, gradient) in expected[1..].iter().enumerate() {
        assert_close(&finite_differences(model, leaves, leaf), gradient, 1e-6, &format!("leaf {leaf}"));
    }
    for place in Place::all() {
        for (actual, expected) in differentiate(&place, model, leaves).iter().zip(&expected) {
            place.assert_close(actual, expected);
        }
    }
}
