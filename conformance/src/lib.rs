//! One test suite that holds every Ogive backend to the same numbers.

mod budget;
mod elementary;
mod error;
mod evaluator;
mod outcome;
pub mod table;

pub use budget::Budget;
pub use elementary::ops;
pub use evaluator::{Evaluated, Evaluator};
pub use outcome::{Measure, Outcome, Record, Status, Stop};
