//! One test suite that holds every Ogive backend to the same numbers.
//!
//! A backend from outside runs it with one call, in a test of its own:
//!
//! ```no_run
//! # let backend = ogive_cpu::Cpu::new();
//! ogive_conformance::Suite::cpu(&backend).assert();
//! ```
//!
//! A layer above a backend, such as Burn's tensors, implements [`Evaluator`] and runs the [`table`]s.

mod budget;
mod cases;
mod check;
mod checks;
mod elementary;
mod error;
mod evaluator;
mod fence;
mod outcome;
mod stats;
mod suite;
pub mod table;

pub use budget::Budget;
pub use elementary::ops;
pub use evaluator::{Evaluated, Evaluator};
pub use outcome::{Measure, Outcome, Record, Status, Stop};
pub use suite::{Report, Suite};
