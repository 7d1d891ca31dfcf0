//! What happens to single elements between the matrix kernels.

use crate::op::{Arg, Function};
use crate::real::{Num, Real, select};

/// The entry of `L` on the diagonal, as [`Backend::cholesky`](crate::Backend::cholesky) wants it.
#[inline(always)]
pub fn root_of_pivot<R: Real>(pivot: Num<R>) -> Num<R> {
    select(pivot.gt(0.0) & pivot.is_finite(), pivot.sqrt(), f64::NAN)
}

macro_rules! functions {
    ($($(#[$doc:meta])* $type:ident, $name:literal, $count:literal: |$($arg:ident),*| $value:expr;)*) => {$(
        $(#[$doc])*
        pub(super) struct $type;

        impl Function<$count> for $type {
            const NAME: &'static str = $name;
            const ARGS: [Arg; $count] = [$(Arg::real(stringify!($arg))),*];

            fn value<R: Real>([$($arg),*]: [Num<R>; $count]) -> Num<R> {
                $value
            }
        }
    )*};
}

functions! {
    /// The identity matrix.
    Identity, "identity", 2: |row, column| select(row.eq(column), row.lit(1.0), 0.0);
    /// `x`, or NaN if `other` is.
    NanWith, "nan_with", 2: |x, other| select(other.is_nan(), other, x);
    /// Of a matrix and its transpose, the symmetric part.
    Mean, "mean_of_two", 2: |a, b| 0.5 * a + 0.5 * b;
    /// Summed over the diagonal of `L`, `ln det A`.
    TwiceLn, "twice_ln", 1: |x| 2.0 * x.ln();
    /// Summed, the number of elements that are not 0.
    IsNonzero, "is_nonzero", 1: |x| select(x.eq(0.0), 0.0, x.lit(1.0));
    /// `lower` on and below the diagonal, and `upper` above it.
    Triangles, "triangles", 4: |lower, upper, row, column| select(row.lt(column), upper, lower);
}
