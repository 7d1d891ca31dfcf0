//! The sums of a family with one predictor: by a backend's own kernel, or composed of other patterns.

use super::block::{Block, ELEMENTS};
use super::{Request, add, programs};
use crate::fit::data::{Arrays, part};
use crate::fit::problem::Problem;
use crate::{Memory, MomentJob, Order, Result};

pub(super) fn sums<M: Memory>(
    arrays: &Arrays<'_, M>,
    problem: &Problem,
    request: &Request<'_>,
) -> Result<Vec<f64>> {
    let (program, orders) = programs::of(arrays.op, request.pass, arrays.dtype, problem.shape.given);
    let shape = [arrays.rows(), arrays.responses];
    let job = MomentJob {
        program,
        orders,
        x: arrays.x.clone(),
        design: &problem.design,
        inputs: arrays.args.iter().flatten().map(|input| input.broadcast_to(&shape)).collect(),
        has_counts: arrays.op.args()[0].is_discrete(),
        responses: request.responses,
        points: request.parameters,
        scalars: problem.dispersions.len(),
    };
    arrays.backend.moments(&job)?.map_or_else(|| composed(arrays, &job), Ok)
}

fn composed<M: Memory>(arrays: &Arrays<'_, M>, job: &MomentJob<'_, M>) -> Result<Vec<f64>> {
    let (width, step) = (job.design.width(), job.design.width() + job.scalars);
    let len: usize = job.orders.iter().map(|order| order.sums(width)).sum();
    let (mut sums, mut done) = (vec![0.0; job.responses.len() * len], 0);
    let most = (ELEMENTS / width / arrays.rows().min(1024).max(width)).max(1);
    for responses in job.responses.chunk_by(|a, b| a / most == b / most) {
        // Responses in between are computed too, at NaN, which fails the first check.
        let span = responses[0]..responses[responses.len() - 1] + 1;
        let mut points = vec![f64::NAN; span.len() * step];
        for (response, point) in responses.iter().zip(job.points[done * step..].chunks_exact(step)) {
            points[(response - span.start) * step..][..step].copy_from_slice(point);
        }
        for block in Block::all(arrays, job.design, span.len())? {
            let block = block?;
            let (predictors, all) =
                (block.predictors(&points, step)?, block.upload(&points, [span.len(), step])?);
            let given =
                job.inputs.iter().map(|input| part(&part(input, 0, block.rows.clone()), 1, span.clone()));
            let scalar = |at| all.view().with(|layout| layout.narrowed(1, at..at + 1).transposed());
            let inputs: Vec<_> =
                [predictors.view()].into_iter().chain(given).chain((width..step).map(scalar)).collect();
            let shape = |&order: &Order| [if order == Order::Zero { 1 } else { block.len() }, span.len()];
            let outputs =
                block.map(job.program, &inputs, &job.orders.iter().map(shape).collect::<Vec<_>>())?;

            let mut first = done * len;
            for (output, &order) in outputs.iter().zip(job.orders) {
                let moments = block.moments(output, order)?;
                for (index, response) in responses.iter().enumerate() {
                    add(&mut sums[first + index * len..], &moments[response - span.start]);
                }
                first += order.sums(width);
            }
        }
        done += responses.len();
    }
    Ok(sums)
}
