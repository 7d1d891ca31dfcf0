//! Reductions, sorts and selections, one row at a time.

use std::cmp::Ordering;

use ogive_core::stats::kernel::{Picks, Reduction, ScatterJob, SelectJob, split_rows};
use ogive_core::{Array, Element, Error, ErrorKind, Host, Layout, Result, Typed, View, with_element};

use super::{Sum, store, total};

/// Where the elements of each row lie.
fn rows(layout: &Layout, axes: &[usize]) -> Vec<Vec<usize>> {
    let [starts, row] = split_rows(layout, axes);
    let positions =
        |i| (0..row.len()).map(|j| starts.position(i) + row.position(j) - layout.offset()).collect();
    (0..starts.len()).map(positions).collect()
}

fn read<T: Element>(x: &View<'_>, axes: &[usize]) -> Vec<Vec<T>> {
    let storage = x.storage::<T>();
    rows(x.layout(), axes).into_iter().map(|row| row.into_iter().map(|at| storage[at]).collect()).collect()
}

fn read_f64(x: &View<'_>, axes: &[usize]) -> Vec<Vec<f64>> {
    with_element!(x.dtype(), T => read::<T>(x, axes).into_iter().map(|row| row.into_iter().map(Element::to_f64).collect()).collect())
}

/// Fills each row of `output` along `axis` with the first of its values.
fn write<T: Element>(output: &mut Array, axis: usize, values: impl IntoIterator<Item = Vec<T>>) {
    let (rows, output) = (rows(&Layout::contiguous(output.shape()), &[axis]), output.values_mut::<T>());
    rows.into_iter()
        .zip(values)
        .for_each(|(row, values)| row.into_iter().zip(values).for_each(|(at, x)| output[at] = x));
}

fn write_f64(output: &mut Array, axis: usize, values: impl IntoIterator<Item = Vec<f64>>) {
    with_element!(output.dtype(), T => {
        write::<T>(output, axis, values.into_iter().map(|row| row.into_iter().map(<T as Element>::from_f64).collect()));
    });
}

/// Stores the elements at these columns of each row of `x`.
fn gather(x: &View<'_>, axes: &[usize], columns: &[Vec<usize>], output: &mut Array, axis: usize) {
    with_element!(x.dtype(), T => {
        let rows = read::<T>(x, axes).into_iter().zip(columns);
        write::<T>(output, axis, rows.map(|(row, columns)| columns.iter().map(|&column| row[column]).collect()));
    });
}

fn write_columns(output: &mut Array, axis: usize, columns: &[Vec<usize>]) {
    write_f64(output, axis, columns.iter().map(|row| row.iter().map(|&column| column as f64).collect()));
}

/// The columns of each row in stable order, with NaN as the largest.
fn argsort(x: &View<'_>, axes: &[usize], descending: bool) -> Vec<Vec<usize>> {
    fn compare<T: Element>(a: T, b: T) -> Ordering {
        a.partial_cmp(&b).unwrap_or_else(|| a.to_f64().is_nan().cmp(&b.to_f64().is_nan()))
    }
    with_element!(x.dtype(), T => read::<T>(x, axes).into_iter().map(|row| {
        let mut order: Vec<_> = (0..row.len()).collect();
        order.sort_by(|&a, &b| if descending { compare(row[b], row[a]) } else { compare(row[a], row[b]) });
        order
    }).collect())
}

/// Integers are added as f64 here, so their sums are exact only up to 2^53.
pub fn reduce(reduction: Reduction, x: &View<'_>, axes: &[usize], output: &mut Array) -> Result<()> {
    use Reduction::*;
    let rows = read_f64(x, axes);
    let mean = |row: &[f64]| total(row.iter().copied()) / row.len() as f64;
    let variance = |row: &[f64], ddof| {
        let centre = mean(row);
        let shifted: Vec<_> = row.iter().map(|x| x - centre).collect();
        let rest = mean(&shifted);
        total(shifted.iter().map(|x| (x - rest).powi(2))) / (row.len() - ddof) as f64
    };
    let logsumexp = |row: &[f64]| {
        let largest = row.iter().fold(f64::NEG_INFINITY, |a, &b| if b > a || b.is_nan() { b } else { a });
        if largest.is_finite() {
            largest + total(row.iter().map(|x| (x - largest).exp())).ln()
        } else {
            largest
        }
    };
    let each = rows.iter();
    match reduction {
        Reduction::Sum => store(output, each.map(|row| total(row.iter().copied()))),
        Mean => store(output, each.map(|row| mean(row))),
        Var { ddof } => store(output, each.map(|row| variance(row, ddof))),
        Std { ddof } => store(output, each.map(|row| variance(row, ddof).sqrt())),
        LogSumExp => store(output, each.map(|row| logsumexp(row))),
        Min | Max | ArgMin | ArgMax => {
            let orders = argsort(x, axes, matches!(reduction, Max | ArgMax));
            let first =
                each.zip(orders).map(|(row, order)| row.iter().position(|x| x.is_nan()).unwrap_or(order[0]));
            if matches!(reduction, ArgMin | ArgMax) {
                store(output, first.map(|column| column as f64));
                return Ok(());
            }
            with_element!(x.dtype(), T => {
                let picks = read::<T>(x, axes).into_iter().zip(first).map(|(row, column)| row[column]);
                output.values_mut::<T>().iter_mut().zip(picks).for_each(|(to, pick)| *to = pick);
            });
        }
        _ => return Err(Error::new(ErrorKind::Unsupported, format!("there is no kernel for {reduction:?}"))),
    }
    Ok(())
}

pub fn cumsum(x: &View<'_>, axis: usize, reverse: bool, output: &mut Array) {
    let running = |mut row: Vec<f64>| {
        let (mut sum, len) = (Sum::ZERO, row.len());
        for column in (0..len).map(|step| if reverse { len - 1 - step } else { step }) {
            sum.add(row[column]);
            row[column] = sum.total();
        }
        row
    };
    write_f64(output, axis, read_f64(x, &[axis]).into_iter().map(running));
}

pub fn sort(
    x: &View<'_>,
    axis: usize,
    descending: bool,
    values: Option<&mut Array>,
    indices: Option<&mut Array>,
) {
    let orders = argsort(x, &[axis], descending);
    if let Some(values) = values {
        gather(x, &[axis], &orders, values, axis);
    }
    if let Some(indices) = indices {
        write_columns(indices, axis, &orders);
    }
}

pub fn select(job: &SelectJob<'_, Host>, picks: &mut Picks<Host>) {
    let (mut columns, mut weights) = (Vec::new(), Vec::new());
    for (row, order) in read_f64(&job.x, job.axes).iter().zip(argsort(&job.x, job.axes, false)) {
        let count = row.iter().filter(|x| !x.is_nan()).count();
        let gives_nan = count == 0 || (count < row.len() && !job.skip_nan);
        let ranks: Vec<_> = job.q.iter().map(|&q| (!gives_nan).then(|| job.rule.rank(q, count))).collect();
        let near = ranks.iter().map(|rank| rank.map_or(count, |rank| rank.near));
        let far = ranks.iter().map(|rank| rank.map_or(count, |rank| rank.far));
        columns.push(near.chain(far).map(|rank| order[rank]).collect());
        weights.push(ranks.iter().map(|rank| rank.map_or(0.0, |rank| rank.weight)).collect());
    }
    gather(&job.x, job.axes, &columns, &mut picks.values, 0);
    if let Some(positions) = &mut picks.positions {
        write_columns(positions, 0, &columns);
    }
    if let Some(output) = &mut picks.weights {
        write_f64(output, 0, weights);
    }
}

pub fn scatter(job: &ScatterJob<'_, Host>, output: &mut Array) {
    let mut sums = vec![0.0; output.len()];
    let terms = read_f64(&job.values, &[0]).into_iter().zip(read_f64(&job.positions, &[0]));
    for (row, (values, positions)) in rows(&Layout::contiguous(output.shape()), job.axes).iter().zip(terms) {
        values.into_iter().zip(positions).for_each(|(value, position)| sums[row[position as usize]] += value);
    }
    store(output, sums);
}
