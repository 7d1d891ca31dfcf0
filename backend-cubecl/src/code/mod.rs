//! Kernels as plain Rust that records instructions.
//!
//! The number and types of a formula's arrays are known only at run time, which CubeCL's macro cannot express.
//! So these kernels compute with [`Int`], [`Flag`] and [`Float`], whose operators append to the kernel that is
//! being recorded on this thread. Ordinary Rust loops unroll; [`when`] and [`for_range`] run on the device.

mod control;
mod digits;
mod float;
mod int;
mod ir;
mod lower;
mod memory;
mod product;
mod record;

pub(crate) use control::{Variable, barrier, for_range, hoisting, repeat_while, when};
pub(crate) use digits::digits;
pub(crate) use float::{Float, Recorded};
pub(crate) use int::{Flag, Int, cube, unit, word, words};
pub(crate) use ir::Signature;
pub use ir::{Arithmetic, Guards};
pub(crate) use lower::{inline::inline, lower};
pub(crate) use memory::{Slice, Strided, unravel};
pub(crate) use record::record;

/// The units of every cube: the most that WebGPU promises.
pub(crate) const UNITS: usize = 256;
