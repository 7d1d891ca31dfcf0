//! The map of the domain. By symmetry it need only cover the lower tail, up to about the mean.

use std::f64::consts::TAU;

use super::methods;
use crate::real::{Mask, Num, Real, select};
use crate::special::incomplete::{Growth, Tail, Uniform, remainder};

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
    pub growth: Growth<R>,
}

impl<R: Real> Lower<R> {
    /// The problem for one tail, and whether that is the upper one, with shapes and ends exchanged.
    ///
    /// At either end and for an infinite shape, it is the tail that holds nothing.
    pub fn of([a, b]: [Num<R>; 2], growth: Growth<R>, [x, y]: [Num<R>; 2]) -> (Self, Mask<R>) {
        let gap = gap(a, b, x, y);
        let is_upper = gap.lt(x - y) | y.eq(0.0);
        let ordered = |p, q| [select(is_upper, q, p), select(is_upper, p, q)];
        let ([a, b], [x, y]) = (ordered(a, b), ordered(x, y));
        let gap = growth.of(select(is_upper, -gap, gap).with_partials([a, b], || [y, -x]));
        (Self { a, b, x, y, gap, growth }, is_upper)
    }

    /// For finite shapes that are not both 0, and `0 < x < 1`.
    pub fn tail(self) -> Tail<R> {
        Tail::branch(self.a.lt(1.0), || methods::small_shape(self), || self.by_saddle_point())
    }

    /// For `a >= 1`, with the kernel `x^a y^b / B(a, b)` in a form whose terms do not cancel.
    fn by_saddle_point(self) -> Tail<R> {
        let Self { x, y, growth, .. } = self;
        let (a, own_b) = (growth.of(self.a), growth.of(self.b));
        // B(a, b) = B(a, b + 1) (a + b) / b keeps a small shape out of the exponent.
        let is_small = self.b.lt(1.0);
        let (b, gap) = (select(is_small, own_b + 1.0, own_b), select(is_small, self.gap - x, self.gap));
        let [ln_a, excess_a] = (-gap / a).ln_1p_parts(x * (1.0 + b / a));
        let [ln_b, excess_b] = (gap / b).ln_1p_parts(y);
        let deviance = -a.mul_add(excess_a, b * excess_b);
        let deviance = deviance.with_partials([self.a, self.b], || [-ln_a, -ln_b]);
        // The 1 that was added to a small shape does not grow.
        let deviance = growth.at_rate(deviance, deviance + select(is_small, ln_b, 0.0));
        let size = size(a, b);

        let uniform = || {
            let (p, q) = (size / b, size / a);
            Uniform { size, skew: q - p, balance: p * q, gap, deviance }.tail(a.by_precision(12, 6))
        };
        let convergent = || {
            let [at_a, at_b, at_sum] = [a, b, a + b].map(remainder);
            // The 2 keeps the height of the smallest `b` normal.
            let height = 2.0 * size.sqrt() * select(is_small, own_b, 1.0);
            let divisor = select(is_small, (a + own_b) * y, 1.0) * (2.0 * TAU.sqrt());
            Tail::quotient(height, (at_sum - at_a - at_b) - deviance, methods::fraction(self), divisor)
        };
        // Within 3.5 standard deviations of the mean, the fraction slows down without bound as the shapes grow.
        Tail::branch(size.ge(a.by_precision(400.0, 100.0)) & deviance.lt(6.0), uniform, convergent)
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
    (left - right) + select(error.is_finite(), error, 0.0)
}
