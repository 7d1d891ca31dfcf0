//! Families of one count.

mod neg_binomial_2_log;

pub use neg_binomial_2_log::NegBinomial2Log;
