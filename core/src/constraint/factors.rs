//! Cholesky factors with `size` rows. On the tape, a matrix is one row.

use super::Transform;
use super::tape::{INPUT, Node, Tape};
use crate::density::rows::slack;
use crate::map_step::X;
use crate::real::select;
use crate::special::ln_sech;
use crate::{DType, Memory, Result};

/// The places of the entries, row by row, that lie at least `depth` below the diagonal.
fn triangle(size: usize, depth: usize) -> Vec<usize> {
    (0..size * size).filter(|place| place % size + depth <= place / size).collect()
}

/// For each of these places, its column less its row.
fn bands<M: Memory>(
    tape: &mut Tape<'_, M>,
    size: usize,
    places: impl Iterator<Item = usize>,
) -> Result<Node> {
    tape.constants(places.map(|place| (place % size) as f64 - (place / size) as f64))
}

/// 0 if an entry suits a Cholesky factor in its band, and else NaN.
fn factor_fault(x: &[X]) -> X {
    let (entry, band) = (x[0], x[1]);
    select(band.lt(0.0) | band.eq(0.0) & entry.gt(0.0) | band.gt(0.0) & entry.eq(0.0), 0.0, f64::NAN)
}

pub(super) fn covariance<M: Memory>(
    tape: &mut Tape<'_, M>,
    transform: Transform,
    size: usize,
) -> Result<Node> {
    let places = triangle(size, 0);
    let own_bands = bands(tape, size, places.iter().copied())?;
    match transform {
        Transform::Constrain => {
            let entries = tape.map(&[INPUT, own_bands], |x| select(x[1].eq(0.0), x[0].exp(), x[0]))?;
            tape.moved(entries, size * size, |index| places[index])
        }
        Transform::LogJacobian => tape.sum(&[INPUT, own_bands], |x| select(x[1].eq(0.0), x[0], 0.0)),
        Transform::Unconstrain => {
            let entries = tape.picked(INPUT, places.into_iter())?;
            let x = tape.map(&[entries, own_bands], |x| select(x[1].eq(0.0), x[0].ln(), x[0]))?;
            let inputs = [INPUT, bands(tape, size, 0..size * size)?];
            tape.checked(x, &inputs, factor_fault)
        }
    }
}

/// Each entry is `tanh(x)` times the length that is left of its row, which then shrinks by the factor `sech(x)`.
pub(super) fn correlation<M: Memory>(
    tape: &mut Tape<'_, M>,
    transform: Transform,
    size: usize,
    stored: DType,
) -> Result<Node> {
    let (places, len) = (triangle(size, 1), size * size);
    match transform {
        Transform::Constrain => {
            let ln_factors = tape.map(&[INPUT], |x| ln_sech(x[0]))?;
            let ln_factors = tape.moved(ln_factors, len, |index| places[index] + 1)?;
            let ln_lengths = tape.running_sum(ln_factors, size, false)?;
            let inputs =
                [tape.moved(INPUT, len, |index| places[index])?, ln_lengths, bands(tape, size, 0..len)?];
            tape.map(&inputs, |x| {
                select(x[2].gt(0.0), 0.0, select(x[2].eq(0.0), 1.0, x[0].tanh()) * x[1].exp())
            })
        }
        // The slope of tanh is sech^2, and each later free entry of the row has the factor sech too.
        Transform::LogJacobian => {
            let inputs = [INPUT, bands(tape, size, places.into_iter())?];
            tape.sum(&inputs, |x| (1.0 - x[1]) * ln_sech(x[0]))
        }
        Transform::Unconstrain => {
            let squares = tape.map(&[INPUT], |x| x[0] * x[0])?;
            let rests = tape.running_sum(squares, size, true)?;
            let entries = tape.picked(INPUT, places.iter().copied())?;
            let after = tape.picked(rests, places.iter().map(|place| place + 1))?;
            let x = tape.map(&[entries, after], |x| free_correlation(x[0], x[1]))?;
            let is_first = tape.constants((0..len).map(|place| f64::from(place % size == 0)))?;
            let inputs =
                [INPUT, bands(tape, size, 0..len)?, rests, is_first, tape.constants([slack(stored)])?];
            tape.checked(x, &inputs, |x| {
                select(x[3].eq(0.0) | (x[2] - 1.0).abs().le(x[4]), factor_fault(x), f64::NAN)
            })
        }
    }
}

/// `asinh(entry / sqrt(rest))`, where `rest` is the sum of the squares after the entry. Unlike the `atanh` of the
/// partial correlation, it keeps its digits near 1.
fn free_correlation(entry: X, rest: X) -> X {
    let (root, length) = (rest.sqrt(), entry.mul_add(entry, rest).sqrt());
    let size = ((entry.abs() + entry * entry / (length + root)) / root).ln_1p();
    size.copysign(entry).with_partials([entry, rest], || [1.0 / length, -0.5 * (entry / length) / rest])
}
