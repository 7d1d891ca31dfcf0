//! Special functions, element by element.
//!
//! An argument is a tensor, a reference to one, or a plain number. Tensors have one rank and broadcast; the result
//! is a float tensor that is differentiable in each float argument. Plain numbers alone give a plain number.
//! Outside its domain a function gives NaN. Inside a formula, call those of [`formula::special`](crate::formula::special).
//!
//! # Panics
//! On shapes that do not broadcast, mixed float types or devices, and a type that the device lacks.
//! [`Apply::try_apply`] on a function's type in [`formula::special`](crate::formula::special) returns these as errors.
//!
//! # Second derivatives
//! They come from [`Apply::hessian`] and [`Apply::hessian_vector`] on that type.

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
    /// The `n`th derivative of [`digamma`], for a whole `n >= 0`.
    polygamma(n: N, x: X) = Polygamma;
    /// The Hurwitz zeta function: the sum of `(q + k)^-s` over `k >= 0`, for `s > 1`.
    #[doc(alias = "hurwitz_zeta")]
    zeta(s: S, q: Q) = Zeta;
    /// `ln B(a, b)`, the logarithm of the beta function, for `a, b >= 0`.
    #[doc(alias("betaln", "ln_beta"))]
    lbeta(a: A, b: B) = Lbeta;
    /// The logarithm of the binomial coefficient, for real numbers. It is -inf unless `0 <= k <= n`.
    #[doc(alias("ln_binomial", "binomial_coefficient_log"))]
    lchoose(n: N, k: K) = Lchoose;
    /// `ln(1 + exp(x))`.
    #[doc(alias("softplus", "log1pexp"))]
    log1p_exp(x: X) = Log1pExp;
    /// `ln(1 - exp(x))`, for `x <= 0`.
    #[doc(alias = "log1mexp")]
    log1m_exp(x: X) = Log1mExp;
    /// `ln(exp(a) + exp(b))`, without overflow.
    logaddexp(a: A, b: B) = Logaddexp;
    /// `1 / (1 + exp(-x))`.
    #[doc(alias("sigmoid", "inv_logit", "logistic"))]
    expit(x: X) = Expit;
    /// `ln(p / (1 - p))`, the inverse of [`expit`].
    logit(p: P) = Logit;
    /// `x ln(y)`, which is 0 where `x` is 0, unless `y` is NaN.
    #[doc(alias = "lmultiply")]
    xlogy(x: X, y: Y) = Xlogy;

    /// The error function.
    erf(x: X) = Erf;
    /// `1 - erf(x)`, right in the tail.
    erfc(x: X) = Erfc;
    /// `exp(x^2) erfc(x)`.
    erfcx(x: X) = Erfcx;
    /// The standard normal cdf.
    #[doc(alias("Phi", "norm_cdf"))]
    ndtr(x: X) = Ndtr;
    /// The logarithm of [`ndtr`], right even where that underflows.
    log_ndtr(x: X) = LogNdtr;
    /// The inverse of [`ndtr`].
    #[doc(alias("inv_Phi", "probit"))]
    ndtri(p: P) = Ndtri;
    /// Owen's T function: the integral of `exp(-h^2 (1 + t^2) / 2) / (2 pi (1 + t^2))` over `t` from 0 to `a`.
    owens_t(h: H, a: A) = OwensT;

    /// The modified Bessel function of the first kind, of order 0.
    #[doc(alias = "bessel_i0")]
    i0(x: X) = I0;
    /// The modified Bessel function of the first kind, of order 1.
    #[doc(alias = "bessel_i1")]
    i1(x: X) = I1;
    /// `exp(-|x|) i0(x)`, which does not overflow.
    i0e(x: X) = I0e;
    /// `exp(-|x|) i1(x)`, which does not overflow.
    i1e(x: X) = I1e;

    /// The regularised incomplete beta function `I_x(a, b)`, for `a, b >= 0` and `x` in `[0, 1]`.
    #[doc(alias("inc_beta", "ibeta"))]
    betainc(a: A, b: B, x: X) = Betainc;
    /// `1 - betainc(a, b, x)`, right in the tail.
    #[doc(alias = "ibetac")]
    betaincc(a: A, b: B, x: X) = Betaincc;
    /// The logarithm of [`betainc`], right even where that underflows.
    log_betainc(a: A, b: B, x: X) = LogBetainc;
    /// The logarithm of [`betaincc`], right even where that underflows.
    log_betaincc(a: A, b: B, x: X) = LogBetaincc;
    /// The `x` at which [`betainc`] is `p`.
    #[doc(alias("inv_inc_beta", "ibeta_inv"))]
    betaincinv(a: A, b: B, p: P) = Betaincinv;
    /// The regularised lower incomplete gamma function `P(a, x)`, for `a, x >= 0`.
    #[doc(alias("gamma_p", "igamma"))]
    gammainc(a: A, x: X) = Gammainc;
    /// `1 - gammainc(a, x)`, right in the tail.
    #[doc(alias("gamma_q", "igammac"))]
    gammaincc(a: A, x: X) = Gammaincc;
    /// The logarithm of [`gammainc`], right even where that underflows.
    log_gammainc(a: A, x: X) = LogGammainc;
    /// The logarithm of [`gammaincc`], right even where that underflows.
    log_gammaincc(a: A, x: X) = LogGammaincc;
    /// The `x` at which [`gammainc`] is `p`.
    #[doc(alias = "gamma_p_inv")]
    gammaincinv(a: A, p: P) = Gammaincinv;
}
