//! The inverse of the smaller tail, by Newton's method on its logarithm.
//!
//! In the angle `u = asinh(sqrt(w))` the density is `cosh(u)^-nu`. That is log-concave, and so is its tail, so the
//! steps converge from any start.

use std::f64::consts::LN_2;

use super::super::shared::scaled_exp;
use super::parts::Deviation;
use super::tail::SmallerTail;
use crate::real::{Num, Real, branch, repeat_while, select};
use crate::special::ndtri;

const MAX_STEPS: u32 = 20;
/// Past this angle the gap overflows, whatever the scale.
const MAX_ANGLE: f64 = 2000.0;

/// The gap from the centre beyond which the probability is `tail`, which is at most 1/2.
pub(super) fn distance<R: Real>(tail: Num<R>, nu: Num<R>, sigma: Num<R>) -> Num<R> {
    let (p, root) = (tail.detach(), nu.detach().sqrt());
    let at = |u: Num<R>, nu: Num<R>| {
        SmallerTail::new(Deviation::standard(sinh(root, u), nu.detach(), || u - LN_2), nu)
    };
    let step = |[u, _]: [Num<R>; 2]| {
        let SmallerTail { ln, rate, .. } = at(u, nu.detach());
        let residual = ln - p.ln();
        let next = (u + residual / rate).max(0.0).min(MAX_ANGLE);
        [next, select(next.eq(u), 0.0, residual)]
    };
    // The step that follows a miss this small leaves about its square.
    let tolerance = (1.0 - p.ln()) * (p.epsilon().sqrt() / 8.0);
    let start = [(ndtri(p).abs() / root).min(MAX_ANGLE), p.lit(f64::INFINITY)];
    let [u, _] = repeat_while(MAX_STEPS, start, |[_, residual]| residual.abs().gt(tolerance), step);

    let in_halves = || scaled_exp(0.5 * root, 0.5 * u) * scaled_exp(sigma.detach(), 0.5 * u);
    let gap = branch(sinh(root, u).is_finite(), || sigma.detach() * sinh(root, u), in_halves);
    gap.with_gradient_of(|| {
        let SmallerTail { ln, rate, .. } = at(u, nu);
        let jacobian = sigma.detach().mul_add(root / rate * (-u).exp(), gap / rate);
        jacobian * ln + p.lit(0.0).with_partials([tail, sigma], || [-jacobian / p, sinh(root, u)])
    })
}

/// `scale sinh(u)`, for `u >= 0`.
fn sinh<R: Real>(scale: Num<R>, u: Num<R>) -> Num<R> {
    scaled_exp(-0.5 * (-2.0 * u).exp_m1() * scale, u)
}
