//! A backend that takes one element at a time, written from the public API alone.

#[path = "stats.rs"]
mod stats;

use ogive_core::stats::kernel::{Picks, Reduction, ScatterJob, SelectJob};
use ogive_core::{
    Array, Backend, DType, Element, GlmJob, Host, Layout, Program, Result, Typed, View, with_element,
};

/// The simplest backend that conforms.
pub struct Scalar;

impl Backend for Scalar {
    type Memory = Host;

    fn name(&self) -> &str {
        "scalar"
    }

    fn device(&self) -> String {
        "one element at a time".into()
    }

    fn supports(&self, _: DType) -> bool {
        true
    }

    fn allocate(&self, dtype: DType, shape: &[usize]) -> Result<Array> {
        let len = shape.iter().fold(1, |len: usize, &length| len.saturating_mul(length));
        let mut array = Array::new(Host::reserve(dtype, len)?, dtype, shape);
        with_element!(dtype, T => _ = array.values_mut::<T>());
        Ok(array)
    }

    fn upload(&self, array: &View<'_>) -> Result<Array> {
        array.to_array()
    }

    fn download(&self, array: &View<'_>) -> Result<Array> {
        array.to_array()
    }

    fn map(&self, program: &'static Program, inputs: &[View<'_>], outputs: &mut [Array]) -> Result<()> {
        let mut sums: Vec<_> = outputs.iter().map(|output| Sums::new(output, inputs[0].shape())).collect();
        for element in 0..inputs[0].layout().len() {
            let results = evaluate(program, inputs.iter().map(|input| input.get(element)));
            sums.iter_mut().zip(results).for_each(|(sums, result)| sums.add(element, result));
        }
        sums.iter().zip(outputs).for_each(|(sums, output)| store(output, sums.totals()));
        Ok(())
    }

    fn glm(&self, job: &GlmJob<'_, Host>, outputs: &mut [Array], d_beta: Option<&mut Array>) -> Result<()> {
        let (rows, columns, beta) = (job.x.shape()[0], job.x.shape()[1], job.beta.to_f64());
        let mut sums: Vec<_> = outputs.iter().map(|output| Sums::new(output, &[rows])).collect();
        let mut slopes = vec![Sum::ZERO; columns];
        for row in 0..rows {
            let x: Vec<_> = (0..columns).map(|column| job.x.get(row * columns + column)).collect();
            let product = total(x.iter().zip(&beta).map(|(x, beta)| x * beta));
            let others = job.inputs.iter().map(|input| input.get(row));
            let results = evaluate(job.program, [product].into_iter().chain(others));
            sums.iter_mut().zip(&results).for_each(|(sums, &result)| sums.add(row, result));
            if let Some(&slope) = results.get(sums.len()).filter(|&&slope| slope != 0.0) {
                slopes.iter_mut().zip(x).for_each(|(sum, x)| sum.add(slope * x));
            }
        }
        sums.iter().zip(outputs).for_each(|(sums, output)| store(output, sums.totals()));
        if let Some(d_beta) = d_beta {
            store(d_beta, slopes.iter().map(Sum::total));
        }
        Ok(())
    }

    fn matmul(&self, a: &View<'_>, b: &View<'_>, product: &mut Array) -> Result<()> {
        let rank = a.shape().len();
        let (rows, inner, columns) = (a.shape()[rank - 2], a.shape()[rank - 1], b.shape()[rank - 1]);
        let (a, b) = (a.to_f64(), b.to_f64());
        let entry = |index: usize| {
            let (row, column) = (index / columns, index % columns);
            total((0..inner).map(|k| a[row * inner + k] * b[(row / rows * inner + k) * columns + column]))
        };
        store(product, (0..product.len()).map(entry));
        Ok(())
    }

    fn solve_triangular(
        &self,
        lower: &View<'_>,
        transposed: bool,
        b: &View<'_>,
        solution: &mut Array,
    ) -> Result<()> {
        let size = b.shape()[b.shape().len() - 1];
        let matrix = if transposed { lower.with(Layout::transposed) } else { lower.clone() };
        let mut all = b.to_f64();
        for (system, z) in all.chunks_mut(size).enumerate() {
            let entry = |row, column| matrix.get((system * size + row) * size + column);
            for step in 0..size {
                let (row, known) =
                    if transposed { (size - 1 - step, size - step..size) } else { (step, 0..step) };
                z[row] =
                    (z[row] - total(known.map(|column| entry(row, column) * z[column]))) / entry(row, row);
            }
        }
        store(solution, all);
        Ok(())
    }

    fn reduce(&self, reduction: Reduction, x: &View<'_>, axes: &[usize], output: &mut Array) -> Result<()> {
        stats::reduce(reduction, x, axes, output)
    }

    fn cumsum(&self, x: &View<'_>, axis: usize, reverse: bool, output: &mut Array) -> Result<()> {
        stats::cumsum(x, axis, reverse, output);
        Ok(())
    }

    fn sort(
        &self,
        x: &View<'_>,
        axis: usize,
        descending: bool,
        values: Option<&mut Array>,
        indices: Option<&mut Array>,
    ) -> Result<()> {
        stats::sort(x, axis, descending, values, indices);
        Ok(())
    }

    fn select(&self, job: &SelectJob<'_, Host>, picks: &mut Picks<Host>) -> Result<()> {
        stats::select(job, picks);
        Ok(())
    }

    fn scatter(&self, job: &ScatterJob<'_, Host>, output: &mut Array) -> Result<()> {
        stats::scatter(job, output);
        Ok(())
    }
}

/// Runs a program on one element, in the program's own precision.
fn evaluate(program: &Program, inputs: impl Iterator<Item = f64>) -> Vec<f64> {
    if program.dtype() == DType::F64 {
        return program.evaluate(&inputs.collect::<Vec<_>>());
    }
    program.evaluate(&inputs.map(|x| x as f32).collect::<Vec<_>>()).into_iter().map(f64::from).collect()
}

fn store(array: &mut Array, values: impl IntoIterator<Item = f64>) {
    with_element!(array.dtype(), T => {
        array.values_mut::<T>().iter_mut().zip(values).for_each(|(to, x)| *to = <T as Element>::from_f64(x));
    });
}

/// A compensated sum, whose error does not grow with the number of terms.
#[derive(Clone, Copy)]
struct Sum {
    high: f64,
    low: f64,
}

impl Sum {
    /// Adding to -0 keeps the sign of a lone zero.
    const ZERO: Self = Self { high: -0.0, low: 0.0 };

    fn add(&mut self, term: f64) {
        let high = self.high + term;
        let taken = high - self.high;
        self.low += (self.high - (high - taken)) + (term - taken);
        self.high = high;
    }

    fn total(&self) -> f64 {
        if self.low.is_finite() && self.low != 0.0 { self.high + self.low } else { self.high }
    }
}

fn total(terms: impl Iterator<Item = f64>) -> f64 {
    let mut sum = Sum::ZERO;
    terms.for_each(|term| sum.add(term));
    sum.total()
}

/// The elements of an output, each the sum of the terms that broadcasting puts on it.
struct Sums {
    layout: Layout,
    sums: Vec<Sum>,
}

impl Sums {
    fn new(output: &Array, terms: &[usize]) -> Self {
        Self {
            layout: Layout::contiguous(output.shape()).broadcast_to(terms),
            sums: vec![Sum::ZERO; output.len()],
        }
    }

    fn add(&mut self, element: usize, term: f64) {
        self.sums[self.layout.position(element)].add(term);
    }

    fn totals(&self) -> impl Iterator<Item = f64> {
        self.sums.iter().map(Sum::total)
    }
}
