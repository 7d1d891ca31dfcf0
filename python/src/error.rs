//! Ogive's errors and Rust's panics as Python's exceptions.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ogive_core::{Error, ErrorKind, Result};
use pyo3::exceptions::{PyNotImplementedError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// Returns early with an error of the named kind and a formatted message.
macro_rules! fail {
    ($kind:ident, $($message:tt)*) => {
        return Err(ogive_core::Error::new(ogive_core::ErrorKind::$kind, format_args!($($message)*)))
    };
}
pub(crate) use fail;

/// Runs `body`, and makes an error of a panic.
pub fn caught<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        fail!(Device, "Ogive has a fault: {}", text.unwrap_or("it panicked"))
    })
}

/// Runs `body`, and makes an ordinary exception of an error or a panic.
pub fn guarded<T>(body: impl FnOnce() -> Result<T>) -> PyResult<T> {
    caught(body).map_err(exception)
}

pub fn exception(error: Error) -> PyErr {
    match error.kind() {
        ErrorKind::Unsupported => PyNotImplementedError::new_err(error.to_string()),
        ErrorKind::Device => PyRuntimeError::new_err(error.to_string()),
        _ => refused(error),
    }
}

pub fn refused(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}
