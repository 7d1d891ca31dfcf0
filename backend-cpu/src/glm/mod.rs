//! The GLM and row patterns: a block of rows goes from `x beta` to its share of `x' slope` while it is in the cache.

mod design;
mod prepared;

use ogive_core::{Array, Host, Layout, RowJob, Typed, View};

use design::Design;
pub use prepared::PreparedGlm;

use crate::access::{Sink, load, store};
use crate::lanes::Scalar;
use crate::machine::{Evaluator, Role, block_len};
use crate::sum::Sum;
use crate::{Cpu, map};

/// The bytes of `x` in a block, which the second-level cache must hold beside the next block.
const BLOCK_BYTES: usize = 160 << 10;
/// The most rows and the most blocks in a task: enough to outweigh waking a thread.
const TASK_ROWS: usize = 4096;
const TASK_BLOCKS: usize = 24;

pub(crate) fn run<F: Scalar>(
    cpu: &Cpu,
    job: &RowJob<'_, Host>,
    outputs: &mut [Array],
    d_beta: Option<&mut Array>,
) {
    let height = job.inputs[0].shape()[0];
    let inputs: Vec<_> = job.inputs.iter().flat_map(columns).collect();
    let roles: Vec<_> = inputs.iter().map(map::role).collect();
    let mut beta = Vec::new();
    let design = job.design.as_ref().map_or(Design::none(height), |[x, matrix]| {
        beta.resize(matrix.layout().len(), F::zeroed());
        load(&matrix.with(Layout::transposed), 0, &mut beta);
        Design::new(x, &beta, matrix.shape()[1])
    });
    let whole = inputs.iter().map(|input| !input.dtype().is_float());
    let mut worker =
        Worker::<F>::new(cpu, job.program, design.predictors(), &roles, whole, map::table_len(height));
    worker.evaluator.set_uniform(&map::uniform_values(&inputs, &roles));
    let varying = inputs.iter().zip(&roles).filter(|&(_, &role)| role == Role::Varying);
    let inputs: Vec<_> = varying.map(|(input, _)| input.clone()).collect();

    let (mut stored, mut summed) = (Vec::new(), Vec::new());
    for output in outputs {
        let width = output.len() / output.shape()[0];
        if output.shape()[0] == 1 {
            summed.push((output, stored.len()));
            stored.resize(stored.len() + width, None);
        } else {
            assert!(output.shape()[0] == height && design.rows() == height, "an output has a wrong length");
            let sink = Sink::new(output);
            stored.extend(
                (0..width).map(|at| Some((sink.clone(), Layout::new(&[height], &[width as isize], at)))),
            );
        }
    }
    let predictors = design.predictors();
    let rows = Rows { design, inputs: &inputs, stored: &stored, slope: d_beta.is_some() };
    let mut sums = Vec::new();
    let (totals, gradient) = rows.run(cpu, &mut worker, &mut sums).split_at(stored.len());
    for (output, first) in summed {
        output
            .values_mut()
            .iter_mut()
            .zip(&totals[first..])
            .for_each(|(to, sum)| *to = F::from_f64(sum.total()));
    }
    for (index, to) in d_beta.into_iter().flat_map(Array::values_mut).enumerate() {
        *to = F::from_f64(gradient[index % predictors * rows.design.columns() + index / predictors].total());
    }
}

fn columns<'a>(matrix: &View<'a>) -> impl Iterator<Item = View<'a>> {
    (0..matrix.shape()[1]).map(|at| matrix.with(|layout| layout.narrowed(1, at..at + 1).with_axes(&[0])))
}

/// What one thread works with.
#[derive(Clone)]
struct Worker<F> {
    evaluator: Evaluator<F>,
    /// A block's share of the gradient, and room to rearrange the block.
    scratch: [Vec<F>; 2],
}

impl<F: Scalar> Worker<F> {
    /// `roles` and `whole` describe the program's inputs after the products.
    fn new(
        cpu: &Cpu,
        program: &ogive_core::Program,
        products: usize,
        roles: &[Role],
        whole: impl Iterator<Item = bool>,
        table_len: usize,
    ) -> Self {
        let roles = [&vec![Role::Varying; products], roles].concat();
        let whole = std::iter::repeat_n(false, products).chain(whole);
        Self { evaluator: map::evaluator(cpu, program, roles, whole, table_len), scratch: Default::default() }
    }
}

/// One pass over all rows.
struct Rows<'a, F> {
    design: Design<'a, F>,
    /// The program's varying inputs after the products.
    inputs: &'a [View<'a>],
    /// For each output but the slopes, where it is stored if it is not summed.
    stored: &'a [Option<(Sink<'a, F>, Layout)>],
    slope: bool,
}

impl<F: Scalar> Rows<'_, F> {
    fn block_len(&self) -> usize {
        (BLOCK_BYTES / size_of::<F>() / self.design.columns().max(1) / 32 * 32).clamp(32, block_len::<F>())
    }

    /// Returns a sum for each output, then the gradient in each column of beta.
    fn run<'s>(&self, cpu: &Cpu, worker: &mut Worker<F>, sums: &'s mut Vec<Sum>) -> &'s [Sum] {
        let (task_len, width) = (
            (TASK_ROWS / self.block_len()).min(TASK_BLOCKS) * self.block_len(),
            self.stored.len() + self.design.columns() * self.design.predictors(),
        );
        sums.clear();
        sums.resize(self.design.rows().div_ceil(task_len).max(1) * width, Sum::default());
        cpu.threads.for_each_with(
            sums.chunks_exact_mut(width).enumerate(),
            worker,
            |worker, (task, sums)| {
                let end = self.design.rows().min((task + 1) * task_len);
                for start in (task * task_len..end).step_by(self.block_len()) {
                    self.block(cpu, worker, start..end.min(start + self.block_len()), sums);
                }
            },
        );
        let (totals, others) = sums.split_at_mut(width);
        for task in others.chunks_exact(width) {
            totals.iter_mut().zip(task).for_each(|(total, &sum)| total.merge(sum));
        }
        totals
    }

    fn block(&self, cpu: &Cpu, worker: &mut Worker<F>, rows: std::ops::Range<usize>, sums: &mut [Sum]) {
        let (Worker { evaluator, scratch: [share, copy] }, len) = (worker, rows.len());
        let (block, products) = (self.design.block(rows.clone(), copy), self.design.predictors());
        for index in 0..products {
            block.times(
                cpu.instruction_set,
                self.design.beta(index),
                &mut evaluator.machine.input(index)[..len],
            );
        }
        for (index, input) in self.inputs.iter().enumerate() {
            load::<F>(input, rows.start, &mut evaluator.machine.input(products + index)[..len]);
        }
        evaluator.run(len);
        let (totals, gradient) = sums.split_at_mut(self.stored.len());
        for (index, (stored, total)) in self.stored.iter().zip(totals).enumerate() {
            let values = &evaluator.machine.output::<F>(index)[..len];
            match stored {
                // SAFETY: no other task has these rows.
                Some((sink, layout)) => unsafe { store(values, sink, layout, rows.start) },
                None => total.add_all(values),
            }
        }
        share.resize(self.design.columns(), F::zeroed());
        for index in (0..products).filter(|_| self.slope) {
            let slopes = &evaluator.machine.output(self.stored.len() + index)[..len];
            block.transposed_times(cpu.instruction_set, slopes, share);
            gradient[index * share.len()..].iter_mut().zip(&*share).for_each(|(sum, &term)| sum.add(term));
        }
    }
}
