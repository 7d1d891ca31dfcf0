//! Refuses the calls that the kernels' unchecked reads and writes could not survive.
//!
//! A `Statistic` never makes one, but the methods of `Backend` are safe for anyone to call.

use ogive_core::stats::kernel::{Picks, ScatterJob, SelectJob};
use ogive_core::{Array, Dims, Error, ErrorKind, Host, Result, Typed, View, with_element};

pub(super) fn reduce(x: &View<'_>, axes: &[usize], output: &Array) -> Result<()> {
    readable(x)?;
    shaped(output, &pooled(x.shape(), axes)?)
}

pub(super) fn cumsum(x: &View<'_>, axis: usize, output: &Array) -> Result<()> {
    readable(x)?;
    pooled(x.shape(), &[axis])?;
    shaped(output, x.shape())
}

/// Gives the number of elements that are kept of each row, unless there is no output.
pub(super) fn sort(x: &View<'_>, axis: usize, outputs: [Option<&Array>; 2]) -> Result<Option<usize>> {
    readable(x)?;
    let mut shape = pooled(x.shape(), &[axis])?;
    let Some(first) = outputs.iter().flatten().next() else { return Ok(None) };
    shape[axis] = first.shape().get(axis).map_or(1, |&count| count.clamp(1, x.shape()[axis]));
    outputs.into_iter().flatten().try_for_each(|output| shaped(output, &shape))?;
    Ok(Some(shape[axis]))
}

pub(super) fn select(job: &SelectJob<'_, Host>, picks: &Picks<Host>) -> Result<()> {
    readable(&job.x)?;
    let (rows, count) = (pooled(job.x.shape(), job.axes)?, job.q.len());
    let shape = stacked(if job.rule.interpolates() { 2 * count } else { count }, &rows);
    picks.positions.iter().chain([&picks.values]).try_for_each(|output| shaped(output, &shape))?;
    picks.weights.iter().try_for_each(|weights| shaped(weights, &stacked(count, &rows)))
}

pub(super) fn scatter(job: &ScatterJob<'_, Host>, output: &Array) -> Result<()> {
    let count = job.values.shape().first().copied().unwrap_or(1);
    let shape = stacked(count, &pooled(output.shape(), job.axes)?);
    for input in [&job.values, &job.positions] {
        readable(input)?;
        shaped(input, &shape)?;
    }
    Ok(())
}

fn require(holds: bool, message: std::fmt::Arguments<'_>) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::new(ErrorKind::Shape, message)) }
}

/// The view of an array that nothing has written yet reaches outside its memory.
fn readable(x: &View<'_>) -> Result<()> {
    View::<Host>::new(x.data(), x.dtype(), x.layout().clone())?;
    let countable = (1..=isize::MAX as usize).contains(&x.layout().len());
    require(countable, format_args!("a kernel cannot take an array of shape {:?}", x.shape()))?;
    let aligned = x.data().as_ptr().addr().is_multiple_of(with_element!(x.dtype(), T => align_of::<T>()));
    require(aligned, format_args!("an array is not aligned for {}", x.dtype()))
}

/// `shape` with `axes` at length 1.
fn pooled(shape: &[usize], axes: &[usize]) -> Result<Dims> {
    let rising = axes.iter().chain([&shape.len()]).is_sorted_by(|a, b| a < b);
    require(rising, format_args!("{axes:?} are not rising axes of the shape {shape:?}"))?;
    let mut rows = Dims::from(shape);
    axes.iter().for_each(|&axis| rows[axis] = 1);
    Ok(rows)
}

fn stacked(count: usize, rows: &[usize]) -> Dims {
    [count].iter().chain(rows).copied().collect()
}

fn shaped(array: &impl Typed, shape: &[usize]) -> Result<()> {
    let own = array.shape();
    require(own == shape, format_args!("an array has shape {own:?}, but the kernel needs {shape:?}"))
}
