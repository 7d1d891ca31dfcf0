//! The uniform asymptotic expansion for large shapes near the mean (DLMF 8.12 and 8.18(ii)).
//!
//! In the variable `eta`, with `size eta^2 / 2` the deviance, the density is a Gaussian times a function whose
//! Taylor series is tabulated. Integrating by parts turns each power of `eta` into the one two below it.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use super::Tail;
use super::coefficients::UNIFORM;
use crate::real::{Num, Real, select};
use crate::special::erfcx;

/// A lower tail, for shapes `a` and `b` with shares `p` and `q` of their sum. A gamma has one of them infinite.
pub struct UniformExpansion<R> {
    /// `a b / (a + b)`
    pub size: Num<R>,
    /// `q - p`
    pub skew: Num<R>,
    /// `p q`
    pub balance: Num<R>,
    /// `a - (a + b) x`
    pub gap: Num<R>,
    /// Minus the logarithm of the kernel over its peak.
    pub deviance: Num<R>,
}

impl<R: Real> UniformExpansion<R> {
    /// The expansion up to `eta^order`, for an even order.
    pub fn tail(self, order: usize) -> Tail<R> {
        let root = self.size.sqrt();
        let depth = (2.0 * self.deviance).sqrt().copysign(self.gap);
        // The square root has no slope at the mean.
        let central = depth.abs().lt(depth.epsilon());
        let depth = depth.with_part_of_gradient(|| {
            select(central, self.gap, self.deviance) * (1.0 / select(central, root, depth)).detach()
        });
        let (eta, inverse) = (-depth / root, 1.0 / self.size);

        // The powers of one parity, integrated: the lowest coefficient, and the sum of all.
        let table = UNIFORM.coefficients(eta);
        let term = |j: usize| self.balance.polynomial(&table[(j + 1).pow(2) / 4..][..=j / 2]);
        let powers = |highest: usize| {
            (1..highest - 1).rev().step_by(2).fold([term(highest); 2], |[above, sum], j| {
                let coefficient = (above * (j + 1) as f64).mul_add(inverse, term(j));
                [coefficient, sum.mul_add(eta * eta, coefficient)]
            })
        };
        let ([second, even], [_, odd]) = (powers(order), powers(order - 1));
        let height = 1.0 / (second.mul_add(inverse, 1.0) * TAU.sqrt());
        let correction = self.skew.mul_add(odd, eta * even) * (height / root);
        let factor = erfcx(depth * FRAC_1_SQRT_2).mul_add(0.5, -correction);
        Tail::new((-self.deviance).exp() * factor, factor.ln() - self.deviance, root * height / factor)
    }
}
