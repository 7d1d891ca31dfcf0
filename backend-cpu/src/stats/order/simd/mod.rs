//! Partitions and sorting networks on vectors of 32 bytes.
//!
//! They need shuffles that portable SIMD lacks, so each architecture has a file with its own `Vector`. That file also
//! has `Instructions`, which proves that the processor can run them, and `Mask`, the result of a comparison.

#[cfg_attr(target_arch = "x86_64", path = "avx2.rs")]
#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
mod vector;

mod network;
mod partition;
mod shuffles;

pub(super) use network::{sort_window, window};
pub(super) use partition::{partition, within};
pub(super) use vector::{Instructions, instructions};
