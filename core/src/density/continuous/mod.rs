//! Families of one continuous outcome.

mod beta;

pub use beta::Beta;
