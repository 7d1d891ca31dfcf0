//! Families of the form `mu + sigma Z`. Their arguments here are `[y, mu, sigma]`.

use super::finite;
use crate::op::{Arg, Domain};
use crate::real::{Num, Real, branch};

/// The outcome of a family on the whole line.
pub const Y: Arg = Arg::data("y", Domain::NOT_NAN);
/// The usual location.
pub const MU: Arg = Arg::parameter("mu", Domain::FINITE);
/// The usual scale.
pub const SIGMA: Arg = Arg::parameter("sigma", Domain::POSITIVE);

/// Divides by `scale`, through its inverse where that is in range, as the inverse can be shared and hoisted.
pub fn over<R: Real, const N: usize>(numbers: [Num<R>; N], scale: Num<R>) -> [Num<R>; N] {
    let inverse = 1.0 / scale;
    branch(inverse.is_positive_normal(), || numbers.map(|x| x * inverse), || numbers.map(|x| x / scale))
}

/// `(y - mu) / sigma`. Its slopes are finite, so a tail that has vanished has no gradient.
pub fn standardize<R: Real>([y, mu, sigma]: [Num<R>; 3]) -> Num<R> {
    let z = (y - mu) / sigma;
    z.with_partials([y - mu, sigma], || [finite(1.0 / sigma), finite(-z / sigma)])
}

/// `kernel(z) + constant`, less `ln(sigma)` if `in_sigma`. The kernel gives its value and its slope.
pub fn log_density<R: Real>(
    args @ [y, mu, sigma]: [Num<R>; 3],
    in_sigma: bool,
    constant: f64,
    kernel: impl FnOnce(Num<R>) -> [Num<R>; 2],
) -> Num<R> {
    let [z] = over([y - mu], sigma);
    let [value, slope] = kernel(z);
    let value = value + if in_sigma { constant - sigma.ln() } else { y.lit(constant) };
    value.with_partials(args, || {
        let [d_y, d_sigma] = over([slope, (-slope).mul_add(z, if in_sigma { -1.0 } else { 0.0 })], sigma);
        [d_y, -d_y, d_sigma]
    })
}
