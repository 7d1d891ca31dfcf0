//! Ordered vectors and simplexes, of `size` elements.

use super::Transform;
use super::tape::{INPUT, Node, Tape};
use crate::density::rows::slack;
use crate::real::select;
use crate::special::saddle::ln_ratio;
use crate::special::{expit, log1p_exp};
use crate::{DType, Memory, Result};

pub(super) fn ordered<M: Memory>(
    tape: &mut Tape<'_, M>,
    transform: Transform,
    size: usize,
    is_positive: bool,
) -> Result<Node> {
    let is_log = tape.constants((0..size).map(|index| f64::from(index > 0 || is_positive)))?;
    match transform {
        Transform::Constrain => {
            let gaps = tape.map(&[INPUT, is_log], |x| select(x[1].eq(0.0), x[0], x[0].exp()))?;
            tape.running_sum(gaps, size, false)
        }
        Transform::LogJacobian => tape.sum(&[INPUT, is_log], |x| select(x[1].eq(0.0), 0.0, x[0])),
        Transform::Unconstrain => {
            let before = tape.moved(INPUT, size, |index| index + 1)?;
            let x = tape.map(&[INPUT, before, is_log], |x| select(x[2].eq(0.0), x[0], (x[0] - x[1]).ln()))?;
            tape.checked(x, &[INPUT], |y| select(y[0].is_finite(), 0.0, f64::NAN))
        }
    }
}

/// Each element breaks off the share `expit(x - ln(later))` of what is left, where so many `later` ones follow it.
pub(super) fn simplex<M: Memory>(
    tape: &mut Tape<'_, M>,
    transform: Transform,
    size: usize,
    stored: DType,
) -> Result<Node> {
    let later = tape.constants((1..size).rev().map(|count| count as f64))?;
    match transform {
        Transform::Constrain => {
            let logits = tape.map(&[INPUT, later], |x| x[0] - x[1].ln())?;
            let ln_rests = tape.map(&[logits], |x| -log1p_exp(x[0]))?;
            let ln_rests = tape.moved(ln_rests, size, |index| index + 1)?;
            let (ln_sticks, logits) =
                (tape.running_sum(ln_rests, size, false)?, tape.moved(logits, size, |index| index)?);
            let is_last = tape.constants((1..=size).map(|count| f64::from(count == size)))?;
            tape.map(&[logits, ln_sticks, is_last], |x| select(x[2].eq(0.0), expit(x[0]), 1.0) * x[1].exp())
        }
        // It is the sum of the logs of all the elements.
        Transform::LogJacobian => tape.sum(&[INPUT, later], |x| {
            let logit = x[0] - x[1].ln();
            -x[1].mul_add(log1p_exp(logit), log1p_exp(-logit))
        }),
        Transform::Unconstrain => {
            let sticks = tape.running_sum(INPUT, size, true)?;
            let (pieces, rests) = (tape.picked(INPUT, 0..size - 1)?, tape.picked(sticks, 1..size)?);
            let x = tape.map(&[pieces, rests, later], |x| ln_ratio(x[0] * x[2], x[1]))?;
            let inputs = [INPUT, tape.picked(sticks, 0..1)?, tape.constants([slack(stored)])?];
            tape.checked(x, &inputs, |x| select(x[0].gt(0.0) & (x[1] - 1.0).abs().le(x[2]), 0.0, f64::NAN))
        }
    }
}
