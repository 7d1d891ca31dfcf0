//! Pieces of saddle-point forms, which keep densities accurate where their textbook terms cancel.
//!
//! With [`Stirling`](super::Stirling) they serve lbeta, the densities and the incomplete functions.

use crate::real::{Num, Real, branch};

/// `ln(2 pi) / 2`
pub(crate) const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;

/// `ln(a / b)`, even where the ratio leaves the range of the type.
pub(crate) fn ln_ratio<R: Real>(a: Num<R>, b: Num<R>) -> Num<R> {
    let ratio = a / b;
    let value = branch(ratio.is_positive_normal(), || ratio.ln(), || a.ln() - b.ln());
    value.with_partials([a, b], || [1.0 / a, -1.0 / b])
}

/// `ln(a b)`, even where the product leaves the range of the type.
pub(crate) fn ln_product<R: Real>(a: Num<R>, b: Num<R>) -> Num<R> {
    let product = a * b;
    let value = branch(product.is_positive_normal(), || product.ln(), || a.ln() + b.ln());
    value.with_partials([a, b], || [1.0 / a, 1.0 / b])
}

/// A mean `m` compared with a positive observation `x`.
pub(crate) struct Deviance<R> {
    /// `ln(m / x)`
    pub ln_ratio: Num<R>,
    /// `x ln(x / m) + m - x`, which is never negative.
    pub value: Num<R>,
}

impl<R: Real> Deviance<R> {
    pub fn new(x: Num<R>, mean: Num<R>) -> Self {
        Self::with_gap(x, mean, mean - x, || mean.ln())
    }

    /// For a caller who knows `gap = m - x` better than the subtraction does. `ln_mean` gives `ln(m)`, and is
    /// used only where `m` or `m / x` leaves the range of the type.
    pub fn with_gap(x: Num<R>, mean: Num<R>, gap: Num<R>, ln_mean: impl FnOnce() -> Num<R>) -> Self {
        let inverse = 1.0 / x;
        let ratio = mean * inverse;
        let usual = || {
            let [ln, excess] = (gap * inverse).ln_1p_parts(ratio);
            [ln, -x * excess]
        };
        let extreme = || {
            let ln = ln_mean() - x.ln();
            [ln, gap - (x * ln).min(x.max_finite())]
        };
        let [ln_ratio, value] =
            branch(ratio.is_positive_normal() & mean.ge(x.min_positive()), usual, extreme);
        let value = value.with_partials([x, mean], || [-ln_ratio, gap / mean]);
        Self { ln_ratio, value }
    }
}
