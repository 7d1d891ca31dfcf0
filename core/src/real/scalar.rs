//! Plain numbers as a [`Real`].

use super::Real;
use crate::Element;

/// `f32` or `f64`: the types that formulas compute in. This trait is sealed.
pub trait Float: Real<Mask = bool> + Element {}

/// Without the instruction, a fused product is a call into a library.
const HAS_FMA: bool = cfg!(any(target_feature = "fma", target_arch = "aarch64"));

macro_rules! methods {
    ($($name:ident($($arg:ident: $type:ty),*) -> $result:ty { $body:expr })*) => {$(
        #[inline(always)]
        fn $name($($arg: $type),*) -> $result {
            $body
        }
    )*};
}

/// The part of a [`Real`] that is the same for all single numbers. Each `select` also runs any statement that is given.
#[doc(hidden)]
#[macro_export]
macro_rules! plain_control {
    ($($on_select:stmt)?) => {
        type Mask = bool;

        #[inline(always)]
        fn and(a: bool, b: bool) -> bool {
            a & b
        }

        #[inline(always)]
        fn or(a: bool, b: bool) -> bool {
            a | b
        }

        #[inline(always)]
        fn not(mask: bool) -> bool {
            !mask
        }

        #[inline(always)]
        fn select(mask: bool, then: Self, otherwise: Self) -> Self {
            $($on_select)?
            if mask { then } else { otherwise }
        }

        #[inline(always)]
        fn branch<V: $crate::real::Values<Self>>(
            mask: bool,
            then: impl FnOnce() -> V,
            otherwise: impl FnOnce() -> V,
        ) -> V {
            if mask { then() } else { otherwise() }
        }

        #[inline(always)]
        fn repeat_while<V: $crate::real::Values<Self>>(
            cap: u32,
            mut state: V,
            test: impl Fn(V) -> bool,
            body: impl Fn(V) -> V,
        ) -> V {
            for _ in 0..cap {
                if !test(state.clone()) {
                    break;
                }
                state = body(state);
            }
            state
        }
    };
}

macro_rules! float {
    ($float:ident, $bits:ty) => {
        impl Float for $float {}

        impl Real for $float {
            crate::plain_control!();

            methods! {
                is_f64(_like: Self) -> bool { size_of::<Self>() == 8 }
                lit(_like: Self, value: f64) -> Self { value as Self }
                add(a: Self, b: Self) -> Self { a + b }
                sub(a: Self, b: Self) -> Self { a - b }
                mul(a: Self, b: Self) -> Self { a * b }
                div(a: Self, b: Self) -> Self { a / b }
                mul_add(a: Self, b: Self, c: Self) -> Self { if HAS_FMA { a.mul_add(b, c) } else { a * b + c } }
                exact_product(a: Self, b: Self) -> [Self; 2] { [a * b, a.mul_add(b, -(a * b))] }
                neg(x: Self) -> Self { -x }
                abs(x: Self) -> Self { x.abs() }
                copysign(x: Self, sign: Self) -> Self { x.copysign(sign) }
                sqrt(x: Self) -> Self { x.sqrt() }
                round(x: Self) -> Self { x.round_ties_even() }
                floor(x: Self) -> Self { x.floor() }
                lt(a: Self, b: Self) -> bool { a < b }
                le(a: Self, b: Self) -> bool { a <= b }
                eq(a: Self, b: Self) -> bool { a == b }
                is_nan(x: Self) -> bool { x.is_nan() }
            }

            #[inline(always)]
            fn split(x: Self) -> [Self; 2] {
                let shift = Self::MANTISSA_DIGITS - 1;
                let bits = x.to_bits() as $bits;
                let exponent = bits.wrapping_sub(std::$float::consts::FRAC_1_SQRT_2.to_bits() as $bits) >> shift;
                [Self::from_bits(bits.wrapping_sub(exponent << shift) as _), exponent as Self]
            }

            #[inline(always)]
            fn pow2(k: Self) -> Self {
                let biased = (k as $bits).wrapping_add(Self::MAX_EXP as $bits - 1);
                Self::from_bits((biased << (Self::MANTISSA_DIGITS - 1)) as _)
            }
        }
    };
}
float!(f32, i32);
float!(f64, i64);
