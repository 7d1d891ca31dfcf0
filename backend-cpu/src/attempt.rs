//! Runs a kernel so that it gives all of its outputs or none.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ogive_core::{Array, Memory, Result, Typed};

/// How a kernel ended. One that fails or panics may leave some outputs finished, and others as they were.
#[must_use]
pub(crate) struct Attempt(std::thread::Result<Result<()>>);

pub(crate) fn attempt(kernel: impl FnOnce() -> Result<()>) -> Attempt {
    Attempt(catch_unwind(AssertUnwindSafe(|| crate::float_mode::standard(kernel))))
}

impl Attempt {
    /// Ends as the kernel did. Unless it succeeded, its outputs first lose their memory, so none is taken for a result.
    pub fn or_empty<'a>(self, outputs: impl IntoIterator<Item = &'a mut Array>) -> Result<()> {
        for output in outputs {
            if matches!(self.0, Ok(Ok(()))) {
                let len = output.memory().data().len() / output.dtype().size();
                assert!(len >= output.len(), "a kernel did not write each element of an output once");
            } else {
                *output.memory_mut() = Vec::<u8>::new().into();
            }
        }
        self.0.unwrap_or_else(|panic| resume_unwind(panic))
    }
}
