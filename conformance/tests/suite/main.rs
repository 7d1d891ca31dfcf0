//! The suite on the GPU that is present, and on faults that it must catch.

mod backends;
mod coverage;
mod faults;
mod faulty;
