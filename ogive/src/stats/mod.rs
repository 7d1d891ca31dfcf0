//! Reductions, sorts, ranks and quantiles that stay on the device.
//!
//! The input is a float or integer tensor with any strides, or a reference to one, and is never changed. Float results
//! but ranks and adjusted p-values are differentiable; a sort, a quantile or an extreme passes the gradient to the
//! elements that it picked.
//!
//! Pooled `dims` stay at size 1. Negative ones count from the end, and no `dims` means all. A float result from
//! integers has the device's default float type. Indices are i64 if that is the device's default, and otherwise i32.
//!
//! Every device sorts by one order: NaN is the largest, -0 ties with +0, and ties stay in the order of the input.
//!
//! # Errors and panics
//! A function panics on a bad or repeated dimension, a `q`, `k` or `ddof` out of range, an empty slice where no value
//! exists, and a type that the device lacks. Its `try_` form returns these as an error. Neither waits for a GPU,
//! but for its self-test on first use.

/// Declares a function of a tensor `x`, and its `try_` form, from the `Statistic` that it computes.
macro_rules! statistics {
    ($(
        $(#[$attribute:meta])*
        $name:ident, $try_name:ident $(<$R:ident>)? ($($arg:ident: $type:ty),*) -> $Output:ty = $statistic:expr;
    )*) => {$(
        $(#[$attribute])*
        #[track_caller]
        pub fn $name<const D: usize, $(const $R: usize,)? K: Numeric>(
            x: impl ::std::borrow::Borrow<Tensor<D, K>>,
            $($arg: $type),*
        ) -> $Output {
            $crate::OrPanic::or_panic($try_name(x, $($arg),*))
        }

        #[doc = concat!("[`", stringify!($name), "()`], or the error.")]
        pub fn $try_name<const D: usize, $(const $R: usize,)? K: Numeric>(
            x: impl ::std::borrow::Borrow<Tensor<D, K>>,
            $($arg: $type),*
        ) -> $crate::Result<$Output> {
            super::run::Results::of($statistic, x.borrow().clone().into_bridge())
        }
    )*};
}

mod quantile;
mod rank;
mod reduce;
mod run;
mod skip_nan;
mod sort;
mod weighted;

pub use ogive_core::stats::{Method, Side, Ties};
pub use quantile::*;
pub use rank::*;
pub use reduce::*;
pub use skip_nan::*;
pub use sort::*;
pub use weighted::*;
