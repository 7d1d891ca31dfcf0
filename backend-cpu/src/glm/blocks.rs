//! One pass over all rows, a block at a time: from the rows to the program's first inputs, and from its slopes back.

use std::ops::Range;

use ogive_core::{Program, View};

use crate::access::{Buffers, Source, Target};
use crate::lanes::Scalar;
use crate::machine::{Evaluator, Role, look_up};
use crate::sum::{Sum, merge_each};
use crate::threads::task_count;
use crate::{Cpu, InstructionSet, map};

/// What makes a program's first inputs from long rows, and gradients from their slopes.
pub(super) trait Predictors<F: Scalar>: Sync {
    /// How the work is cut, which depends on sizes alone.
    fn plan(&self) -> Plan;

    /// Sets the predictors of some rows, runs the program, and adds to the gradients' `sums` if there are slopes.
    fn block(
        &self,
        set: InstructionSet,
        program: BlockProgram<'_, '_, F>,
        scratch: &mut Scratch<F>,
        sums: &mut [Sum],
    );
}

pub(super) struct Plan {
    pub rows: usize,
    pub predictors: usize,
    /// The rows of a block.
    pub block_len: usize,
    /// The most blocks in a task.
    pub blocks: usize,
    /// The sums that the gradients take.
    pub sums: usize,
}

#[derive(Clone)]
pub(super) struct Scratch<F> {
    pub values: [Vec<F>; 5],
    pub buffers: Buffers,
}

/// What one thread works with.
#[derive(Clone)]
pub(super) struct Worker<F> {
    pub evaluator: Evaluator<F>,
    scratch: Scratch<F>,
    /// Of the rows of a block, if there are tables.
    classes: Vec<u32>,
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
        Self {
            evaluator: map::evaluator(cpu, program, roles, whole, table_len),
            scratch,
            classes: Vec::new(),
        }
    }
}

/// Where an output of the program goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Destination {
    Stored,
    Summed,
    /// To a sum for each class.
    ByClass,
}

/// The program's other inputs and its outputs.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, F> {
    /// The varying inputs after the predictors.
    pub inputs: &'a [View<'a>],
    /// The inputs after those, each with an entry for every class. A row's class is the first of `inputs`.
    pub tables: &'a [Vec<F>],
    /// For each output but the slopes.
    pub outputs: &'a [Destination],
    pub has_slopes: bool,
}

/// What some rows write.
#[derive(Default)]
pub(super) struct Targets<'a> {
    /// For each output that is stored, with its index.
    pub stored: Vec<(usize, Target<'a>)>,
    /// For the gradient in each long row, flat.
    pub each: Option<Target<'a>>,
}

impl Targets<'_> {
    /// Splits off `rows` of the `left` that there are.
    fn take(&mut self, rows: usize, left: usize) -> Self {
        let stored =
            self.stored.iter_mut().map(|(index, target)| (*index, target.take_columns(rows))).collect();
        Self { stored, each: self.each.as_mut().map(|each| each.take_columns(each.width() / left * rows)) }
    }
}

impl<F: Scalar> Rows<'_, F> {
    /// The number of sums that an output takes.
    pub fn sums(&self, output: Destination) -> usize {
        match output {
            Destination::Stored => 0,
            Destination::Summed => 1,
            Destination::ByClass => self.tables[0].len(),
        }
    }

    /// Returns the sums of the outputs, and those of the gradients.
    pub fn run<'s>(
        self,
        cpu: &Cpu,
        predictors: &dyn Predictors<F>,
        mut targets: Targets<'_>,
        worker: &mut Worker<F>,
        sums: &'s mut Vec<Sum>,
    ) -> (&'s [Sum], &'s [Sum]) {
        let (plan, of_outputs) =
            (predictors.plan(), self.outputs.iter().map(|&to| self.sums(to)).sum::<usize>());
        let (blocks, width) = (plan.rows.div_ceil(plan.block_len), (of_outputs + plan.sums).max(1));
        // Enough rows that a task's sums are few beside them.
        let count = task_count(blocks, plan.blocks.max((4 * of_outputs).div_ceil(plan.block_len)));
        let first_row =
            |task: usize| plan.rows.min((blocks / count * task + task.min(blocks % count)) * plan.block_len);
        sums.clear();
        sums.resize(count * width, Sum::default());
        let tasks = sums.chunks_exact_mut(width).enumerate().map(|(task, sums)| {
            let rows = first_row(task)..first_row(task + 1);
            (targets.take(rows.len(), plan.rows - rows.start), rows, sums)
        });
        cpu.threads.for_each_with(tasks, worker, |worker, (mut targets, rows, sums)| {
            let (totals, sums) = sums.split_at_mut(of_outputs);
            for start in rows.clone().step_by(plan.block_len) {
                let program = BlockProgram {
                    rows: start..rows.end.min(start + plan.block_len),
                    ends_task: rows.end - start <= plan.block_len,
                    each: targets.each.as_mut(),
                    stored: &mut targets.stored,
                    all: self,
                    predictors: plan.predictors,
                    evaluator: &mut worker.evaluator,
                    classes: &mut worker.classes,
                    totals,
                };
                predictors.block(cpu.instruction_set, program, &mut worker.scratch, sums);
            }
        });
        let (totals, others) = sums.split_at_mut(width);
        others.chunks_exact(width).for_each(|task| merge_each(cpu.instruction_set, totals, task));
        totals.split_at(of_outputs)
    }
}

/// The program, on one block.
pub(super) struct BlockProgram<'a, 't, F> {
    pub rows: Range<usize>,
    pub ends_task: bool,
    /// See [`Targets::each`].
    pub each: Option<&'a mut Target<'t>>,
    stored: &'a mut [(usize, Target<'t>)],
    all: Rows<'a, F>,
    predictors: usize,
    evaluator: &'a mut Evaluator<F>,
    classes: &'a mut Vec<u32>,
    totals: &'a mut [Sum],
}

impl<F: Scalar> BlockProgram<'_, '_, F> {
    pub fn predictor(&mut self, index: usize) -> &mut [F] {
        &mut self.evaluator.machine.input(index)[..self.rows.len()]
    }

    /// Runs on the predictors, and stores or sums the outputs.
    pub fn run(&mut self, buffers: &mut Buffers) {
        let (len, machine) = (self.rows.len(), &mut self.evaluator.machine);
        let mut sources = (self.predictors..).zip(self.all.inputs.iter().map(Source::flat));
        if !self.all.tables.is_empty() {
            let (index, source) = sources.next().expect("the first input is the class");
            let classes = &mut machine.input::<F>(index)[..len];
            source.load(0, self.rows.start, classes, buffers);
            self.classes.clear();
            self.classes.extend(classes.iter().map(|class| class.low_bits()));
            for (index, table) in (index + self.all.inputs.len()..).zip(self.all.tables) {
                look_up(table, self.classes, &mut machine.input(index)[..len]);
            }
        }
        self.evaluator.run_block(self.rows.clone(), sources, self.stored, buffers);
        let mut totals = &mut *self.totals;
        for (index, &output) in self.all.outputs.iter().enumerate() {
            let values = &self.evaluator.machine.output::<F>(index)[..len];
            let sums = totals.split_off_mut(..self.all.sums(output)).expect("they were counted");
            match output {
                Destination::Stored => {}
                Destination::Summed => sums[0].add_all(values),
                Destination::ByClass => add_by_class(sums, self.classes, values),
            }
        }
    }

    pub fn slopes(&self, index: usize) -> Option<&[F]> {
        let output = || &self.evaluator.machine.output(self.all.outputs.len() + index)[..self.rows.len()];
        self.all.has_slopes.then(output)
    }
}

/// Adds each term to the sum of its class, or to the last one.
fn add_by_class<F: Scalar>(sums: &mut [Sum], classes: &[u32], terms: &[F]) {
    let last = sums.len().checked_sub(1).expect("there is a class");
    for (&class, &term) in classes.iter().zip(terms) {
        sums[last.min(class as usize)].add(term);
    }
}
