//! What the examples and tests share.
#![allow(dead_code, unused_imports, reason = "each example uses its own part")]

mod maximise;
mod simulate;
mod target;

pub use maximise::maximise;
pub use simulate::negative_binomial;
pub use target::Target;
