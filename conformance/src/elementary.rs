//! The elementary functions of [`Num`] as ops, since formulas rest on them.

use std::sync::LazyLock;

use ogive_core::op::{Arg, Function};
use ogive_core::{Num, Op, Real, catalogue};

macro_rules! op {
    ($method:ident) => {
        op!($method, 1, |x| x.$method())
    };
    ($name:ident, $count:literal, |$($arg:ident),+| $value:expr) => {{
        struct Method;
        impl Function<$count> for Method {
            const NAME: &'static str = stringify!($name);
            const ARGS: [Arg; $count] = [$(Arg::real(stringify!($arg))),+];

            fn value<R: Real>([$($arg),+]: [Num<R>; $count]) -> Num<R> {
                $value
            }
        }
        Op::function::<Method, $count>()
    }};
}

/// The ops that the suite checks: the elementary methods of [`Num`], such as `ln` and `sin`, then the catalogue.
pub fn ops() -> &'static [&'static Op] {
    static OPS: LazyLock<Vec<&Op>> = LazyLock::new(|| {
        let logarithmic = [op!(ln), op!(ln_1p), op!(exp), op!(exp_m1)];
        let trigonometric = [op!(sin), op!(cos), op!(atan), op!(tanh)];
        let powers = [
            op!(powf, 2, |x, y| x.powf(y)),
            op!(powi_5, 1, |x| x.powi(5)),
            op!(powi_minus_2, 1, |x| x.powi(-2)),
        ];
        [&logarithmic[..], &trigonometric, &powers, catalogue::ops()].concat()
    });
    &OPS
}
