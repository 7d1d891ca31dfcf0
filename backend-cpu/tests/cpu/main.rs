//! The tests that can share a process. They are one binary, as each must compile core's generic code again, optimised.

mod counts;
mod draws;
mod fit;
mod formulas;
mod layouts;
mod long_rows;
mod options;
mod stats;
