//! IEEE 754's 256-bit numbers. Beside f64 they show its rounding errors and its range, but share its approximations.

use f256::f256;
use ogive_core::{Real, plain_control};

/// The bits of the fraction that lie in the upper half of a number.
const FRACTION_BITS: u32 = 108;
const BIAS: i32 = f256::MAX_EXP - 1;

#[derive(Clone, Copy)]
pub struct Wide(f256);

impl Wide {
    pub fn new(x: f64) -> Self {
        Self(x.into())
    }

    pub fn to_f64(self) -> f64 {
        let size = if self.0.is_nan() {
            f64::NAN
        } else {
            let fraction = self.0.to_bits().0 & ((1 << FRACTION_BITS) - 1);
            let mantissa = 1.0 + fraction as f64 / (1_u128 << FRACTION_BITS) as f64;
            let half = self.exponent() / 2;
            mantissa * 2_f64.powi(half) * 2_f64.powi(self.exponent() - half)
        };
        if self.0.is_sign_negative() { -size } else { size }
    }

    fn exponent(self) -> i32 {
        (self.0.abs().to_bits().0 >> FRACTION_BITS) as i32 - BIAS
    }
}

macro_rules! methods {
    ($wrap:expr => $result:ty: $($name:ident($($arg:ident),*) $body:expr;)*) => {$(
        fn $name($(Self($arg): Self),*) -> $result {
            $wrap($body)
        }
    )*};
}

impl Real for Wide {
    plain_control!();

    methods! { Self => Self:
        add(a, b) a + b;
        sub(a, b) a - b;
        mul(a, b) a * b;
        div(a, b) a / b;
        mul_add(a, b, c) a * b + c;
        neg(x) -x;
        abs(x) x.abs();
        copysign(x, sign) x.copysign(sign);
        sqrt(x) x.sqrt();
        round(x) x.round_tie_even();
        floor(x) x.floor();
        exp(x) x.exp();
    }

    methods! { bool::from => bool:
        is_f64(_like) true;
        lt(a, b) a < b;
        le(a, b) a <= b;
        eq(a, b) a == b;
        is_nan(x) x.is_nan();
    }

    fn lit(_: Self, value: f64) -> Self {
        Self::new(value)
    }

    fn exact_product(a: Self, b: Self) -> [Self; 2] {
        <[f256; 2]>::from(a.0.rn2mul(b.0)).map(Self)
    }

    fn split(x: Self) -> [Self; 2] {
        let exponent = Self::new(Self::mul(x, Self::new(std::f64::consts::SQRT_2)).exponent().into());
        [Self::div(x, Self::pow2(exponent)), exponent]
    }

    fn pow2(k: Self) -> Self {
        let biased = (k.to_f64() + f64::from(BIAS)) as u128;
        Self(f256::from_bits((biased << FRACTION_BITS, 0)))
    }
}
