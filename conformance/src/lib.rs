//! One test suite that holds every Ogive backend to the same numbers.
//!
//! A backend from outside runs it with one call, in a test of its own:
//!
//! ```no_run
//! # let backend = ogive_cpu::Cpu::new();
//! ogive_conformance::Suite::cpu(&backend).assert();
//! ```

mod budget;
mod cases;
mod check;
mod checks;
mod elementary;
mod error;

mod fence;
mod outcome;
mod report;
mod stats;
mod suite;
#[doc(hidden)]
pub mod table;

pub use outcome::{Measure, Outcome, Status};
use outcome::{Record, Stop};
pub use report::Report;
pub use suite::Suite;
#[doc(hidden)]
pub use {budget::Budget, elementary::ops};
