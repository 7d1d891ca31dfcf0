//! Partitions and sorting networks for AVX2, which needs shuffles that portable SIMD lacks.

mod network;
mod partition;
mod vector;

pub(super) use network::{sort_window, window};
pub(super) use partition::{partition, within};
