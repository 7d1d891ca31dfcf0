//! The GLM and row patterns: a block of rows goes from `x beta` to its share of `x' slope` while it is in the cache.
//! A long row's summary takes the place of that product.

mod blocks;
mod design;
mod distance;
mod odds;
mod prepared;

use ogive_core::{Array, Host, Layout, LongRowJob, Program, RowJob, Summary, SummaryGradients, Typed, View};

use blocks::{Predictors, Rows, Worker};
use design::Design;
use distance::Distance;
use odds::LogOdds;
pub use prepared::PreparedGlm;

use crate::access::{Sink, load};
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
        beta.resize(matrix.layout().len(), F::zeroed());
        load(&matrix.with(Layout::transposed), 0, &mut beta);
        Design::new(x, &beta, matrix.shape()[1])
    });
    let inputs: Vec<_> = job.inputs.iter().flat_map(columns).collect();
    let gradient = pass(cpu, job.program, &design, &inputs, outputs, d_beta.is_some());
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
    let each = each.as_mut().map(Sink::<F>::new);
    let mut run =
        |summary: &dyn Predictors<F>| pass(cpu, job.program, summary, &job.inputs, outputs, has_slopes);
    let sums = match &job.summary {
        Summary::LogOdds { y, terms } => run(&LogOdds::new(y, terms, each, total.is_some())),
        Summary::HalfSquaredDistance { y, mu, lower } => {
            run(&Distance::new(y, mu, lower, each, outer.is_some()))
        }
    };
    fill::<F>(total.as_mut(), |index| sums[index]);
    // The lower triangle follows the total, a row after another.
    let len = outer.as_ref().map_or(1, |outer| outer.shape()[0]);
    let place = |row: usize, column: usize| len + row * (row + 1) / 2 + column.min(row);
    fill::<F>(outer.as_mut(), |index| sums[place(index / len, index % len)]);
}

/// Fills the outputs, and returns the sums of the gradients.
fn pass<F: Scalar>(
    cpu: &Cpu,
    program: &Program,
    predictors: &dyn Predictors<F>,
    inputs: &[View<'_>],
    outputs: &mut [Array],
    has_slopes: bool,
) -> Vec<Sum> {
    let (plan, roles) = (predictors.plan(), Vec::from_iter(inputs.iter().map(map::role)));
    let whole = inputs.iter().map(|input| !input.dtype().is_float());
    let mut worker =
        Worker::<F>::new(cpu, program, plan.predictors, &roles, whole, map::table_len(plan.rows));
    worker.evaluator.set_uniform(&map::uniform_values(inputs, &roles));
    let varying = inputs.iter().zip(&roles).filter(|&(_, &role)| role == Role::Varying);
    let inputs: Vec<_> = varying.map(|(input, _)| input.clone()).collect();

    let (mut stored, mut summed) = (Vec::new(), Vec::new());
    for output in outputs {
        let width = output.len() / output.shape()[0];
        if output.shape()[0] == 1 {
            summed.push((output, stored.len()));
            stored.resize(stored.len() + width, None);
        } else {
            let sink = Sink::new(output);
            let column = |at| Some((sink.clone(), Layout::new(&[plan.rows], &[width as isize], at)));
            stored.extend((0..width).map(column));
        }
    }
    let (rows, mut sums) = (Rows { inputs: &inputs, stored: &stored, has_slopes }, Vec::new());
    let (totals, gradients) = rows.run(cpu, predictors, &mut worker, &mut sums).split_at(stored.len());
    for (output, first) in summed {
        fill::<F>(Some(output), |index| totals[first + index]);
    }
    gradients.to_vec()
}

fn fill<F: Scalar>(array: Option<&mut Array>, sum: impl Fn(usize) -> Sum) {
    for (index, to) in array.into_iter().flat_map(Array::values_mut).enumerate() {
        *to = F::from_f64(sum(index).total());
    }
}

fn columns<'a>(matrix: &View<'a>) -> impl Iterator<Item = View<'a>> {
    (0..matrix.shape()[1]).map(|at| matrix.with(|layout| layout.narrowed(1, at..at + 1).with_axes(&[0])))
}
