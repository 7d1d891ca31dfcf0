//! Ogive through Burn, on Flex and on GPUs. This is one binary, as linking Burn is slow.

mod catalogue;
mod combinators;
#[path = "../../examples/common/mod.rs"]
mod common;
#[cfg(feature = "conformance")]
mod conformance;
mod constraint;
mod curvature;
#[cfg(feature = "_gpu")]
mod devices;
mod errors;
mod fit;
mod gradients;
mod linalg;
mod modifiers;
mod outside;
mod properties;
mod rows;
mod sample;
mod scalars;
mod stats;
mod support;
mod types;
