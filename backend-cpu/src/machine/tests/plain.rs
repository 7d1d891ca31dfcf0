//! Plain numbers whose products are fused or not on request, where those of `f32` and `f64` follow the target.

use ogive_core::Real;

use crate::lanes::Scalar;

#[derive(Clone, Copy)]
pub(super) struct Plain<F> {
    pub value: F,
    pub fused: bool,
}

impl<F> Plain<F> {
    fn like(self, value: F) -> Self {
        Self { value, ..self }
    }
}

/// Methods that are those of the number itself.
macro_rules! forwarded {
    ($($name:ident($first:ident $(, $arg:ident)*))* => Self) => {$(
        fn $name($first: Self $(, $arg: Self)*) -> Self {
            $first.like(<F as Real>::$name($first.value $(, $arg.value)*))
        }
    )*};
    ($($name:ident($($arg:ident),*))* => bool) => {$(
        fn $name($($arg: Self),*) -> bool {
            <F as Real>::$name($($arg.value),*)
        }
    )*};
}

impl<F: Scalar> Real for Plain<F> {
    ogive_core::plain_control!();

    forwarded! { add(a, b) sub(a, b) mul(a, b) div(a, b) copysign(x, sign) => Self }
    forwarded! { neg(x) abs(x) sqrt(x) round(x) floor(x) pow2(k) => Self }
    forwarded! { is_f64(like) lt(a, b) le(a, b) eq(a, b) is_nan(x) => bool }

    fn lit(like: Self, value: f64) -> Self {
        like.like(F::from_f64(value))
    }

    fn mul_add(a: Self, b: Self, c: Self) -> Self {
        let [x, y, z] = [a, b, c].map(|number| number.value.to_f64());
        match (a.fused, Self::is_f64(a)) {
            (false, _) => Self::add(Self::mul(a, b), c),
            (true, true) => Self::lit(a, x.mul_add(y, z)),
            (true, false) => Self::lit(a, (x as f32).mul_add(y as f32, z as f32).into()),
        }
    }

    fn exact_product(a: Self, b: Self) -> [Self; 2] {
        F::exact_product(a.value, b.value).map(|part| a.like(part))
    }

    fn split(x: Self) -> [Self; 2] {
        F::split(x.value).map(|part| x.like(part))
    }
}
