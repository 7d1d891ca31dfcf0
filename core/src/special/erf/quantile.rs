//! The inverse of the standard normal cumulative distribution function.

use super::SQRT_TAU;
use super::coefficients::{NDTRI_CENTRE, NDTRI_TAIL};
use super::normal::divisor;
use crate::real::{Num, Real, branch};

function!(Ndtri, ndtri(p));

/// The central fit serves within this distance of 1/2.
const CENTRE: f64 = 7.0 / 16.0;
/// The origin of the tail's fit.
const TAIL_START: f64 = 9.0 / 4.0;
/// `sqrt(-2 ln(p))` is below this for every positive `p`.
const TAIL_END: f64 = 39.0;

/// The inverse of [`ndtr`](super::ndtr), for `p` in `[0, 1]`. It is -inf at 0 and +inf at 1.
pub fn ndtri<R: Real>(p: Num<R>) -> Num<R> {
    let (q, smaller) = (p - 0.5, p.min(1.0 - p));
    // Each fit is only a correction to a leading term, which damps its rounding errors.
    let z = branch(q.abs().le(CENTRE), || ndtri_near_half(q), || ndtri_of_tail(smaller).copysign(q));
    // By Mills' ratio, as exp(z^2 / 2) would magnify the error of z.
    z.with_partials([p], || {
        let slope = 0.5 * SQRT_TAU / divisor(z.abs().min(TAIL_END)) / smaller.abs();
        [slope.with_curvature([p], || [z * slope * slope])]
    })
}

/// The value of `ndtri(1 - tail)`, for `tail <= 1/2 - CENTRE`.
pub(crate) fn ndtri_of_tail<R: Real>(tail: Num<R>) -> Num<R> {
    let r = (-2.0 * tail.ln()).sqrt();
    r - NDTRI_TAIL.at(r.min(TAIL_END) - TAIL_START)
}

/// The value of `ndtri(1/2 + q)`, for `|q| <= CENTRE`.
pub(crate) fn ndtri_near_half<R: Real>(q: Num<R>) -> Num<R> {
    q * (q * q).mul_add(NDTRI_CENTRE.at(q.mul_add(-q, CENTRE * CENTRE)), SQRT_TAU)
}
