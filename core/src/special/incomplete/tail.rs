//! The tail that a method computes directly, and how both tails and their gradients follow from it.

use super::Concentration;
use crate::real::{Mask, Num, Real, branch, select};
use crate::special::Tails;
use crate::special::underflow::chained_twice;

/// One tail, with gradients in the shapes only.
#[derive(Clone, Copy)]
pub struct Tail<R> {
    pub value: Num<R>,
    /// `1 - value`. Its gradient is not used.
    pub complement: Num<R>,
    pub ln: Num<R>,
    /// The kernel over `value`, which is the size of the slope of `ln` in `w`.
    pub hazard: Num<R>,
}

impl<R: Real> Tail<R> {
    /// A tail that is not near 1.
    pub fn new(value: Num<R>, ln: Num<R>, hazard: Num<R>) -> Self {
        Self { value, complement: 1.0 - value, ln, hazard }
    }

    /// The tail `height e^exponent / (hazard divisor)`, whose logarithm and its gradient survive any underflow.
    pub fn quotient(height: Num<R>, exponent: Num<R>, hazard: Num<R>, divisor: Num<R>) -> Self {
        // Where this overflows, the exponent dwarfs its logarithm.
        let divisor = (hazard * divisor).min(0.25 * divisor.max_finite());
        Self::new(exponent.exp() * (height / divisor), exponent + (height.ln() - divisor.ln()), hazard)
    }

    pub fn branch(mask: Mask<R>, then: impl FnOnce() -> Self, otherwise: impl FnOnce() -> Self) -> Self {
        let numbers = |tail: Self| [tail.value, tail.complement.detach(), tail.ln, tail.hazard.detach()];
        let [value, complement, ln, hazard] = branch(mask, || numbers(then()), || numbers(otherwise()));
        Self { value, complement, ln, hazard }
    }

    /// Adds the gradient from a `w` that moves with the log of the concentration. `sign` is that of the tail's slope in `w`.
    pub fn moved(self, concentration: Concentration<R>, sign: Num<R>) -> Self {
        let rate = sign * self.hazard;
        Self {
            value: concentration.at_rate(self.value, self.value * rate),
            ln: concentration.at_rate(self.ln, rate),
            ..self
        }
    }

    /// Adds the slopes in `x`, given `dx / dw`.
    pub fn with_density(self, jacobian: Num<R>) -> TailWithDensity<R> {
        let rate = self.hazard / jacobian;
        // Near x = 0, the density outlives the tail.
        let by_logs = || (self.ln + (self.hazard.ln() - jacobian.ln())).exp();
        let in_range = self.value.ge(rate.min_positive()) & rate.is_finite();
        let density = branch(in_range, || self.value * rate, by_logs);
        TailWithDensity { value: self.value, complement: self.complement, ln: self.ln, density, rate }
    }
}

/// A [`Tail`] with the sizes of its slopes in `x`.
pub struct TailWithDensity<R> {
    value: Num<R>,
    complement: Num<R>,
    ln: Num<R>,
    density: Num<R>,
    /// `density / value`
    rate: Num<R>,
}

impl<R: Real> TailWithDensity<R> {
    /// A tail that holds nothing, or NaN where the arguments are not valid.
    pub fn empty(valid: Mask<R>, density: Num<R>, rate: Num<R>) -> Self {
        let value = select(valid, 0.0, f64::NAN);
        Self { value, complement: 1.0 - value, ln: value - f64::INFINITY, density, rate }
    }

    pub fn branch(mask: Mask<R>, then: impl FnOnce() -> Self, otherwise: impl FnOnce() -> Self) -> Self {
        let numbers = |t: Self| [t.value, t.complement.detach(), t.ln, t.density.detach(), t.rate.detach()];
        let [value, complement, ln, density, rate] =
            branch(mask, || numbers(then()), || numbers(otherwise()));
        Self { value, complement, ln, density, rate }
    }

    /// Both tails, with all gradients. Only the gradient of `x` is used.
    pub fn tails(self, is_upper: Mask<R>, x: Num<R>) -> Tails<R> {
        let outwards = select(is_upper, -x, x);
        let ln = self.ln.with_part_of_gradient(|| self.rate.mul_add(outwards, self.ln));
        let value = self.value.with_part_of_gradient(|| {
            let underflows = self.value.min(self.density).lt(x.min_positive());
            let usual = || self.density.mul_add(outwards, self.value);
            let by_root = || chained_twice((0.5 * ln).exp(), ln);
            branch(!(underflows & ln.is_finite() & self.rate.is_finite()), usual, by_root)
        });
        let complement = self.complement.with_part_of_gradient(|| -value);
        let [ln_complement, _] = (0.0 - value).ln_1p_parts(complement);
        Tails::new([value, complement], [ln, ln_complement]).swapped_where(is_upper)
    }
}
