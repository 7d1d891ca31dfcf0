//! The statistics kernels against a plain reference, at the sizes where they change method.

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
    ogive_wgpu::open(None).unwrap()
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
        statistic.axes(&axes).keepdims(keepdims)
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

fn supported() -> impl Iterator<Item = DType> {
    DType::ALL.iter().copied().filter(|&dtype| gpu().supports(dtype))
}

fn running_sums(terms: impl Iterator<Item = f64>) -> Vec<f64> {
    let step = |(high, low): &mut (f64, f64), term: f64| {
        let sum = *high + term;
        *low += if high.abs() >= term.abs() { (*high - sum) + term } else { (term - sum) + *high };
        *high = sum;
        Some(if sum.is_finite() { sum + *low } else { sum })
    };
    terms.scan((0.0, 0.0), step).collect()
}

fn sum(terms: impl Iterator<Item = f64>) -> f64 {
    *running_sums(terms).last().unwrap()
}

#[test]
fn sorts_are_stable_around_every_tile_size() {
    for (dtype, tile) in [(DType::F32, 3328), (DType::F64, 2304)].into_iter().filter(|t| gpu().supports(t.0))
    {
        for length in [1, 4, 32, 33, tile / 2, tile / 2 + 1, tile, tile + 1, 3 * tile] {
            let rows = (tile / length + 2).min(300);
            Case::new(dtype, &[rows, length], &[1], awkward).check_sorted(
                Statistic::new(Kind::Sort),
                false,
                length,
            );
            let columns = Case::new(dtype, &[length, 4], &[0], awkward).strided();
            columns.check_sorted(Statistic::new(Kind::Sort).index_type(DType::I32), true, length);
        }
    }
}

#[test]
fn every_type_is_ordered() {
    for dtype in supported() {
        for length in [20, 100, 9000] {
            let case = Case::new(dtype, &[2, length], &[1], awkward);
            case.check_sorted(Statistic::new(Kind::Sort), true, length);
            case.check_sorted(Statistic::new(Kind::TopK).k(17), false, 17);
            case.check_quantiles(&[0.0, 0.3, 0.5, 1.0], true);
        }
    }
}

#[test]
fn values_or_indices_alone_use_their_own_scratch() {
    let case = Case::new(DType::F32, &[2, 7000, 2], &[1], awkward);
    let order = |row: &[f64]| argsort(row, false).into_iter();
    case.check("sort", &case.by_row(Statistic::new(Kind::Sort)), 0.0, |row| {
        order(row).map(|j| row[j]).collect()
    });
    case.check("argsort", &case.by_row(Statistic::new(Kind::ArgSort)), 0.0, |row| {
        order(row).map(|j| j as f64).collect()
    });
}

#[test]
fn interleaved_rows_are_packed_and_unpacked() {
    for shape in [[1, 3400, 10], [2, 3400, 34]] {
        let case = Case::new(DType::F32, &shape, &[1], awkward).strided();
        case.check_sorted(Statistic::new(Kind::Sort), false, 3400);
        case.check_sorted(Statistic::new(Kind::TopK).k(40), true, 40);
        case.check_quantiles(&[0.1, 0.9], true);
    }
}

#[test]
fn top_k_takes_the_first_of_tied_elements() {
    let case = Case::new(DType::F32, &[2, 20_000], &[1], awkward);
    for k in [1, 700, 3329, 19_999] {
        case.check_sorted(Statistic::new(Kind::TopK).k(k), true, k);
    }
}

#[test]
fn quantiles_are_picked_by_every_route() {
    let many = |count: u32| (0..count).map(|i| f64::from(i) / f64::from(count - 1)).collect::<Vec<_>>();
    for (length, q) in [(5, 3), (1023, 3), (1024, 16), (8192, 17), (8193, 33), (70_000, 3), (6000, 65)] {
        Case::new(DType::F32, &[2, length], &[1], smooth).check_quantiles(&many(q), false);
        let case = Case::new(DType::F32, &[length, 3], &[0], awkward).strided();
        case.check_quantiles(&many(q), true);
        case.check_quantiles(&many(q), false);
    }
    Case::new(DType::F32, &[90, 2, 100], &[0, 2], |_| 2.5).check_quantiles(&[0.7, 0.1, 0.7], false);
    Case::new(DType::F32, &[2000], &[0], |_| f64::NAN).check_quantiles(&[0.5], true);
}

const SHAPES: [(&[usize], &[usize]); 7] = [
    (&[1000, 4], &[1]),
    (&[5, 1000], &[1]),
    (&[4098], &[0]),
    (&[2, 40_000], &[1]),
    (&[3000, 40], &[0]),
    (&[3, 5000, 3], &[1]),
    (&[70, 3, 100], &[0, 2]),
];

#[test]
fn extremes_prefer_the_first_nan() {
    for ((shape, axes), draw) in
        SHAPES.into_iter().flat_map(|case| [smooth, awkward].map(|draw| (case, draw)))
    {
        let case = Case::new(DType::F32, shape, axes, draw).strided();
        for (value, position, largest) in [(Kind::Min, Kind::ArgMin, false), (Kind::Max, Kind::ArgMax, true)]
        {
            let best =
                |row: &[f64]| row.iter().position(|x| x.is_nan()).unwrap_or_else(|| argsort(row, largest)[0]);
            case.check("value", &case.by_row(Statistic::new(value)), 0.0, |row| vec![row[best(row)]]);
            case.check("position", &case.by_row(Statistic::new(position)), 0.0, |row| vec![best(row) as f64]);
        }
    }
}

#[test]
fn sums_are_rounded_once() {
    for (dtype, (shape, axes)) in
        [DType::F32, DType::F64, DType::I32].into_iter().flat_map(|t| SHAPES.map(|s| (t, s)))
    {
        if gpu().supports(dtype) {
            let case = Case::new(dtype, shape, axes, smooth).strided();
            case.check("sum", &case.by_row(Statistic::new(Kind::Sum)), 1.0, |row| {
                vec![sum(row.iter().copied())]
            });
            if axes.len() == 1 {
                let found = case.by_row(Statistic::new(Kind::CumSum));
                case.check("cumsum", &found, 1.0, |row| running_sums(row.iter().copied()));
            }
        }
    }
}

#[test]
fn variance_ignores_a_huge_mean() {
    let far: fn(&mut StdRng) -> f64 = |random| 1e9 + smooth(random);
    let almost_constant = |random: &mut StdRng| 1e6 + f64::from(random.random_ratio(1, 2000)) / 16.0;
    for ((shape, axes), draw) in
        SHAPES.into_iter().flat_map(|case| [far, almost_constant].map(|draw| (case, draw)))
    {
        let case = Case::new(DType::F32, shape, axes, draw);
        case.check("var", &case.by_row(Statistic::new(Kind::Var).ddof(1)), 4.0, |row| {
            let mean = sum(row.iter().copied()) / row.len() as f64;
            vec![sum(row.iter().map(|x| (x - mean).powi(2))) / (row.len() - 1) as f64]
        });
    }
}

#[test]
fn logsumexp_keeps_small_terms_and_infinities() {
    let expected = |row: &[f64]| {
        let order = argsort(row, true);
        let (largest, rest) = (row[order[0]], order[1..].iter().map(|&j| (row[j] - row[order[0]]).exp()));
        vec![if largest.is_finite() { f64::from((largest + sum(rest).ln_1p()) as f32) } else { largest }]
    };
    let near: fn(&mut StdRng) -> f64 = |random| 5.0 + smooth(random) / 500.0;
    let wild = |random: &mut StdRng| awkward(random) + 3000.0;
    let draws =
        [near, wild, |random| if random.random_ratio(1, 3000) { 0.0 } else { -40.0 }, |_| -f64::INFINITY];
    for ((shape, axes), draw) in SHAPES.into_iter().flat_map(|case| draws.map(|draw| (case, draw))) {
        let case = Case::new(DType::F32, shape, axes, draw);
        case.check("logsumexp", &case.by_row(Statistic::new(Kind::LogSumExp)), 4.0, expected);
    }
}
