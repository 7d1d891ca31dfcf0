//! f32 as most GPUs have it: every subnormal input and result is zero.

use ogive_core::{Real, plain_control};

#[derive(Clone, Copy)]
pub struct Flushing(f32);

impl Flushing {
    pub fn new(x: f32) -> Self {
        Self(if x.is_subnormal() { 0_f32.copysign(x) } else { x })
    }

    pub fn to_f64(self) -> f64 {
        self.0.into()
    }
}

/// Methods that take numbers, and pass the result of f32's own through `$wrap`.
macro_rules! as_f32 {
    ($wrap:expr => $result:ty: $($name:ident($($arg:ident),*))*) => {$(
        fn $name($($arg: Self),*) -> $result {
            $wrap(<f32 as Real>::$name($($arg.0),*))
        }
    )*};
}

impl Real for Flushing {
    plain_control!();

    as_f32!(Self::new => Self: add(a, b) sub(a, b) mul(a, b) div(a, b) copysign(x, sign));
    as_f32!(Self::new => Self: neg(x) abs(x) sqrt(x) round(x) floor(x) pow2(k));
    as_f32!(|pair: [f32; 2]| pair.map(Self::new) => [Self; 2]: exact_product(a, b) split(x));
    as_f32!(bool::from => bool: is_f64(like) lt(a, b) le(a, b) eq(a, b) is_nan(x));

    fn lit(_: Self, value: f64) -> Self {
        Self::new(value as f32)
    }

    /// Not fused, so that the product is flushed too.
    fn mul_add(a: Self, b: Self, c: Self) -> Self {
        Self::add(Self::mul(a, b), c)
    }
}
