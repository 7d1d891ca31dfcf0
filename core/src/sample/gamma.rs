//! Gamma variables, and the beta variables that are made from them.

use super::gamma_slope::ln_slope;
use super::normal;
use super::random::{Random, X, first_accepted};
use crate::density::continuous::shared::finite;
use crate::real::select;

/// A gamma variable with rate 1, as `base e^exponent`. For a small shape, that product often underflows.
#[derive(Clone, Copy)]
pub(crate) struct GammaVariable {
    base: X,
    /// 0 unless the shape is below 1.
    exponent: X,
    /// 0, with the gradient of the variable's logarithm.
    ln_change: X,
}

impl Random<'_> {
    /// By Marsaglia and Tsang, "A simple method for generating gamma variables" (2000).
    ///
    /// A shape below 1 is raised by 1, and the variable is then multiplied by `e^(-E / shape)` for an exponential `E`.
    pub(crate) fn gamma(&mut self, shape: X) -> GammaVariable {
        let own = shape.detach().max(shape.min_positive());
        let raised = select(own.lt(1.0), own + 1.0, own);
        let pair = [self.uniform(), self.uniform()];
        let [base, margin] = first_accepted(pair, [raised - 1.0 / 3.0], |[u, v], [d]| {
            let c = (1.0 / 3.0) / d.sqrt();
            let z = u.symmetric(normal::quantile);
            let is_inside = (c * z).gt(-1.0);
            let w = select(is_inside, c * z, 0.0);
            let root = 1.0 + w;
            // `z^2 / 2 + d (1 - root^3 + 3 ln(root))`, without the terms that cancel.
            let [_, excess] = w.ln_1p_parts(root);
            let ln_chance = d.mul_add(excess.mul_add(3.0, -(w * w * (w + 3.0))), 0.5 * z * z);
            let margin = ln_chance - (2.0 * v.tail()).ln();
            let near = d.mul_add(w * w.mul_add(w + 3.0, 3.0), d);
            (is_inside & margin.gt(0.0), [select(w.gt(-0.25), near, d * root * root * root), margin])
        });
        // The margin by which an attempt passes is exponential, whatever it proposed, so it serves as `E`.
        let exponent = select(own.lt(1.0), finite(-margin / own), 0.0);
        let slope = || [finite(ln_slope(raised, base) - exponent / own)];
        GammaVariable { base, exponent, ln_change: own.lit(0.0).with_partials([shape], slope) }
    }

    /// A gamma variable over its shape, which may be infinite.
    pub(crate) fn gamma_with_mean_one(&mut self, shape: X) -> GammaVariable {
        // From here up the variable rounds to 1.
        let shape = shape.min(shape.epsilon().powi(-2) * 1e3);
        self.gamma(shape).over(shape)
    }

    /// A beta variable, and 1 less it.
    pub(crate) fn beta(&mut self, a: X, b: X) -> [X; 2] {
        let (first, second) = (self.gamma(a), self.gamma(b));
        let lead = first.exponent - second.exponent;
        // Halves keep the sum in range.
        let (behind, is_behind) = (0.5 * (-lead.abs()).exp(), lead.lt(0.0));
        let (x, y) =
            (first.base * select(is_behind, behind, 0.5), second.base * select(is_behind, 0.5, behind));
        let (p, q) = (x / (x + y), y / (x + y));
        let p = p.with_gradient_of(|| (p * q) * (first.ln_change - second.ln_change));
        [p, q.with_gradient_of(|| -p)]
    }
}

impl GammaVariable {
    pub fn over(self, divisor: X) -> Self {
        let ln_change = self.ln_change.with_gradient_of(|| self.ln_change - divisor.ln());
        Self { base: in_range(self.base / divisor.detach()), ln_change, ..self }
    }

    pub fn times(self, factor: X) -> Self {
        let ln_change = self.ln_change.with_gradient_of(|| self.ln_change + factor.ln());
        Self { base: in_range(self.base * factor.detach()), ln_change, ..self }
    }

    pub fn times_exp(self, ln_factor: X) -> Self {
        let ln_change = self.ln_change.with_gradient_of(|| self.ln_change + ln_factor);
        Self { exponent: self.exponent + ln_factor.detach(), ln_change, ..self }
    }

    pub fn inverse(self) -> Self {
        Self { base: in_range(1.0 / self.base), exponent: -self.exponent, ln_change: -self.ln_change }
    }

    pub fn sqrt(self) -> Self {
        Self { base: self.base.sqrt(), exponent: 0.5 * self.exponent, ln_change: 0.5 * self.ln_change }
    }

    pub fn value(self) -> X {
        let root = (0.5 * self.exponent).exp();
        let value = self.base * root * root;
        value.with_gradient_of(|| value * self.ln_change)
    }

    pub fn ln(self) -> X {
        (self.base.ln() + self.exponent).with_gradient_of(|| self.ln_change)
    }
}

/// The nearest positive normal number, whose product with 0 or infinity is not NaN.
fn in_range(x: X) -> X {
    x.max(x.min_positive()).min(x.max_finite())
}
