//! A stand-in for NVIDIA's driver, which interprets the PTX that NVRTC makes. `.ci/driver cuda` puts it in the driver's place.
//!
//! It knows the instructions that the tests need, and refuses a kernel with any other. A launch fails on an access that is
//! misaligned or out of bounds, on a race in shared memory, and on a barrier or shuffle that not all its threads reach.
//! It says nothing of speed, nor of NVIDIA's assembler.
#![cfg(target_os = "linux")]

mod arithmetic;
mod block;
mod driver;
mod memory;
mod ptx;
mod races;
#[cfg(test)]
mod tests;
mod warp;
