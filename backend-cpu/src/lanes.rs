//! SIMD vectors as a [`Real`].

use std::f64::consts::FRAC_1_SQRT_2;

use fearless_simd::{Bytes, Select, Simd, SimdBase, SimdFloat, SimdFloatElement, SimdMask};
use ogive_core::real::{Float, Real, Values};

/// The widest vector of `F` that `S` has.
pub(crate) type Vector<S, F> = <F as SimdFloatElement>::Native<S>;
pub(crate) type VectorMask<S, F> = <Vector<S, F> as SimdBase<S>>::Mask;

/// `f32` or `f64`, with what generic SIMD code cannot say about them.
pub(crate) trait Scalar:
    Float + SimdFloatElement + std::ops::Add<Output = Self> + std::ops::Mul<Output = Self>
{
    /// The number of stored bits of the mantissa.
    const SHIFT: u32;
    /// `2^SHIFT` plus the exponent's bias: adding it moves a whole number into the low bits, biased.
    const MAGIC: f64;
    /// A mask with all or no bits set in each lane, so that it can be stored like numbers.
    fn from_mask<S: Simd>(mask: VectorMask<S, Self>) -> Vector<S, Self>;
    fn to_mask<S: Simd>(bits: Vector<S, Self>) -> VectorMask<S, Self>;
    /// A whole number below 2^23 as an integer, without the saturation that keeps `as` from vectorising.
    fn low_bits(self) -> u32;
}

macro_rules! scalar {
    ($($float:ty),*) => {$(
        impl Scalar for $float {
            const SHIFT: u32 = Self::MANTISSA_DIGITS - 1;
            const MAGIC: f64 = ((1 << Self::SHIFT) + Self::MAX_EXP as u64 - 1) as f64;
            #[inline(always)]
            fn from_mask<S: Simd>(mask: VectorMask<S, Self>) -> Vector<S, Self> {
                mask.to_vector().bitcast()
            }
            #[inline(always)]
            fn to_mask<S: Simd>(bits: Vector<S, Self>) -> VectorMask<S, Self> {
                SimdMask::from_vector(bits.bitcast())
            }
            #[inline(always)]
            fn low_bits(self) -> u32 {
                (self + (1_u64 << Self::SHIFT) as Self).to_bits() as u32 & 0x7F_FFFF
            }
        }
    )*};
}
scalar!(f32, f64);

/// Evaluates `$body` with `$F` standing for the type that a program computes in.
macro_rules! with_float {
    ($dtype:expr, $F:ident => $body:expr) => {
        if $dtype == ogive_core::DType::F32 {
            type $F = f32;
            $body
        } else {
            type $F = f64;
            $body
        }
    };
}
pub(crate) use with_float;

/// `N` vectors side by side, whose independent chains of operations hide each other's latency.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S: Simd, F: Scalar, const N: usize>(pub [Vector<S, F>; N]);

/// An array from an expression in its index. A closure might not be inlined, and would lose the instruction set.
macro_rules! each {
    ($i:ident => $item:expr) => {{
        let $i = 0;
        let mut items = [$item; N];
        for $i in 1..N {
            items[$i] = $item;
        }
        items
    }};
}

impl<S: Simd, F: Scalar, const N: usize> Lanes<S, F, N> {
    pub const LEN: usize = N * <Vector<S, F>>::LEN;

    #[inline(always)]
    pub fn splat(simd: S, value: F) -> Self {
        Self([<Vector<S, F>>::splat(simd, value); N])
    }

    /// The first [`LEN`](Self::LEN) values.
    #[inline(always)]
    pub fn load(simd: S, values: &[F]) -> Self {
        let (values, len) = (&values[..Self::LEN], Self::LEN / N);
        Self(each!(i => <Vector<S, F>>::from_slice(simd, &values[i * len..][..len])))
    }

    #[inline(always)]
    pub fn store(self, values: &mut [F]) {
        let (values, len) = (&mut values[..Self::LEN], Self::LEN / N);
        for i in 0..N {
            self.0[i].store_slice(&mut values[i * len..][..len]);
        }
    }

    #[inline(always)]
    pub fn from_mask(mask: [VectorMask<S, F>; N]) -> Self {
        Self(each!(i => F::from_mask::<S>(mask[i])))
    }

    #[inline(always)]
    pub fn to_mask(self) -> [VectorMask<S, F>; N] {
        each!(i => F::to_mask::<S>(self.0[i]))
    }

    /// The sum of the vectors.
    #[inline(always)]
    pub fn added(self) -> Lanes<S, F, 1> {
        let (mut vectors, mut len) = (self.0, N);
        while len > 1 {
            for i in 0..len / 2 {
                vectors[i] += vectors[len - 1 - i];
            }
            len = len.div_ceil(2);
        }
        Lanes([vectors[0]])
    }

    /// The sum of all lanes.
    #[inline(always)]
    pub fn total(self) -> F {
        self.added().0[0].reduce_sum()
    }

    #[inline(always)]
    fn any(mask: [VectorMask<S, F>; N]) -> bool {
        let mut any = mask[0];
        for &part in &mask[1..] {
            any |= part;
        }
        any.any_true()
    }

    #[inline(always)]
    fn all(mask: [VectorMask<S, F>; N]) -> bool {
        let mut all = mask[0];
        for &part in &mask[1..] {
            all &= part;
        }
        all.all_true()
    }

    /// Keeps `kept` where the mask holds, and takes `other` elsewhere.
    #[inline(always)]
    fn blend<V: Values<Self>>(mask: [VectorMask<S, F>; N], kept: &mut V, mut other: V) {
        let (kept, other) = (kept.items(), other.items());
        for i in 0..kept.len() {
            kept[i].0 = Self::select(mask, kept[i].0, other[i].0);
        }
    }
}

macro_rules! lanewise {
    ($i:ident; $($name:ident($($arg:ident: $type:ty),*) -> $result:ty { $wrap:path: $body:expr })*) => {$(
        #[inline(always)]
        fn $name($($arg: $type),*) -> $result {
            $wrap(each!($i => $body))
        }
    )*};
}

impl<S: Simd, F: Scalar, const N: usize> Real for Lanes<S, F, N> {
    type Mask = [VectorMask<S, F>; N];

    #[inline(always)]
    fn is_f64(_: Self) -> bool {
        size_of::<F>() == 8
    }

    #[inline(always)]
    fn lit(like: Self, value: f64) -> Self {
        Self::splat(fearless_simd::ExtractToken::token(&like.0[0]), F::from_f64(value))
    }

    lanewise! { i;
        add(a: Self, b: Self) -> Self { Self: a.0[i] + b.0[i] }
        sub(a: Self, b: Self) -> Self { Self: a.0[i] - b.0[i] }
        mul(a: Self, b: Self) -> Self { Self: a.0[i] * b.0[i] }
        div(a: Self, b: Self) -> Self { Self: a.0[i] / b.0[i] }
        mul_add(a: Self, b: Self, c: Self) -> Self { Self: a.0[i].mul_add(b.0[i], c.0[i]) }
        neg(x: Self) -> Self { Self: -x.0[i] }
        abs(x: Self) -> Self { Self: x.0[i].abs() }
        copysign(x: Self, sign: Self) -> Self { Self: x.0[i].copysign(sign.0[i]) }
        sqrt(x: Self) -> Self { Self: x.0[i].sqrt() }
        round(x: Self) -> Self { Self: x.0[i].round_ties_even() }
        floor(x: Self) -> Self { Self: x.0[i].floor() }
        pow2(k: Self) -> Self { Self: <Vector<S, F>>::from_bits((k.0[i] + F::from_f64(F::MAGIC)).to_bits() << F::SHIFT) }
        select(mask: Self::Mask, a: Self, b: Self) -> Self { Self: mask[i].select(a.0[i], b.0[i]) }
        lt(a: Self, b: Self) -> Self::Mask { From::from: a.0[i].simd_lt(b.0[i]) }
        le(a: Self, b: Self) -> Self::Mask { From::from: a.0[i].simd_le(b.0[i]) }
        eq(a: Self, b: Self) -> Self::Mask { From::from: a.0[i].simd_eq(b.0[i]) }
        is_nan(x: Self) -> Self::Mask { From::from: x.0[i].is_nan() }
        and(a: Self::Mask, b: Self::Mask) -> Self::Mask { From::from: a[i] & b[i] }
        or(a: Self::Mask, b: Self::Mask) -> Self::Mask { From::from: a[i] | b[i] }
        not(mask: Self::Mask) -> Self::Mask { From::from: !mask[i] }
    }

    #[inline(always)]
    fn exact_product(a: Self, b: Self) -> [Self; 2] {
        let product = Self::mul(a, b);
        [product, Self(each!(i => a.0[i].mul_sub_precise(b.0[i], product.0[i])))]
    }

    #[inline(always)]
    fn split(x: Self) -> [Self; 2] {
        let (one, root) = (Self::lit(x, 1.0).0[0].to_bits(), Self::lit(x, FRAC_1_SQRT_2).0[0].to_bits());
        let power = Self::lit(x, (1_u64 << F::SHIFT) as f64).0[0].to_bits();
        let biased = each!(i => (x.0[i].to_bits() + (one - root)) >> F::SHIFT);
        let mantissa =
            each!(i => <Vector<S, F>>::from_bits(x.0[i].to_bits() + one - (biased[i] << F::SHIFT)));
        [
            Self(mantissa),
            Self(each!(i => <Vector<S, F>>::from_bits(biased[i] | power) - F::from_f64(F::MAGIC))),
        ]
    }

    /// Always computes `then`: only the elementary functions branch here, and that is their usual arm.
    #[inline(always)]
    fn branch<V: Values<Self>>(
        mask: Self::Mask,
        then: impl FnOnce() -> V,
        otherwise: impl FnOnce() -> V,
    ) -> V {
        let mut result = then();
        if !Self::all(mask) {
            Self::blend(mask, &mut result, otherwise());
        }
        result
    }

    #[inline(always)]
    fn repeat_while<V: Values<Self>>(
        cap: u32,
        mut state: V,
        test: impl Fn(V) -> Self::Mask,
        body: impl Fn(V) -> V,
    ) -> V {
        for _ in 0..cap {
            let active = test(state.clone());
            if !Self::any(active) {
                break;
            }
            let next = body(state.clone());
            Self::blend(Self::not(active), &mut state, next);
        }
        state
    }
}
