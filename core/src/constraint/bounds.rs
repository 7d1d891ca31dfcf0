//! Numbers with one bound or two.

use super::Transform;
use super::tape::{INPUT, Node, Tape};
use crate::real::select;
use crate::special::{expit, ln_sech};
use crate::{DType, Memory, Result, error::fail};

/// A bound as the kernels see it.
fn rounded(bound: f64, dtype: DType) -> f64 {
    if dtype == DType::F64 { bound } else { f64::from(bound as f32) }
}

/// `bound + sign exp(x)`
pub(super) fn one_sided<M: Memory>(
    tape: &mut Tape<'_, M>,
    transform: Transform,
    bound: f64,
    sign: f64,
) -> Result<Node> {
    if !rounded(bound, tape.dtype).is_finite() {
        fail!(Argument, "the bound is {bound:?}, but must be finite in {}", tape.dtype);
    }
    let inputs = [INPUT, tape.constants([bound])?, tape.constants([sign])?];
    match transform {
        Transform::Constrain => tape.map(&inputs, |x| x[2].mul_add(x[0].exp(), x[1])),
        Transform::LogJacobian => Ok(INPUT),
        Transform::Unconstrain => tape.map(&inputs, |x| {
            let gap = x[2] * (x[0] - x[1]);
            gap.ln() * select(gap.gt(0.0) & gap.is_finite(), 1.0, f64::NAN)
        }),
    }
}

pub(super) fn between<M: Memory>(
    tape: &mut Tape<'_, M>,
    transform: Transform,
    [lower, upper]: [f64; 2],
) -> Result<Node> {
    let width = rounded(rounded(upper, tape.dtype) - rounded(lower, tape.dtype), tape.dtype);
    if !(width > 0.0 && width.is_finite()) {
        fail!(
            Argument,
            "the bounds are {lower:?} and {upper:?}, but their gap must be positive and finite in {}",
            tape.dtype
        );
    }
    let inputs = [INPUT, tape.constants([lower])?, tape.constants([upper])?];
    match transform {
        // From the nearer bound, so that the distance to it keeps its digits.
        Transform::Constrain => tape.map(&inputs, |x| {
            let [x, lower, upper] = [x[0], x[1], x[2]];
            let distance = (upper - lower) * expit(-x.abs());
            select(x.lt(0.0), lower + distance, upper - distance)
        }),
        // The slope of expit is sech(x / 2)^2 / 4.
        Transform::LogJacobian => {
            tape.map(&inputs, |x| ln_sech(0.5 * x[0]).mul_add(2.0, (0.25 * (x[2] - x[1])).ln()))
        }
        Transform::Unconstrain => tape.map(&inputs, |x| {
            let [y, lower, upper] = [x[0], x[1], x[2]];
            let (below, above) = (y - lower, upper - y);
            // From the nearer bound, the odds are at least 1 and their excess over 1 does not cancel.
            let (nearer, from_middle) = (below.min(above), y - (0.5 * lower + 0.5 * upper));
            let excess = 2.0 * from_middle.abs() / nearer;
            let size = select(excess.is_finite(), excess.ln_1p(), below.max(above).ln() - nearer.ln());
            let logit = size.copysign(from_middle).with_partials([y], || [1.0 / below + 1.0 / above]);
            logit * select(nearer.gt(0.0), 1.0, f64::NAN)
        }),
    }
}
