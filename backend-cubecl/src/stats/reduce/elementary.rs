//! Ogive's own exponential and logarithm, since a device's cannot be trusted. `zero` is as for the guard.

use cubecl::prelude::*;
use ogive_core::DType;

use crate::code::{Float, inline};
use crate::stats::types::A;

#[cube]
#[allow(unused_variables)]
pub(super) fn exp(x: A, zero: u32) -> A {
    intrinsic!(|scope| apply(scope, Float::exp, x, zero))
}

#[cube]
#[allow(unused_variables)]
pub(super) fn ln_1p(x: A, zero: u32) -> A {
    intrinsic!(|scope| apply(scope, Float::ln_1p, x, zero))
}

fn apply(
    scope: &Scope,
    formula: fn(Float) -> Float,
    x: NativeExpand<A>,
    zero: NativeExpand<u32>,
) -> NativeExpand<A> {
    let dtype = if A::elem_type(scope).size() == 8 { DType::F64 } else { DType::F32 };
    inline(scope, formula, dtype, x.read_value(scope), zero.read_value(scope)).into()
}
