//! Element types, as values and as Rust types.

use std::fmt;

use half::{bf16, f16};

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DType {
    F16,
    BF16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}

/// Evaluates `$body` with `$T` standing for the Rust type of a [`DType`].
///
/// ```
/// use ogive_core::{DType, with_element};
/// assert_eq!(with_element!(DType::I16, T => size_of::<T>()), 2);
/// ```
#[macro_export]
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_element!(@arms $dtype, $T, $body,
            F16 $crate::half::f16, BF16 $crate::half::bf16, F32 f32, F64 f64,
            I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64)
    };
    (@arms $dtype:expr, $T:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $dtype {
            $($crate::DType::$variant => {
                type $T = $type;
                $body
            })*
            #[allow(unreachable_patterns)]
            _ => unreachable!("this macro lists every type"),
        }
    };
}

impl DType {
    /// Every type.
    pub const ALL: &[Self] = {
        use DType::*;
        &[F16, BF16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64]
    };

    /// Bytes per element.
    pub fn size(self) -> usize {
        with_element!(self, T => size_of::<T>())
    }

    /// Whether this is a floating-point type.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// The type that formulas compute in: f32 for f32 and narrower floats, otherwise f64.
    pub fn computed_in(self) -> Self {
        if matches!(self, Self::F16 | Self::BF16 | Self::F32) { Self::F32 } else { Self::F64 }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A Rust type that arrays can hold: one for each [`DType`]. This trait is sealed.
pub trait Element: Copy + PartialOrd + fmt::Debug + Send + Sync + 'static + sealed::Sealed {
    /// This type as a value.
    const DTYPE: DType;
    /// The nearest f64.
    fn to_f64(self) -> f64;
    /// The nearest float, or what `as` gives for an integer type.
    fn from_f64(value: f64) -> Self;
}

mod sealed {
    pub trait Sealed: bytemuck::Pod {}
}

macro_rules! elements {
    ($to:expr, $from:expr; $($variant:ident $type:ty),*) => {$(
        impl sealed::Sealed for $type {}
        impl Element for $type {
            const DTYPE: DType = DType::$variant;
            #[inline(always)]
            fn to_f64(self) -> f64 {
                $to(self)
            }
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                $from(value)
            }
        }
    )*};
}
elements!(f64::from, Self::from_f64; F16 f16, BF16 bf16);
elements!(f64::from, Self::from; F64 f64);
elements!(|x| x as f64, |x| x as Self;
    F32 f32, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64);
