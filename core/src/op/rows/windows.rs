//! Looks up a few neighbours in each row of a table, and adds their gradients back. See [`Backend::gather`].
//!
//! [`Backend::gather`]: crate::Backend::gather

use super::call::{Call, lifted, with_rows_of};
use crate::op::{Arg, Function, Op, arrays};
use crate::real::{Num, Real, select};
use crate::{Array, Memory, Result, Typed, View};

/// The windows, `[..terms, width]`. `table` and `positions` broadcast to the `terms`.
pub(super) fn gather<M: Memory>(
    call: &Call<'_, M>,
    table: &View<'_, M>,
    positions: &View<'_, M>,
    terms: &[usize],
    width: usize,
) -> Result<Array<M>> {
    let mut windows = call.backend.allocate(call.dtype, &[terms, &[width]].concat())?;
    let rows = table.broadcast_to(&[terms, &[call.len]].concat());
    if !windows.is_empty() && call.backend.gather(&rows, &positions.broadcast_to(terms), &mut windows)? {
        return Ok(windows);
    }
    let table = table.with(|layout| layout.with_new_axis(layout.shape().len() - 1));
    let pairs = by_pairs(call, table, positions, width, &[terms, &[width, 1]].concat())?;
    Ok(pairs.reshaped(windows.shape()))
}

/// The gradient in a table of this `shape`, from that in its `windows`.
pub(super) fn scatter_add<M: Memory>(
    call: &Call<'_, M>,
    windows: &View<'_, M>,
    positions: &View<'_, M>,
    shape: &[usize],
) -> Result<Array<M>> {
    let terms = &windows.shape()[..windows.shape().len() - 1];
    let shape = [&vec![1; terms.len() + 1 - shape.len()], shape].concat();
    let mut table = call.backend.allocate(call.dtype, &shape)?;
    if !terms.contains(&0) && call.backend.scatter_add(windows, &positions.broadcast_to(terms), &mut table)? {
        return Ok(table);
    }
    let (width, summed) =
        (windows.shape()[terms.len()], [&with_rows_of(&shape, 1)[..], &[call.len]].concat());
    Ok(by_pairs(call, lifted(windows), positions, width, &summed)?.reshaped(&shape))
}

/// For a backend without those kernels: sums over `[.., width, len]`, which pairs each place in a window with each in a row.
fn by_pairs<M: Memory>(
    call: &Call<'_, M>,
    values: View<'_, M>,
    positions: &View<'_, M>,
    width: usize,
    shape: &[usize],
) -> Result<Array<M>> {
    struct Matching;
    impl Function<5> for Matching {
        const NAME: &'static str = "matching";
        const ARGS: [Arg; 5] =
            [Arg::real("x"), Arg::real("position"), Arg::real("end"), Arg::real("lag"), Arg::real("index")];
        fn value<R: Real>([x, position, end, lag, index]: [Num<R>; 5]) -> Num<R> {
            let position = select(position.ge(0.0) & position.lt(end), position.floor(), 0.0);
            select((position - lag).eq(index), x, 0.0)
        }
    }
    let lags = arrays::numbers(call.backend, call.dtype, (0..width).rev().map(|lag| lag as f64))?;
    let (end, indices) = (call.number((call.len + width - 1) as f64)?, call.indices()?);
    let inputs = [values, lifted(&lifted(positions)), end.view(), lifted(&lags.view()), indices.view()];
    call.apply(Op::function::<Matching, _>(), inputs, shape)
}
