//! One pass over all rows, a block at a time: from the rows to the program's first inputs, and from its slopes back.

use std::ops::Range;

use ogive_core::{Layout, Program, View};

use crate::access::{Buffers, Sink, load, store};
use crate::lanes::Scalar;
use crate::machine::{Evaluator, Role};
use crate::sum::Sum;
use crate::{Cpu, InstructionSet, map};

/// What makes a program's first inputs from long rows, and gradients from their slopes.
pub(super) trait Predictors<F: Scalar>: Sync {
    /// How the work is cut, which depends on sizes alone.
    fn plan(&self) -> Plan;

    /// Sets the predictors of some rows, runs the program, and adds to the gradients' `sums` if there are slopes.
    fn block(
        &self,
        set: InstructionSet,
        program: BlockProgram<'_, F>,
        scratch: &mut Scratch<F>,
        sums: &mut [Sum],
    );
}

pub(super) struct Plan {
    pub rows: usize,
    pub predictors: usize,
    /// The rows of a block.
    pub block_len: usize,
    /// The blocks of a task.
    pub blocks: usize,
    /// The sums that the gradients take.
    pub sums: usize,
}

#[derive(Clone)]
pub(super) struct Scratch<F> {
    pub values: [Vec<F>; 4],
    pub buffers: Buffers,
}

/// What one thread works with.
#[derive(Clone)]
pub(super) struct Worker<F> {
    pub evaluator: Evaluator<F>,
    scratch: Scratch<F>,
}

impl<F: Scalar> Worker<F> {
    /// `roles` and `whole` describe the program's inputs after the predictors.
    pub fn new(
        cpu: &Cpu,
        program: &Program,
        predictors: usize,
        roles: &[Role],
        whole: impl Iterator<Item = bool>,
        table_len: usize,
    ) -> Self {
        let roles = [&vec![Role::Varying; predictors], roles].concat();
        let whole = std::iter::repeat_n(false, predictors).chain(whole);
        let scratch = Scratch { values: Default::default(), buffers: Buffers::default() };
        Self { evaluator: map::evaluator(cpu, program, roles, whole, table_len), scratch }
    }
}

/// The program's other inputs and its outputs.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, F> {
    /// The varying inputs after the predictors.
    pub inputs: &'a [View<'a>],
    /// For each output but the slopes, where it is stored if it is not summed.
    pub stored: &'a [Option<(Sink<'a, F>, Layout)>],
    pub has_slopes: bool,
}

impl<F: Scalar> Rows<'_, F> {
    /// Returns a sum for each output, then those of the gradients.
    pub fn run<'s>(
        self,
        cpu: &Cpu,
        predictors: &dyn Predictors<F>,
        worker: &mut Worker<F>,
        sums: &'s mut Vec<Sum>,
    ) -> &'s [Sum] {
        let plan = predictors.plan();
        let (task_len, width) = (plan.blocks * plan.block_len, (self.stored.len() + plan.sums).max(1));
        sums.clear();
        sums.resize(plan.rows.div_ceil(task_len).max(1) * width, Sum::default());
        cpu.threads.for_each_with(
            sums.chunks_exact_mut(width).enumerate(),
            worker,
            |worker, (task, sums)| {
                let (end, (totals, sums)) =
                    (plan.rows.min((task + 1) * task_len), sums.split_at_mut(self.stored.len()));
                for start in (task * task_len..end).step_by(plan.block_len) {
                    let (rows, Worker { evaluator, scratch }) =
                        (start..end.min(start + plan.block_len), &mut *worker);
                    let program =
                        BlockProgram { rows, all: self, predictors: plan.predictors, evaluator, totals };
                    predictors.block(cpu.instruction_set, program, scratch, sums);
                }
            },
        );
        let (totals, others) = sums.split_at_mut(width);
        for task in others.chunks_exact(width) {
            totals.iter_mut().zip(task).for_each(|(total, &sum)| total.merge(sum));
        }
        totals
    }
}

/// The program, on one block.
pub(super) struct BlockProgram<'a, F> {
    pub rows: Range<usize>,
    all: Rows<'a, F>,
    predictors: usize,
    evaluator: &'a mut Evaluator<F>,
    totals: &'a mut [Sum],
}

impl<F: Scalar> BlockProgram<'_, F> {
    pub fn predictor(&mut self, index: usize) -> &mut [F] {
        &mut self.evaluator.machine.input(index)[..self.rows.len()]
    }

    /// Runs on the predictors, and stores or sums the outputs.
    pub fn run(&mut self) {
        let (start, len) = (self.rows.start, self.rows.len());
        for (index, input) in self.all.inputs.iter().enumerate() {
            load::<F>(input, start, &mut self.evaluator.machine.input(self.predictors + index)[..len]);
        }
        self.evaluator.run(len);
        for (index, (stored, total)) in self.all.stored.iter().zip(&mut *self.totals).enumerate() {
            let values = &self.evaluator.machine.output::<F>(index)[..len];
            match stored {
                // SAFETY: no other block has these rows.
                Some((sink, layout)) => unsafe { store(values, sink, layout, start) },
                None => total.add_all(values),
            }
        }
    }

    pub fn slopes(&self, index: usize) -> Option<&[F]> {
        let output = || &self.evaluator.machine.output(self.all.stored.len() + index)[..self.rows.len()];
        self.all.has_slopes.then(output)
    }
}
