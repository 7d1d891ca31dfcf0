//! Gradients whose outer factor underflows, and which a steep inner function brings back into range.
//!
//! The outer factor is then applied as its square root, twice.

use crate::real::{Num, Real, branch, select};

/// A source of the gradient `slope dx`, for `slope >= 0`. `root` gives `sqrt(slope)` where that is not normal.
pub(crate) fn chained<R: Real>(slope: Num<R>, x: Num<R>, root: impl FnOnce() -> Num<R>) -> Num<R> {
    branch(slope.ge(x.min_positive()), || slope.detach() * x, || chained_twice(root(), x))
}

/// A source of the gradient `root^2 dx`, which is 0 for a root of 0 however steep `x` is.
pub(crate) fn chained_twice<R: Real>(root: Num<R>, x: Num<R>) -> Num<R> {
    let root = root.detach();
    select(root.eq(0.0), 0.0, x * root * root)
}

/// `value`, which is `e^ln`, with the gradient that follows from that of `ln`.
pub(crate) fn with_gradient_of_ln<R: Real>(value: Num<R>, ln: Num<R>) -> Num<R> {
    value.with_gradient_of(|| chained(value, ln, || (0.5 * ln).exp()))
}

/// `e^t`, whose gradient outlasts it, and is then 0 however steep `t` is.
pub(crate) fn vanishing_exp<R: Real>(t: Num<R>) -> Num<R> {
    with_gradient_of_ln(t.exp(), t)
}
