//! The map of the domain: which method gives the lower tail where.

use std::f64::consts::TAU;

use super::lower::{Lower, size};
use super::methods;
use crate::real::{Real, select};
use crate::special::incomplete::{Tail, UniformExpansion, remainder};

/// The uniform expansion serves from this `a b / (a + b)` up, in f64 and in f32. Below, the fraction is short enough.
const UNIFORM_SIZE: (f64, f64) = (400.0, 100.0);
/// It serves below this deviance, which is 3.5 standard deviations from the mean. Within them, the fraction slows down
/// without bound as the shapes grow.
const UNIFORM_DEVIANCE: f64 = 6.0;

impl<R: Real> Lower<R> {
    /// For finite shapes that are not both 0, and `0 < x < 1`.
    pub fn tail(self) -> Tail<R> {
        Tail::branch(self.a.lt(1.0), || methods::small_shape(self), || self.by_saddle_point())
    }

    /// For `a >= 1`, with the kernel `x^a y^b / B(a, b)` in a form whose terms do not cancel.
    fn by_saddle_point(self) -> Tail<R> {
        let Self { x, y, concentration, .. } = self;
        let (a, own_b) = (concentration.of(self.a), concentration.of(self.b));
        // B(a, b) = B(a, b + 1) (a + b) / b keeps a small shape out of the exponent.
        let is_small = self.b.lt(1.0);
        let (b, gap) = (select(is_small, own_b + 1.0, own_b), select(is_small, self.gap - x, self.gap));
        let [ln_a, excess_a] = (-gap / a).ln_1p_parts(x * (1.0 + b / a));
        let [ln_b, excess_b] = (gap / b).ln_1p_parts(y);
        let deviance = -a.mul_add(excess_a, b * excess_b);
        let deviance = deviance.with_some_partials([self.a, self.b], || [-ln_a, -ln_b]);
        // The 1 that was added to a small shape does not grow.
        let deviance = concentration.at_rate(deviance, deviance + select(is_small, ln_b, 0.0));
        let size = size(a, b);

        let uniform = || {
            let (p, q) = (size / b, size / a);
            UniformExpansion { size, skew: q - p, balance: p * q, gap, deviance }.tail(a.by_precision(12, 6))
        };
        let convergent = || {
            let [at_a, at_b, at_sum] = [a, b, a + b].map(remainder);
            // The 2 keeps the height of the smallest `b` normal.
            let height = 2.0 * size.sqrt() * select(is_small, own_b, 1.0);
            let divisor = select(is_small, (a + own_b) * y, 1.0) * (2.0 * TAU.sqrt());
            Tail::quotient(height, (at_sum - at_a - at_b) - deviance, methods::fraction(self), divisor)
        };
        let is_large = size.ge(a.by_precision(UNIFORM_SIZE.0, UNIFORM_SIZE.1));
        Tail::branch(is_large & deviance.lt(UNIFORM_DEVIANCE), uniform, convergent)
    }
}
