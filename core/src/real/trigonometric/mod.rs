//! Sine, cosine and the inverse and hyperbolic tangents, from the primitives.

mod coefficients;
mod reduction;

use std::f64::consts::FRAC_PI_2;

use self::coefficients::{ATAN, COS_TAIL, SIN_TAIL};
use super::{Num, Real, select};

impl<R: Real> Num<R> {
    /// The sine, of an angle in radians of any size.
    pub fn sin(self) -> Self {
        let [sin, cos] = sin_cos(self);
        sin.with_derivatives(self, cos, -sin)
    }

    /// The cosine, of an angle in radians of any size.
    pub fn cos(self) -> Self {
        let [sin, cos] = sin_cos(self);
        cos.with_derivatives(self, -sin, -cos)
    }

    /// The inverse tangent, from `-pi / 2` to `pi / 2`.
    pub fn atan(self) -> Self {
        let (size, far) = (self.abs(), self.abs().gt(1.0));
        let ratio = select(far, 1.0 / size, size);
        let angle = ratio * ratio.atan_over_self();
        select(far, FRAC_PI_2 - angle, angle).copysign(self).with_partials([self], || [self.atan_slope()])
    }

    /// `atan(x) / x`, for `|x| <= 1`.
    pub(crate) fn atan_over_self(self) -> Self {
        (self * self).mul_add(ATAN.at(self * self), 1.0)
    }

    /// `1 / (1 + x^2)`
    pub(crate) fn atan_slope(self) -> Self {
        let slope = 1.0 / self.mul_add(self, 1.0);
        // In this order nothing underflows before the result does.
        slope.with_partials([self], || [select(slope.eq(0.0), 0.0, -2.0 * (self * slope) * slope)])
    }

    /// The hyperbolic tangent.
    pub fn tanh(self) -> Self {
        let exponent = -2.0 * self.abs();
        let (decay, loss) = (exponent.exp(), exponent.exp_m1());
        let value = (loss / (loss + 2.0)).copysign(self);
        let slope = 4.0 * decay / ((1.0 + decay) * (1.0 + decay));
        value.with_derivatives(self, slope, -2.0 * value * slope)
    }

    /// This value, with its first and second derivatives in `x`.
    #[inline(always)]
    pub(crate) fn with_derivatives(self, x: Self, first: Self, second: Self) -> Self {
        self.with_partials([x], || [first.with_partials([x], || [second])])
    }
}

/// Both, with no gradient.
fn sin_cos<R: Real>(x: Num<R>) -> [Num<R>; 2] {
    let x = x.detach();
    let [quarter_turns, r] = reduction::reduce(x);
    let square = r * r;
    let (sin, cos) = ((r * square).mul_add(SIN_TAIL.at(square), r), square.mul_add(COS_TAIL.at(square), 1.0));
    let quadrant = quarter_turns - 4.0 * (0.25 * quarter_turns).floor();
    let is_odd = quadrant.eq(1.0) | quadrant.eq(3.0);
    let sign = select(quadrant.ge(2.0), -1.0, 1.0);
    // The reduction loses the sign of a zero.
    [select(x.eq(0.0), x, sign * select(is_odd, cos, sin)), sign * select(is_odd, -sin, cos)]
}
