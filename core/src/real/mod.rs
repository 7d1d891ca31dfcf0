//! The arithmetic that formulas are written in.
//!
//! A formula is plain Rust over [`Num<R>`], generic in `R:` [`Real`]. Comparisons give a [`Mask`], and
//! [`select`], [`branch`] and [`repeat_while`] take the place of `if` and `while`. Ordinary Rust loops unroll.
//!
//! ```
//! use ogive_core::real::{Num, Real, branch};
//!
//! /// sinh(x) / x
//! fn sinhc<R: Real>(x: Num<R>) -> Num<R> {
//!     branch(x.abs().lt(1e-4), || 1.0 + x * x / 6.0, || (x.exp_m1() - (-x).exp_m1()) / (2.0 * x))
//! }
//! assert_eq!(sinhc(Num(0.0_f64)).0, 1.0);
//! ```
//!
//! Gradients come from differentiating the formula itself. Where that would cancel, or would differentiate
//! an iteration, state them with [`Num::with_partials`] or [`Num::with_gradient_of`].
//!
//! Second derivatives come from differentiating those gradients, stated ones too, and need no more code. They take a
//! stated gradient for the true derivative of its value, and see through [`Num::detach`].

mod coefficients;
mod control;
mod curvature;
#[doc(hidden)]
pub mod elementary;
mod fit;
mod num;
mod power;
mod scalar;
mod trigonometric;

pub use control::{Values, branch, repeat_while, select};
pub(crate) use fit::{Polynomial, Rational};
pub use num::{Mask, Num, Operand};
pub use scalar::Float;

mod sealed {
    use super::Num;

    pub trait Sealed {}

    impl Sealed for f64 {}
    impl<R> Sealed for Num<R> {}
    impl<R, const N: usize> Sealed for [Num<R>; N] {}
    impl<R> Sealed for Vec<Num<R>> {}
}

/// The primitives of a floating-point type: a number, a SIMD vector, or a value in recorded code.
///
/// Only backends call or implement these; formulas use [`Num`]. Arithmetic follows IEEE 754 and is never
/// reassociated, but a product may be fused into a sum, and a GPU may flush subnormals to zero.
pub trait Real: Copy {
    /// The result of a comparison.
    type Mask: Copy;

    /// Whether `like` has the precision of f64 and not of f32.
    fn is_f64(like: Self) -> bool;
    /// `value`, rounded to the type of `like`. It may be infinite, NaN or -0.
    fn lit(like: Self, value: f64) -> Self;

    /// `a + b`
    fn add(a: Self, b: Self) -> Self;
    /// `a - b`
    fn sub(a: Self, b: Self) -> Self;
    /// `a * b`
    fn mul(a: Self, b: Self) -> Self;
    /// `a / b`
    fn div(a: Self, b: Self) -> Self;
    /// `a * b + c`, rounded once or twice.
    fn mul_add(a: Self, b: Self, c: Self) -> Self;
    /// The rounded product, which is never fused into a sum, and its exact rounding error.
    fn exact_product(a: Self, b: Self) -> [Self; 2];
    /// `-x`
    fn neg(x: Self) -> Self;
    /// `|x|`
    fn abs(x: Self) -> Self;
    /// `|x|` with the sign bit of `sign`.
    fn copysign(x: Self, sign: Self) -> Self;
    /// The square root.
    fn sqrt(x: Self) -> Self;
    /// The nearest whole number, ties to even.
    fn round(x: Self) -> Self;
    /// The largest whole number not above `x`.
    fn floor(x: Self) -> Self;
    /// `[m, e]` with `x = m 2^e` and `m` in `[sqrt(1/2), sqrt(2))`, for a positive normal `x`.
    fn split(x: Self) -> [Self; 2];
    /// `2^k`, for a whole `k` that gives a normal number.
    fn pow2(k: Self) -> Self;

    /// `a < b`, false for NaN.
    fn lt(a: Self, b: Self) -> Self::Mask;
    /// `a <= b`, false for NaN.
    fn le(a: Self, b: Self) -> Self::Mask;
    /// `a == b`, false for NaN.
    fn eq(a: Self, b: Self) -> Self::Mask;
    /// Whether `x` is NaN.
    fn is_nan(x: Self) -> Self::Mask;
    /// Both.
    fn and(a: Self::Mask, b: Self::Mask) -> Self::Mask;
    /// Either.
    fn or(a: Self::Mask, b: Self::Mask) -> Self::Mask;
    /// The opposite.
    fn not(mask: Self::Mask) -> Self::Mask;
    /// `then` where the mask holds, else `otherwise`.
    fn select(mask: Self::Mask, then: Self, otherwise: Self) -> Self;

    /// Like `select`, but an arm need only be computed where it is taken.
    fn branch<V: Values<Self>>(
        mask: Self::Mask,
        then: impl FnOnce() -> V,
        otherwise: impl FnOnce() -> V,
    ) -> V;
    /// Replaces `state` by `body(state)` while `test(state)` holds, at most `cap` times.
    fn repeat_while<V: Values<Self>>(
        cap: u32,
        state: V,
        test: impl Fn(V) -> Self::Mask,
        body: impl Fn(V) -> V,
    ) -> V;

    /// `b` if it is below `a`, else `a`.
    #[inline(always)]
    fn min(a: Self, b: Self) -> Self {
        Self::select(Self::lt(b, a), b, a)
    }
    /// `b` if it is above `a`, else `a`.
    #[inline(always)]
    fn max(a: Self, b: Self) -> Self {
        Self::select(Self::lt(a, b), b, a)
    }
    /// See [`Num::polynomial`].
    #[inline(always)]
    fn polynomial(x: Self, coefficients: &[f64]) -> Self {
        elementary::horner(Num(x), coefficients).0
    }
    /// See [`Num::ln`].
    #[inline(always)]
    fn ln(x: Self) -> Self {
        elementary::ln(Num(x)).0
    }
    /// See [`Num::ln_1p`].
    #[inline(always)]
    fn ln_1p(x: Self) -> Self {
        elementary::ln_1p(Num(x)).0
    }
    /// See [`Num::ln_1p_parts`].
    #[inline(always)]
    fn ln_1p_parts(x: Self, one_plus_x: Self) -> [Self; 2] {
        let [ln, excess] = elementary::ln_1p_parts(Num(x), Num(one_plus_x));
        [ln.0, excess.0]
    }
    /// See [`Num::exp`].
    #[inline(always)]
    fn exp(x: Self) -> Self {
        elementary::exp(Num(x)).0
    }
    /// See [`Num::exp_m1`].
    #[inline(always)]
    fn exp_m1(x: Self) -> Self {
        elementary::exp_m1(Num(x)).0
    }

    /// `x` as a constant. Only a type that carries gradients overrides this.
    #[inline(always)]
    fn detach(x: Self) -> Self {
        x
    }
    /// `x` with the gradient of `source()`. Only a type that carries gradients overrides this.
    #[inline(always)]
    fn with_gradient_of(x: Self, _source: impl FnOnce() -> Self) -> Self {
        x
    }
    /// `x` with `partials()` as its derivatives in `arguments`.
    ///
    /// By default its gradient is that of `sum(detach(partial) * argument)`, which is right to first order only. A type
    /// that carries higher derivatives overrides this, to differentiate the partials too.
    #[inline(always)]
    fn with_partials<const N: usize>(
        x: Self,
        arguments: [Self; N],
        partials: impl FnOnce() -> [Self; N],
    ) -> Self {
        Self::with_gradient_of(x, || linear_form(x, &arguments, &partials()))
    }
    /// `with_gradient_of`, for a gradient that second derivatives must not take for the derivative of `x`.
    #[doc(hidden)]
    #[inline(always)]
    fn with_part_of_gradient(x: Self, source: impl FnOnce() -> Self) -> Self {
        Self::with_gradient_of(x, source)
    }
    /// Whether the gradient that is being recorded will be differentiated again.
    #[doc(hidden)]
    #[inline(always)]
    fn wants_curvature(_like: Self) -> bool {
        false
    }
    /// See `Num::lead_mixed_partials`.
    #[doc(hidden)]
    #[inline(always)]
    fn lead_mixed_partials(_x: Self) {}
    /// `a - b`, if either is a count whose exact value is known beside its rounded one. Only tracing knows that.
    #[doc(hidden)]
    #[inline(always)]
    fn count_difference(_a: Self, _b: Self) -> Option<Self> {
        None
    }
}

/// `sum(detach(partial) * argument)`, whose gradient is that of a value with these partials.
#[inline(always)]
pub(crate) fn linear_form<R: Real>(like: R, arguments: &[R], partials: &[R]) -> R {
    let term = |(&partial, &argument)| R::mul(R::detach(partial), argument);
    partials.iter().zip(arguments).map(term).reduce(R::add).unwrap_or(R::lit(like, 0.0))
}
