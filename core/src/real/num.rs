//! The wrapper that gives every [`Real`] operators and methods, and the result of comparing two.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::{Real, sealed::Sealed};

/// A number in a formula. It mixes with `f64` literals, as in `1.0 - x`.
#[derive(Clone, Copy, Debug)]
pub struct Num<R>(pub R);

/// A [`Num`] or an `f64` literal. This trait is sealed.
pub trait Operand<R: Real>: Copy + Sealed {
    /// This operand in the type of `like`.
    fn like(self, like: Num<R>) -> Num<R>;
}

impl<R: Real> Operand<R> for Num<R> {
    #[inline(always)]
    fn like(self, _: Num<R>) -> Num<R> {
        self
    }
}

impl<R: Real> Operand<R> for f64 {
    #[inline(always)]
    fn like(self, like: Num<R>) -> Num<R> {
        like.lit(self)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<R: Real, T: Operand<R>> $trait<T> for Num<R> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: T) -> Self {
                Num(R::$method(self.0, other.like(self).0))
            }
        }
        impl<R: Real> $trait<Num<R>> for f64 {
            type Output = Num<R>;
            #[inline(always)]
            fn $method(self, other: Num<R>) -> Num<R> {
                other.lit(self).$method(other)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<R: Real> Neg for Num<R> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Num(R::neg(self.0))
    }
}

macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self) -> Self {
            Num(R::$name(self.0))
        }
    )*};
}

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident($a:ident, $b:ident) -> $result:ty { $body:expr })*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self, other: impl Operand<R>) -> $result {
            let ($a, $b) = (self.0, other.like(self).0);
            $body
        }
    )*};
}

impl<R: Real> Num<R> {
    /// A constant of the same type.
    #[inline(always)]
    pub fn lit(self, value: f64) -> Self {
        Num(R::lit(self.0, value))
    }

    /// The first choice when computing in f64, the second in f32.
    #[inline(always)]
    pub fn by_precision<T>(self, for_f64: T, for_f32: T) -> T {
        if R::is_f64(self.0) { for_f64 } else { for_f32 }
    }

    /// The gap between 1 and the next number of this type.
    #[inline(always)]
    pub fn epsilon(self) -> f64 {
        self.by_precision(f64::EPSILON, f32::EPSILON.into())
    }

    /// The smallest positive normal number of this type.
    #[inline(always)]
    pub fn min_positive(self) -> f64 {
        self.by_precision(f64::MIN_POSITIVE, f32::MIN_POSITIVE.into())
    }

    /// The largest finite number of this type.
    #[inline(always)]
    pub fn max_finite(self) -> f64 {
        self.by_precision(f64::MAX, f32::MAX.into())
    }

    unary! {
        /// The absolute value. Its slope at 0 is 1, in step with a branch on `x.lt(0.0)`.
        abs
        /// The square root.
        sqrt
        /// The nearest whole number, ties to even.
        round
        /// The largest whole number not above this one.
        floor
        /// Two to this power, which must be whole and give a normal number. It has no gradient.
        pow2
        /// The natural logarithm.
        ln
        /// `ln(1 + x)`, accurate near 0.
        ln_1p
        /// `e^x`, which underflows gradually.
        exp
        /// `e^x - 1`, accurate near 0.
        exp_m1
        /// The same value, with no gradient.
        detach
    }

    binary! {
        /// The smaller. A NaN in `self` is passed on, and one in `other` is ignored.
        min(a, b) -> Self { Num(R::min(a, b)) }
        /// The larger. A NaN in `self` is passed on, and one in `other` is ignored.
        max(a, b) -> Self { Num(R::max(a, b)) }
        /// This magnitude with the sign bit of `other`.
        copysign(a, b) -> Self { Num(R::copysign(a, b)) }
        /// The rounded product and its exact rounding error, barring overflow and underflow.
        exact_product(a, b) -> [Self; 2] { R::exact_product(a, b).map(Num) }
        /// `<`, false for NaN.
        lt(a, b) -> Mask<R> { Mask::new(R::lt(a, b), a) }
        /// `<=`, false for NaN.
        le(a, b) -> Mask<R> { Mask::new(R::le(a, b), a) }
        /// `>`, false for NaN.
        gt(a, b) -> Mask<R> { Mask::new(R::lt(b, a), a) }
        /// `>=`, false for NaN.
        ge(a, b) -> Mask<R> { Mask::new(R::le(b, a), a) }
        /// `==`, false for NaN.
        eq(a, b) -> Mask<R> { Mask::new(R::eq(a, b), a) }
    }

    /// Whether this is NaN.
    #[inline(always)]
    pub fn is_nan(self) -> Mask<R> {
        Mask::new(R::is_nan(self.0), self.0)
    }

    /// Whether this is neither infinite nor NaN.
    #[inline(always)]
    pub fn is_finite(self) -> Mask<R> {
        self.abs().le(self.max_finite())
    }

    /// Whether this is positive, finite and not subnormal.
    #[inline(always)]
    pub fn is_positive_normal(self) -> Mask<R> {
        self.ge(self.min_positive()) & self.le(self.max_finite())
    }

    /// `self * factor + term`, which some devices round once and others twice.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Operand<R>, term: impl Operand<R>) -> Self {
        Num(R::mul_add(self.0, factor.like(self).0, term.like(self).0))
    }

    /// The rounded sum and its exact rounding error.
    #[inline(always)]
    pub fn exact_sum(self, other: impl Operand<R>) -> [Self; 2] {
        let other = other.like(self);
        let sum = self + other;
        let taken = sum - self;
        [sum, ((self - (sum - taken)) + (other - taken)).detach()]
    }

    /// The difference of two counts, from their exact values even if this type cannot hold them.
    pub(crate) fn count_sub(self, other: Self) -> Self {
        R::count_difference(self.0, other.0).map_or_else(|| self - other, Num)
    }

    /// `<=` for two counts, likewise.
    pub(crate) fn count_le(self, other: Self) -> Mask<R> {
        R::count_difference(other.0, self.0).map_or_else(|| self.le(other), |room| Num(room).ge(0.0))
    }

    /// `[m, e]` with `self = m 2^e` and `m` in `[sqrt(1/2), sqrt(2))`, for a positive normal number.
    #[inline(always)]
    pub fn split(self) -> [Self; 2] {
        let [mantissa, exponent] = R::split(self.0);
        [Num(mantissa), Num(exponent)]
    }

    /// The polynomial with these coefficients, the constant term first.
    #[inline(always)]
    pub fn polynomial(self, coefficients: &[f64]) -> Self {
        Num(R::polynomial(self.0, coefficients))
    }

    /// `[ln(1 + x), ln(1 + x) - x]`, both without cancellation.
    ///
    /// `one_plus_x` is used below `x = -1/2`, where the caller can often form it better than a sum does.
    #[inline(always)]
    pub fn ln_1p_parts(self, one_plus_x: Self) -> [Self; 2] {
        R::ln_1p_parts(self.0, one_plus_x.0).map(Num)
    }

    /// This value with the gradient of `source()`, which is computed only if a gradient is wanted.
    #[inline(always)]
    pub fn with_gradient_of(self, source: impl FnOnce() -> Self) -> Self {
        Num(R::with_gradient_of(self.0, || source().0))
    }

    /// This value, with `partials()` as its derivatives in `arguments`. Unwanted partials are not computed.
    #[inline(always)]
    pub fn with_partials<const N: usize>(
        self,
        arguments: [Self; N],
        partials: impl FnOnce() -> [Self; N],
    ) -> Self {
        Num(R::with_partials(self.0, arguments.map(|x| x.0), || partials().map(|partial| partial.0)))
    }
}

/// The result of comparing [`Num`]s. Combine masks with `&`, `|` and `!`.
#[derive(Clone, Copy)]
pub struct Mask<R: Real> {
    pub(super) holds: R::Mask,
    /// Lets `select` make literals.
    pub(super) like: Num<R>,
}

impl<R: Real> Mask<R> {
    #[inline(always)]
    fn new(holds: R::Mask, like: R) -> Self {
        Self { holds, like: Num(like) }
    }
}

impl<R: Real> BitAnd for Mask<R> {
    type Output = Self;
    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self { holds: R::and(self.holds, other.holds), ..self }
    }
}

impl<R: Real> BitOr for Mask<R> {
    type Output = Self;
    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self { holds: R::or(self.holds, other.holds), ..self }
    }
}

impl<R: Real> Not for Mask<R> {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self { holds: R::not(self.holds), ..self }
    }
}
