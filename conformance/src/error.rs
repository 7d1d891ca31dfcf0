//! The meaning of "error".

use ogive_core::DType;
use ogive_core::half::{bf16, f16};

/// The epsilon, the smallest normal number and the largest number of a float type.
pub(crate) fn limits(dtype: DType) -> [f64; 3] {
    match dtype {
        DType::F16 => [f16::EPSILON, f16::MIN_POSITIVE, f16::MAX].map(f64::from),
        DType::BF16 => [bf16::EPSILON, bf16::MIN_POSITIVE, bf16::MAX].map(f64::from),
        DType::F32 => [f32::EPSILON, f32::MIN_POSITIVE, f32::MAX].map(f64::from),
        _ => [f64::EPSILON, f64::MIN_POSITIVE, f64::MAX],
    }
}

/// A right answer, and how far it moves when its inputs are rounded.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Truth {
    pub value: f64,
    /// What `value` leaves of the true result.
    pub remainder: f64,
    /// The sum of `|x df/dx|` over the inputs; for a sum, also what cancels in it.
    pub sensitivity: f64,
}

impl Truth {
    /// Adds `factor` times `term`, or nothing at all for a factor of 0. Each term may bring its own error.
    pub fn add(&mut self, factor: f64, term: Self) {
        if factor == 0.0 {
            return;
        }
        let product = factor * term.value;
        let sum = self.value + product;
        let taken = sum - self.value;
        self.remainder += (self.value - (sum - taken)) + (product - taken) + factor * term.remainder;
        // What cancels in the sum still counts towards its scale.
        let cancelled = self.value.abs() + product.abs() - sum.abs();
        self.sensitivity += cancelled.max(0.0) + factor.abs() * term.sensitivity;
        self.value = sum;
    }

    /// A number that is known exactly.
    pub fn exact(value: f64) -> Self {
        Self { value, remainder: 0.0, sensitivity: 0.0 }
    }

    /// The error of `actual`, in epsilons of `dtype` times the size and sensitivity of this result.
    ///
    /// A result too small to be normal may be flushed to zero, and one near the largest number may overflow.
    /// NaN matches only NaN.
    pub fn error(&self, actual: f64, dtype: DType) -> f64 {
        if self.value.is_nan() || actual.is_nan() {
            return if self.value.is_nan() == actual.is_nan() { 0.0 } else { f64::INFINITY };
        }
        let [epsilon, min, max] = limits(dtype);
        let in_range = |x: f64| x.clamp(-max / 4.0, max / 4.0);
        let remainder = if in_range(self.value) == self.value { self.remainder } else { 0.0 };
        let miss = in_range(actual) - in_range(self.value) - remainder;
        let scale = (in_range(self.value).abs() + self.sensitivity).clamp(min / epsilon, f64::MAX);
        miss.abs() / scale / epsilon
    }
}
