//! The log mass at the parameter that suits the outcome best: the part of a saddle-point form that depends
//! on neither a chance nor a mean. The rest is a sum of deviances. Below, `d` is [`Stirling`]'s remainder.

use std::f64::consts::TAU;

use crate::real::{Num, Real, branch};
use crate::special::Stirling;
use crate::special::saddle::{HALF_LN_TAU, ln_ratio};

/// `-ln(2 pi y) / 2 - d(y)`, for a count `y >= 1`.
pub fn poisson<R: Real>(y: Num<R>) -> Num<R> {
    y.ln().mul_add(-0.5, -HALF_LN_TAU - Stirling::remainder_from_one(y))
}

/// `ln(n / (2 pi y z)) / 2 + d(n) - d(y) - d(z)`, for `y >= 1` successes and `z >= 1` failures in `n` trials.
pub fn binomial<R: Real>(y: Num<R>, z: Num<R>, trials: Num<R>) -> Num<R> {
    let [at_trials, at_y, at_z] = [trials, y, z].map(Stirling::remainder_from_one);
    ((1.0 / y + 1.0 / z) * (1.0 / TAU)).ln().mul_add(0.5, at_trials - at_y - at_z)
}

/// `d(n) - d(phi) - d(y) - ln(2 pi y n / phi) / 2` with `n = y + phi`, and its slope in `phi`, for a count `y >= 1`.
pub fn neg_binomial<R: Real>(y: Num<R>, phi: Num<R>) -> [Num<R>; 2] {
    let n = y + phi;
    let (at_n, at_phi) = (Stirling::at(n), Stirling::at(phi));
    let width = n * (1.0 / phi) * (y * TAU);
    let ln_width = branch(width.is_finite(), || width.ln(), || ln_ratio(n, phi) + y.ln() + 2.0 * HALF_LN_TAU);
    let value = ln_width.mul_add(-0.5, at_n.remainder - at_phi.remainder - Stirling::remainder_from_one(y));
    [value, (y * (1.0 / n) * 0.5).mul_add(1.0 / phi, at_n.slope - at_phi.slope)]
}
