//! Special functions, element by element.
//!
//! An argument is a tensor, a reference to one, or a plain number. Tensors have one rank and broadcast; the result
//! is a float tensor that is differentiable in each float argument. Plain numbers alone give a plain number.
//! Outside its domain a function gives NaN.
//!
//! # Panics
//! On shapes that do not broadcast, mixed float types or devices, and a type that the device lacks.
//! [`Apply::try_apply`] on a function's type in [`formula::special`](crate::formula::special) returns these as errors.

use ogive_core::special as formula;

use crate::argument::{Apply, Arguments};

macro_rules! functions {
    ($($(#[$attribute:meta])* $name:ident($($arg:ident: $T:ident),+) = $Formula:ident;)*) => {$(
        $(#[$attribute])*
        #[track_caller]
        pub fn $name<$($T),+>($($arg: $T),+) -> <($($T,)+) as Arguments>::Output
        where
            ($($T,)+): Arguments,
        {
            formula::$Formula::apply(($($arg,)+))
        }
    )*};
}

functions! {
    /// `ln |Γ(x)|`, which is +inf at the poles.
    #[doc(alias("gammaln", "ln_gamma"))]
    lgamma(x: X) = Lgamma;
    /// The derivative of [`lgamma`].
    #[doc(alias = "psi")]
    digamma(x: X) = Digamma;
    /// The derivative of [`digamma`].
    trigamma(x: X) = Trigamma;
    /// `ln B(a, b)`, the logarithm of the beta function, for `a, b >= 0`.
    #[doc(alias("betaln", "ln_beta"))]
    lbeta(a: A, b: B) = Lbeta;
    /// `ln(1 + exp(x))`.
    #[doc(alias("softplus", "log1pexp"))]
    log1p_exp(x: X) = Log1pExp;
    /// `ln(1 - exp(x))`, for `x <= 0`.
    #[doc(alias = "log1mexp")]
    log1m_exp(x: X) = Log1mExp;
    /// `1 / (1 + exp(-x))`.
    #[doc(alias("sigmoid", "inv_logit", "logistic"))]
    expit(x: X) = Expit;
}
