//! The GLM and row patterns: a block of rows goes from `x beta` to its share of `x' slope` while it is in the cache.
//! A long row's summary takes the place of that product.

mod blocks;
mod design;
mod distance;
mod odds;
mod prepared;

use ogive_core::{Array, Host, Layout, Program, RowJob, Typed, View};
use ogive_core::{Classes, LongRowJob, Summary, SummaryGradients};

use blocks::{Destination, Predictors, Rows, Targets, Worker};
use design::Design;
use distance::Distance;
use odds::LogOdds;
pub use prepared::PreparedGlm;

use crate::access::{Output, loaded};
use crate::lanes::Scalar;
use crate::machine::Role;
use crate::sum::Sum;
use crate::{Cpu, map};

pub(crate) fn run<F: Scalar>(
    cpu: &Cpu,
    job: &RowJob<'_, Host>,
    outputs: &mut [Array],
    d_beta: Option<&mut Array>,
) {
    let mut beta = Vec::new();
    let design = job.design.as_ref().map_or(Design::none(job.inputs[0].shape()[0]), |[x, matrix]| {
        beta = loaded::<F>(&matrix.with(Layout::transposed));
        Design::new(x, &beta, matrix.shape()[1])
    });
    let inputs = &Vec::from_iter(job.inputs.iter().flat_map(columns));
    let (classes, has_slopes) = (job.classes.as_ref(), d_beta.is_some());
    let gradient =
        Pass { program: job.program, inputs, classes, outputs, each: None, has_slopes }.run(cpu, &design);
    let predictors = design.plan().predictors;
    fill::<F>(d_beta, |index| gradient[index % predictors * (beta.len() / predictors) + index / predictors]);
}

pub(crate) fn long_rows<F: Scalar>(
    cpu: &Cpu,
    job: &LongRowJob<'_, Host>,
    outputs: &mut [Array],
    gradients: &mut SummaryGradients<Host>,
) {
    let (has_slopes, SummaryGradients { each, total, outer }) = (gradients.is_wanted(), gradients);
    let pass = Pass {
        program: job.program,
        inputs: &job.inputs,
        classes: None,
        outputs,
        each: each.as_mut(),
        has_slopes,
    };
    let sums = match &job.summary {
        Summary::LogOdds { y, terms } => pass.run(cpu, &LogOdds::<F>::new(y, terms, total.is_some())),
        Summary::HalfSquaredDistance { y, mu, lower } => {
            pass.run(cpu, &Distance::<F>::new(y, mu, lower, has_slopes, outer.is_some()))
        }
    };
    fill::<F>(total.as_mut(), |index| sums[index]);
    // The lower triangle follows the total, a row after another.
    let len = outer.as_ref().map_or(1, |outer| outer.shape()[0]);
    let place = |row: usize, column: usize| len + row * (row + 1) / 2 + column.min(row);
    fill::<F>(outer.as_mut(), |index| sums[place(index / len, index % len)]);
}

/// One run of a program over all rows.
struct Pass<'a> {
    program: &'a Program,
    /// The program's inputs after the predictors, each `[N]`.
    inputs: &'a [View<'a>],
    classes: Option<&'a Classes<'a, Host>>,
    outputs: &'a mut [Array],
    /// For the gradient in each long row.
    each: Option<&'a mut Array>,
    has_slopes: bool,
}

impl Pass<'_> {
    /// Fills the outputs, and returns the sums of the gradients.
    fn run<F: Scalar>(self, cpu: &Cpu, predictors: &dyn Predictors<F>) -> Vec<Sum> {
        let Self { program, inputs, classes, outputs, each, has_slopes } = self;
        let tables = Vec::from_iter(
            classes.into_iter().flat_map(|classes| columns(&classes.table)).map(|column| loaded(&column)),
        );
        let (plan, mut roles) = (predictors.plan(), Vec::from_iter(inputs.iter().map(map::role)));
        if classes.is_some() {
            roles[0] = Role::Varying;
            roles.resize(inputs.len() + tables.len(), Role::Varying);
        }
        let whole = inputs.iter().map(|input| !input.dtype().is_float());
        let mut worker = Worker::new(cpu, program, plan.predictors, &roles, whole, map::table_len(plan.rows));
        worker.evaluator.set_uniform(&map::uniform_values(inputs, &roles));
        let varying = inputs.iter().zip(&roles).filter(|&(_, &role)| role == Role::Varying);
        let inputs: Vec<_> = varying.map(|(input, _)| input.clone()).collect();

        let (mut destinations, mut stored, mut summed) = (Vec::new(), Vec::new(), Vec::new());
        for (index, output) in outputs.iter_mut().enumerate() {
            let (height, width) = (output.shape()[0], output.len() / output.shape()[0]);
            let destination = match height {
                _ if classes.is_some_and(|classes| classes.summed == Some(index)) => Destination::ByClass,
                1 => Destination::Summed,
                _ => Destination::Stored,
            };
            let columns = destinations.len()..destinations.len() + width;
            destinations.resize(columns.end, destination);
            if destination == Destination::Stored {
                stored.push((Output::new(output, &[0]), columns));
            } else {
                summed.push((output, height, width));
            }
        }
        let mut each = each.map(Output::flat);
        let mut targets = Targets { stored: Vec::new(), each: each.as_mut().map(Output::target) };
        for (output, columns) in &mut stored {
            let mut target = output.target();
            targets.stored.extend(columns.map(|index| (index, target.take_rows(1))));
        }

        let (rows, mut sums) =
            (Rows { inputs: &inputs, tables: &tables, outputs: &destinations, has_slopes }, Vec::new());
        let (mut totals, gradients) = rows.run(cpu, predictors, targets, &mut worker, &mut sums);
        for (output, height, width) in summed {
            fill::<F>(Some(output), |index| totals[index % width * height + index / width]);
            totals = &totals[height * width..];
        }
        gradients.to_vec()
    }
}

fn fill<F: Scalar>(array: Option<&mut Array>, sum: impl Fn(usize) -> Sum) {
    for (index, to) in array.into_iter().flat_map(Array::values_mut).enumerate() {
        *to = F::from_f64(sum(index).total());
    }
}

fn columns<'a>(matrix: &View<'a>) -> impl Iterator<Item = View<'a>> {
    (0..matrix.shape()[1]).map(|at| matrix.with(|layout| layout.narrowed(1, at..at + 1).with_axes(&[0])))
}
