//! Seeded inputs, the same on every run.

use ogive_core::DType;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Numbers;

pub(crate) struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new() -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(0))
    }

    pub fn even(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.random::<f64>()
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.even(0.0, count as f64) as usize
    }

    pub fn numbers(&mut self, dtype: DType, shape: &[usize], low: f64, high: f64) -> Numbers {
        Numbers::new(dtype, shape, |_| self.even(low, high))
    }

    /// Eighths from `-limit` to `limit`, whose short sums of products are exact in any order.
    pub fn eighths(&mut self, dtype: DType, shape: &[usize], limit: f64) -> Numbers {
        Numbers::new(dtype, shape, |_| (self.even(-limit, limit) * 8.0).round() / 8.0)
    }

    /// Weights or upstream gradients: of either sign, and one in five exactly 0, but never the first or last.
    pub fn factors(&mut self, dtype: DType, shape: &[usize]) -> Numbers {
        let last = shape.iter().product::<usize>().saturating_sub(1);
        Numbers::new(dtype, shape, |index| match self.below(5) {
            0 if index != 0 && index != last => 0.0,
            1 => self.even(-2.0, -0.5),
            _ => self.even(0.5, 2.0),
        })
    }
}
