//! The density's height at its centre, and the functions of `w = z^2 / nu` by which it falls from there.

use super::super::coefficients::{STUDENT_HEIGHT, STUDENT_HEIGHT_SLOPE};
use crate::real::{Mask, Num, Real, branch, select};
use crate::special::saddle::ln_ratio;

/// The density at 0 over the standard normal one. The logarithms carry their gradients.
pub(super) struct Height<R> {
    pub ln: Num<R>,
    /// The slope of `ln` in `nu`.
    pub slope: Num<R>,
    /// `ln` less `ln(min(nu, 1)) / 2`, which is bounded.
    pub regular: Num<R>,
}

impl<R: Real> Height<R> {
    pub fn new(argument: Num<R>) -> Self {
        let nu = argument.detach();
        let shift = nu.lt(1.0);
        let u = 1.0 / select(shift, nu + 2.0, nu);
        let (ln, slope) = (u * STUDENT_HEIGHT.at(u), u * u * STUDENT_HEIGHT_SLOPE.at(u));
        // From nu + 2 down to nu, by the recurrence of Gamma.
        let shifted = || {
            let v = 1.0 / (nu + 1.0);
            let (regular, regular_slope) = (ln - 0.5 * (u / (v * v)).ln(), u.mul_add(0.5, slope - v));
            [nu.ln().mul_add(0.5, regular), slope + u * v / nu, regular, regular_slope]
        };
        let [ln, slope, regular, regular_slope] = branch(shift, shifted, || [ln, slope, ln, slope]);
        Self {
            ln: ln.with_partials([argument], || [slope]),
            slope,
            regular: regular.with_partials([argument], || [regular_slope]),
        }
    }
}

/// Functions of `w`, right even where it or `z` leaves the range of the type. They carry no gradient.
#[derive(Clone, Copy)]
pub(super) struct Deviation<R: Real> {
    /// Whether `w > 1`.
    pub far: Mask<R>,
    /// `w / (1 + w)`
    pub share: Num<R>,
    /// The square root of `share`.
    pub root_share: Num<R>,
    /// `1 / (1 + w)`
    pub rest: Num<R>,
    /// `ln(1 + w)`
    pub ln_total: Num<R>,
    /// `ln(1 + min(w, 1 / w))`
    pub ln_near: Num<R>,
    /// `share - ln(1 + w)`
    pub excess: Num<R>,
    /// `nu ln(1 + w) / 2`
    pub decay: Num<R>,
    /// `sqrt(ln(1 + w))`, which underflows much later than `w`.
    pub root_ln: Num<R>,
}

impl<R: Real> Deviation<R> {
    pub fn new(gap: Num<R>, nu: Num<R>, sigma: Num<R>) -> Self {
        let [distance, nu, sigma] = [gap.abs(), nu, sigma].map(Num::detach);
        Self::standard(distance / sigma, nu, || ln_ratio(distance, sigma) - 0.5 * nu.ln())
    }

    /// At `z >= 0`. `ln_root` gives `ln(w) / 2`, and is used only where `z` or `sqrt(w)` overflows.
    pub fn standard(z: Num<R>, nu: Num<R>, ln_root: impl FnOnce() -> Num<R>) -> Self {
        let root = select(nu.is_finite(), z / nu.sqrt(), 0.0);
        let far = root.gt(1.0);
        let ratio = select(far, 1.0 / root, root);
        let larger = 1.0 / ratio.mul_add(ratio, 1.0);
        let smaller = ratio * ratio * larger;
        let [ln_larger, near_excess] = (-smaller).ln_1p_parts(larger);
        let ln_root = || branch(root.is_finite(), || root.ln(), ln_root);
        let ln_total = branch(far, || ln_root().mul_add(2.0, -ln_larger), || -ln_larger);
        Self {
            far,
            share: select(far, larger, smaller),
            root_share: select(far, 1.0, ratio) * larger.sqrt(),
            rest: select(far, smaller, larger),
            ln_total,
            ln_near: -ln_larger,
            excess: select(far, larger - ln_total, near_excess),
            decay: 0.5 * select(ln_total.lt(z.epsilon()), z * z, nu * ln_total),
            root_ln: select(ln_total.lt(z.epsilon()), root, ln_total.sqrt()),
        }
    }
}
