//! The one error type of every Ogive crate.

use std::fmt::Display;

/// A result whose error is Ogive's.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, in words that name the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value lies outside a density's domain. A sampler rejects the proposal and goes on.
    Domain,
    /// Shapes or axes do not fit together.
    Shape,
    /// An argument or option is missing or makes no sense.
    Argument,
    /// The backend lacks a type or a kernel.
    Unsupported,
    /// An array is larger than memory, or than a limit of the device.
    TooLarge,
    /// A device is absent or has failed.
    Device,
}

impl Error {
    /// An error that reads as `message`.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// Which kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether a value was outside its domain, so that the same call may succeed with other values.
    pub fn is_domain(&self) -> bool {
        self.kind == ErrorKind::Domain
    }

    /// The same error, with the name of the op in front.
    #[doc(hidden)]
    #[must_use]
    pub fn within(self, op: &str) -> Self {
        Self::new(self.kind, format_args!("{op}: {}", self.message))
    }
}

/// Returns early with an error of the named kind and a formatted message.
macro_rules! fail {
    ($kind:ident, $($message:tt)*) => {
        return Err($crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)*)))
    };
}
pub(crate) use fail;
