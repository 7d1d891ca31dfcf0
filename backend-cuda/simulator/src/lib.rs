//! A stand-in for NVIDIA's driver, which interprets the PTX that NVRTC makes. `.ci/driver cuda` puts it in the driver's place.
//!
//! It knows the instructions that the tests need, and refuses a kernel with any other. `docs/conformance.md` says which
//! faults it catches, and which it cannot.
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
