//! Kernels as plain Rust that records instructions.
//!
//! The number and types of a formula's arrays are known only at run time, which CubeCL's macro cannot express.
//! So these kernels compute with [`Int`], [`Flag`] and [`Float`], whose operators append to the kernel that is
//! being recorded on this thread. Ordinary Rust loops unroll; [`when`] and [`for_range`] run on the device.

mod control;
mod data;
mod digits;
mod float;
mod int;
mod ir;
mod lower;
mod memory;
mod product;
mod record;
mod team;
mod usual;

pub(crate) use control::{
    Variable, barrier, buffer_barrier, either, for_range, hoisting, repeat_while, when,
};
pub(crate) use data::Data;
pub(crate) use digits::digits;
pub(crate) use float::{Float, Recorded};
pub(crate) use int::{Flag, Int, Operand, cube, unit, word, words};
pub use ir::{Arithmetic, Features, Guards};
pub(crate) use ir::{Signature, Value};
pub(crate) use lower::lower;
pub(crate) use memory::{Element, Slice, Strided, unravel};
pub(crate) use record::record;
pub(crate) use team::{Team, agreeing, exchange, reduce_scatter, subgroup, subgroup_barrier};
pub(crate) use usual::usual_first;

/// The units of every cube: the most that WebGPU promises.
pub(crate) const UNITS: usize = 1 << UNIT_BITS;
pub(crate) const UNIT_BITS: usize = 8;

/// The most that one instruction loads or stores.
pub(crate) const VECTOR_BYTES: usize = 16;
