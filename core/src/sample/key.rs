//! The key that fixes a call's draws.

use super::generator::{KEY_DIGIT, philox_of_words};

/// What fixes the draws of a call. The same key gives the same draws, so use each once, and split it for more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key([u32; 2]);

impl Key {
    /// The key of a seed. Different seeds, even neighbours, give independent draws.
    pub const fn new(seed: u64) -> Self {
        Self([seed as u32, (seed >> 32) as u32])
    }

    /// `N` new keys, independent of each other and of this one. They are `fold_in(0)`, `fold_in(1)` and so on.
    pub fn split<const N: usize>(self) -> [Self; N] {
        std::array::from_fn(|index| self.fold_in(index as u64))
    }

    /// A new key for each `number`, such as that of a training step.
    #[must_use]
    pub fn fold_in(self, number: u64) -> Self {
        // The counters of draws end in 0.
        let [low, high, ..] = philox_of_words([number as u32, (number >> 32) as u32, 0, 1], self.0);
        Self([low, high])
    }

    /// The key as [`Backend::random`](crate::Backend::random) takes it.
    #[doc(hidden)]
    pub fn digits(self) -> [f32; 4] {
        let [low, high] = self.0;
        [low % KEY_DIGIT, low / KEY_DIGIT, high % KEY_DIGIT, high / KEY_DIGIT].map(|digit| digit as f32)
    }
}
