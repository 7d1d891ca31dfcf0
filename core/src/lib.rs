//! Ogive's formulas, and the traits that its backends implement.
//!
//! Each formula is written once, generic over [`Real`]. An [`Op`] traces it into a [`Program`] that holds the
//! value, the checks and only the wanted gradients, and a [`Backend`] runs that program over arrays.
//!
//! Most users want the `ogive` crate, which re-exports what they need from this one. The feature
//! `catalogue` adds the list of all ops.

mod array;
mod backend;
#[cfg(feature = "catalogue")]
pub mod catalogue;
pub mod constraint;
#[doc(hidden)]
pub mod contract;
pub mod density;
mod error;
pub mod fit;
mod interner;
pub mod linalg;
mod map_step;
pub mod op;
mod program;
pub mod real;
pub mod sample;
mod setup;
pub mod special;
pub mod stats;

pub use array::{Array, DType, Dims, Element, Host, Layout, Memory, Typed, View, release_spare_memory};
#[doc(hidden)]
pub use array::{broadcast_shapes, resolve_axes};
pub use backend::{Backend, GlmJob, RowJob};
#[doc(hidden)]
pub use backend::{Classes, LongRowJob, Summary, SummaryGradients, by_rows_of_table};
pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use fit::moments::{MomentJob, Order, Standardisation};
#[doc(hidden)]
pub use interner::Interner;
pub use op::Op;
pub use program::Program;
pub use real::{Num, Real};

/// Distributions that are made from others: truncated, transformed and mixed.
pub mod combinator {
    pub use crate::op::combinator::*;
}

/// A program's instructions and the passes over them, which Ogive's own backends share.
#[doc(hidden)]
pub mod ir {
    pub use crate::program::ir::*;
    pub use crate::program::{Hoisted, Value, apply, hoist, hoist_costly};
}

/// The crate of the Rust types of [`DType::F16`] and [`DType::BF16`].
pub use half;
