//! The statistics kernels against a plain reference, at the sizes where they change method.

mod order;
mod reduce;

use std::cmp::Ordering;

use ogive_core::stats::kernel::split_rows;
use ogive_core::stats::{Kind, Method, Statistic};
use ogive_core::{Array, Backend, DType, Element, Layout, Typed, View, with_element};
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// An array on both sides, and the axes that make its rows.
struct Case {
    host: Array,
    device: Array<ogive_wgpu::Buffer>,
    layout: Layout,
    axes: Vec<usize>,
}

fn gpu() -> ogive_wgpu::Gpu {
    crate::open().unwrap()
}

fn download(array: &Array<ogive_wgpu::Buffer>) -> Array {
    gpu().download(&array.view()).unwrap()
}

fn rows_of(view: &View<'_>, axes: &[usize]) -> Vec<Vec<f64>> {
    let (values, [starts, row]) = (view.to_f64(), split_rows(&Layout::contiguous(view.shape()), axes));
    let row_at = |start: usize| (0..row.len()).map(|j| values[start + row.position(j)]).collect();
    (0..starts.len()).map(|i| row_at(starts.position(i))).collect()
}

fn compare(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
}

fn argsort(row: &[f64], descending: bool) -> Vec<usize> {
    let mut order: Vec<_> = (0..row.len()).collect();
    order.sort_by(|&a, &b| if descending { compare(row[b], row[a]) } else { compare(row[a], row[b]) });
    order
}

fn smooth(random: &mut StdRng) -> f64 {
    random.random_range(-2000.0..2000.0)
}

/// Ties of every kind among distinct values.
fn awkward(random: &mut StdRng) -> f64 {
    let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, -f64::INFINITY, 1e-42, -1e-42, 1e-310, 3.0];
    special.get(random.random_range(0..30)).copied().unwrap_or_else(|| smooth(random))
}

impl Case {
    fn new(dtype: DType, shape: &[usize], axes: &[usize], draw: fn(&mut StdRng) -> f64) -> Self {
        let (layout, mut random) = (Layout::contiguous(shape), StdRng::seed_from_u64(7));
        let host = with_element!(dtype, T => {
            let values = (0..layout.len()).map(|_| <T as Element>::from_f64(draw(&mut random))).collect();
            Array::from_vec::<T>(values, shape).unwrap()
        });
        Self { device: gpu().upload(&host.view()).unwrap(), host, layout, axes: axes.to_vec() }
    }

    /// The same memory backwards, without the first element of the last axis.
    fn strided(self) -> Self {
        let (shape, last) = (self.layout.shape(), self.layout.shape().len() - 1);
        let strides: Vec<_> = self.layout.strides().iter().map(|stride| -stride).collect();
        let layout = Layout::new(shape, &strides, self.layout.len() - 1).narrowed(last, 1..shape[last]);
        Self { layout, ..self }
    }

    fn rows(&self) -> Vec<Vec<f64>> {
        rows_of(&self.host.view().with(|_| self.layout.clone()), &self.axes)
    }

    fn over_axes(&self, statistic: Statistic) -> Statistic {
        let axes: Vec<_> = self.axes.iter().map(|&axis| axis as isize).collect();
        let keepdims = !statistic.kind().keeps_axis();
        let statistic = statistic.axes(&axes).keepdims(keepdims);
        if gpu().supports(DType::I64) { statistic } else { statistic.index_type(DType::I32) }
    }

    fn run(&self, statistic: Statistic) -> (Array, Option<Array>) {
        let x = self.device.view().with(|_| self.layout.clone());
        let outputs = self.over_axes(statistic).run(&gpu(), &x).unwrap();
        (download(&outputs.value), outputs.indices.as_ref().map(download))
    }

    fn by_row(&self, statistic: Statistic) -> Vec<Vec<f64>> {
        rows_of(&self.run(statistic).0.view(), &self.axes)
    }

    /// Holds each row of `found` to `expected`, within `epsilons` of the expected value's size.
    fn check(&self, what: &str, found: &[Vec<f64>], epsilons: f64, expected: impl Fn(&[f64]) -> Vec<f64>) {
        let epsilon = if self.host.dtype() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
        let (rows, context) = (self.rows(), (what, self.host.dtype(), &self.layout, &self.axes));
        assert_eq!(found.len(), rows.len(), "{context:?}");
        for (i, (found, expected)) in found.iter().zip(rows.iter().map(|row| expected(row))).enumerate() {
            assert_eq!(found.len(), expected.len(), "{context:?}");
            for (j, (&a, b)) in found.iter().zip(expected).enumerate() {
                let close = b.is_finite() && (a - b).abs() <= epsilons * epsilon * b.abs();
                assert!(compare(a, b).is_eq() || close, "{context:?}: [{i}][{j}] is {a}, not {b}");
            }
        }
    }

    fn check_sorted(&self, statistic: Statistic, descending: bool, k: usize) {
        let (values, indices) = self.run(statistic.descending(descending).with_indices(true));
        let first = |row: &[f64]| argsort(row, descending).into_iter().take(k);
        let indices = rows_of(&indices.unwrap().view(), &self.axes);
        self.check("indices", &indices, 0.0, |row| first(row).map(|j| j as f64).collect());
        self.check("values", &rows_of(&values.view(), &self.axes), 0.0, |row| {
            first(row).map(|j| row[j]).collect()
        });
    }

    /// The method `lower`, and the positions that its gradient goes to.
    fn check_quantiles(&self, q: &[f64], skip_nan: bool) {
        let picks = |row: &[f64]| -> Vec<usize> {
            let (order, count) = (argsort(row, false), row.iter().filter(|x| !x.is_nan()).count());
            let spoilt = count == 0 || (count < row.len() && !skip_nan);
            q.iter().map(|q| order[if spoilt { count } else { (q * (count - 1) as f64) as usize }]).collect()
        };
        let statistic = Statistic::new(Kind::Quantile).qs(q).method(Method::Lower).skip_nan(skip_nan);
        let values = rows_of(&self.run(statistic.clone()).0.view(), &[0]);
        self.check("quantiles", &values, 0.0, |row| picks(row).into_iter().map(|j| row[j]).collect());
        if self.host.dtype().is_float() {
            let one = with_element!(self.host.dtype(), T => gpu().upload(&View::scalar(&<T as Element>::from_f64(1.0))));
            let x = self.device.view().with(|_| self.layout.clone());
            let gradient = self.over_axes(statistic).backward(&gpu(), &x, &one.unwrap().view()).unwrap();
            self.check("gradient", &rows_of(&download(&gradient).view(), &self.axes), 0.0, |row| {
                let mut gradient = vec![0.0; row.len()];
                picks(row).into_iter().for_each(|j| gradient[j] += 1.0);
                gradient
            });
        }
    }
}
