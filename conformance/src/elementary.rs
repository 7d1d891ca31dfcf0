//! The logarithms and exponentials of [`Real`] as ops, since every formula rests on them.

use std::sync::LazyLock;

use ogive_core::op::{Arg, Function};
use ogive_core::{Num, Op, Real, catalogue};

macro_rules! op {
    ($method:ident) => {{
        struct Method;
        impl Function<1> for Method {
            const NAME: &'static str = stringify!($method);
            const ARGS: [Arg; 1] = [Arg::real("x")];

            fn value<R: Real>([x]: [Num<R>; 1]) -> Num<R> {
                x.$method()
            }
        }
        Op::function::<Method, 1>()
    }};
}

/// The ops that the suite checks: `ln`, `ln_1p`, `exp` and `exp_m1`, then the catalogue.
pub fn ops() -> &'static [&'static Op] {
    static OPS: LazyLock<Vec<&Op>> =
        LazyLock::new(|| [&[op!(ln), op!(ln_1p), op!(exp), op!(exp_m1)], catalogue::ops()].concat());
    &OPS
}
