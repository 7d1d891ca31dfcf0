//! Failures of a device, as errors that name the cause.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cubecl::server::ServerError;
use ogive_core::{Backend, Error, ErrorKind, Result};

use crate::Gpu;

impl Gpu {
    /// Runs a call that waits for the device. Where wgpu is out of memory CubeCL panics, and passes that on to the caller.
    pub(crate) fn wait_for<T>(
        &self,
        call: impl FnOnce() -> std::result::Result<T, ServerError>,
    ) -> Result<T> {
        let text = match catch_unwind(AssertUnwindSafe(call)) {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => error.to_string(),
            Err(panic) => panic.downcast::<String>().map_or_else(|_| "CubeCL panicked".into(), |text| *text),
        };
        Err(fault(self.name(), &text))
    }
}

/// CubeCL gives the cause only as text, and appends a backtrace.
fn fault(backend: &str, text: &str) -> Error {
    if ["Out of Memory", "the reservation behind it failed"].iter().any(|words| text.contains(words)) {
        return Error::new(ErrorKind::Device, format_args!("the {backend} device is out of memory"));
    }
    let cause = text.split("Backtrace").next().unwrap_or_default().trim();
    Error::new(ErrorKind::Device, format_args!("the {backend} device failed: {cause}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_fault_names_its_cause() {
        let message = |text| super::fault("wgpu", text).to_string();
        let unreserved = "memory 18 was never allocated: the reservation behind it failed";
        assert_eq!(
            [unreserved, "wgpu error: Out of Memory"].map(message),
            ["the wgpu device is out of memory"; 2]
        );
        assert_eq!(message("it was lost\nBacktrace: 0: main"), "the wgpu device failed: it was lost");
    }
}
