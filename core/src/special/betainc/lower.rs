//! By the symmetry `I_x(a, b) = 1 - I_(1-x)(b, a)`, methods need only cover the lower tail, up to about the mean.

use crate::real::{Mask, Num, Real, select};
use crate::special::incomplete::Concentration;

/// `I_x(a, b)` with `x` up to `(a + 1) / (a + b + 2)`. Only the shapes carry gradients.
#[derive(Clone, Copy)]
pub struct Lower<R> {
    pub a: Num<R>,
    pub b: Num<R>,
    pub x: Num<R>,
    /// `1 - x`
    pub y: Num<R>,
    /// `a y - b x`, which is above -1.
    pub gap: Num<R>,
    /// Its gradient is in `gap`, but not yet in the shapes.
    pub concentration: Concentration<R>,
}

impl<R: Real> Lower<R> {
    /// The problem for one tail, and whether that is the upper one, with shapes and ends exchanged.
    ///
    /// At either end and for an infinite shape, it is the tail that holds nothing.
    pub fn of([a, b]: [Num<R>; 2], concentration: Concentration<R>, [x, y]: [Num<R>; 2]) -> (Self, Mask<R>) {
        let gap = gap(a, b, x, y);
        let is_upper = gap.lt(x - y) | y.eq(0.0);
        let ordered = |p, q| [select(is_upper, q, p), select(is_upper, p, q)];
        let ([a, b], [x, y]) = (ordered(a, b), ordered(x, y));
        let gap = concentration.of(select(is_upper, -gap, gap).with_some_partials([a, b], || [y, -x]));
        (Self { a, b, x, y, gap, concentration }, is_upper)
    }
}

/// `a b / (a + b)`, with no overflow on the way.
pub fn size<R: Real>(a: Num<R>, b: Num<R>) -> Num<R> {
    let size = a.min(b) / (1.0 + a.min(b) / a.max(b));
    size.with_partials([a, b], || [size / a, size / b].map(|share| share * share))
}

/// `a y - b x` with a small relative error, taking the smaller of `x` and `y` as exact.
///
/// The tails of large shapes turn on the last digits of these products.
pub fn gap<R: Real>(a: Num<R>, b: Num<R>, x: Num<R>, y: Num<R>) -> Num<R> {
    let ([left, left_error], [right, right_error]) = (a.exact_product(y), b.exact_product(x));
    let shortfall = (1.0 - x.max(y)) - x.min(y);
    let error = shortfall.mul_add(select(x.lt(y), a, -b), left_error - right_error);
    // Without a fused product, the errors of the largest numbers overflow.
    (left - right) + select(error.is_finite(), error, 0.0).frozen()
}
