//! The GLM pattern: a block of rows goes from `x beta` to its share of `x' slope` while it is in the cache.

mod design;
mod prepared;

use ogive_core::{Array, GlmJob, Host, Layout, Typed, View};

use design::Design;
pub use prepared::PreparedGlm;

use crate::lanes::Scalar;
use crate::machine::{Evaluator, Role, block_len};
use crate::output::Sink;
use crate::strided::{load, store};
use crate::sum::Sum;
use crate::{Cpu, map};

/// The bytes of `x` in a block, which the second-level cache must hold beside the next block.
const BLOCK_BYTES: usize = 160 << 10;
/// The most rows and the most blocks in a task: enough to outweigh waking a thread.
const TASK_ROWS: usize = 4096;
const TASK_BLOCKS: usize = 24;

pub(crate) fn run<F: Scalar>(
    cpu: &Cpu,
    job: &GlmJob<'_, Host>,
    outputs: &mut [Array],
    d_beta: Option<&mut Array>,
) {
    let roles: Vec<_> = job.inputs.iter().map(map::role).collect();
    let whole = job.inputs.iter().map(|input| !input.dtype().is_float());
    let mut worker = Worker::<F>::new(cpu, job.program, &roles, whole, map::table_len(job.x.shape()[0]));
    worker.evaluator.set_uniform(&map::uniform_values(&job.inputs, &roles));
    let varying = job.inputs.iter().zip(&roles).filter(|&(_, &role)| role == Role::Varying);
    let inputs: Vec<_> = varying.map(|(input, _)| input.clone()).collect();
    let mut beta = vec![F::zeroed(); job.beta.shape()[0]];
    load(&job.beta, 0, &mut beta);

    assert!(
        outputs.iter().all(|output| [1, job.x.shape()[0]].contains(&output.len())),
        "an output has a wrong length"
    );
    // SAFETY: the tasks cover every row.
    let stored: Vec<_> =
        outputs.iter_mut().map(|output| (output.len() > 1).then(|| unsafe { Sink::new(output) })).collect();
    let rows = Rows {
        design: Design::new(&job.x, &beta),
        inputs: &inputs,
        stored: &stored,
        slope: d_beta.is_some(),
    };
    let mut sums = Vec::new();
    let (totals, gradient) = rows.run(cpu, &mut worker, &mut sums).split_at(stored.len());
    for (output, total) in outputs.iter_mut().zip(totals).filter(|(output, _)| output.len() == 1) {
        output.values_mut()[0] = F::from_f64(total.total());
    }
    if let Some(d_beta) = d_beta {
        d_beta.values_mut().iter_mut().zip(gradient).for_each(|(to, sum)| *to = F::from_f64(sum.total()));
    }
}

/// What one thread works with.
#[derive(Clone)]
struct Worker<F> {
    evaluator: Evaluator<F>,
    /// A block's share of the gradient, and room to rearrange the block.
    scratch: [Vec<F>; 2],
}

impl<F: Scalar> Worker<F> {
    /// `roles` and `whole` describe the program's inputs after the first.
    fn new(
        cpu: &Cpu,
        program: &ogive_core::Program,
        roles: &[Role],
        whole: impl Iterator<Item = bool>,
        table_len: usize,
    ) -> Self {
        let (roles, whole) = ([&[Role::Varying], roles].concat(), [false].into_iter().chain(whole));
        Self { evaluator: map::evaluator(cpu, program, roles, whole, table_len), scratch: Default::default() }
    }
}

/// One pass over all rows.
struct Rows<'a, F> {
    design: Design<'a, F>,
    /// The program's varying inputs after the first.
    inputs: &'a [View<'a>],
    /// For each output but the slope, where it is stored if it is not summed.
    stored: &'a [Option<Sink<'a, F>>],
    slope: bool,
}

impl<F: Scalar> Rows<'_, F> {
    fn block_len(&self) -> usize {
        (BLOCK_BYTES / size_of::<F>() / self.design.columns().max(1) / 32 * 32).clamp(32, block_len::<F>())
    }

    /// Returns a sum for each output, then the gradient in beta.
    fn run<'s>(&self, cpu: &Cpu, worker: &mut Worker<F>, sums: &'s mut Vec<Sum>) -> &'s [Sum] {
        let (task_len, width) = (
            (TASK_ROWS / self.block_len()).min(TASK_BLOCKS) * self.block_len(),
            self.stored.len() + self.design.columns(),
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
        let block = self.design.block(rows.clone(), copy);
        block.times_beta(cpu.instruction_set, &mut evaluator.machine.input(0)[..len]);
        for (index, input) in self.inputs.iter().enumerate() {
            load::<F>(input, rows.start, &mut evaluator.machine.input(index + 1)[..len]);
        }
        evaluator.run(len);
        let (totals, gradient) = sums.split_at_mut(self.stored.len());
        for (index, (stored, total)) in self.stored.iter().zip(totals).enumerate() {
            let values = &evaluator.machine.output::<F>(index)[..len];
            match stored {
                // SAFETY: no other task has these rows.
                Some(sink) => unsafe { store(values, *sink, &Layout::contiguous(&[rows.end]), rows.start) },
                None => total.add_all(values),
            }
        }
        if self.slope {
            share.resize(gradient.len(), F::zeroed());
            block.transposed_times(
                cpu.instruction_set,
                &evaluator.machine.output(self.stored.len())[..len],
                share,
            );
            gradient.iter_mut().zip(share).for_each(|(sum, &mut term)| sum.add(term));
        }
    }
}
