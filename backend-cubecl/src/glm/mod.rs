//! The GLM and row patterns. Rows of `x` stay in registers between their two products.

mod design;
mod kernel;

use ogive_core::{Array, Backend, GlmJob, Result, RowJob, Typed, View};

use crate::expression::Expression;
use crate::kernel::Arguments;
use crate::sum::Partials;
use crate::{Buffer, Gpu, map};
use design::Spread;
use kernel::{GlmKernel, Port};

/// The most sums of outputs that a unit keeps.
const MAX_SUMS: usize = 40;

/// The cubes for each multiprocessor, of which the most are taken that leave each `LEAST_ROWS`. Whatever number a
/// multiprocessor runs at once is likely to divide these, so that none idles at the end.
const CUBES: [usize; 5] = [12, 6, 4, 2, 1];

/// Fewer rows would not repay a cube's sums of all columns.
const LEAST_ROWS: usize = 64;

/// More than the rounds that a step takes in the kernel's own loops.
const STEP_ROUNDS: usize = 16;

pub(crate) fn run(
    gpu: &Gpu,
    job: &GlmJob<'_, Buffer>,
    outputs: &[Array<Buffer>],
    d_beta: Option<&Array<Buffer>>,
) -> Result<()> {
    if fused(gpu, &job.as_rows(), outputs, d_beta)? { Ok(()) } else { unfused(gpu, job, outputs, d_beta) }
}

/// Returns false if the job does not fit in one kernel.
pub(crate) fn fused(
    gpu: &Gpu,
    job: &RowJob<'_, Buffer>,
    outputs: &[Array<Buffer>],
    d_beta: Option<&Array<Buffer>>,
) -> Result<bool> {
    let (expression, n, quirks) = (Expression::Program(job.program), job.inputs[0].shape()[0], gpu.quirks()?);
    let dtype = expression.dtype();
    let spread = job.design.as_ref().map_or(Some(Spread::NONE), |[x, beta]| {
        let is_row_major = x.layout().strides()[1] == 1;
        Spread::new(
            dtype,
            [beta.shape()[0], beta.shape()[1]],
            is_row_major,
            gpu.run_length(x.data(), dtype, x.layout()),
        )
    });
    let ports: Vec<_> = outputs
        .iter()
        .map(|output| Port { width: output.len() / output.shape()[0], varies: output.shape()[0] > 1 })
        .collect();
    let sums = ports.iter().filter(|port| !port.varies).map(|port| port.width).sum::<usize>();
    let read = job.design.iter().flatten().chain(&job.inputs);
    let buffers = read.clone().count() + ports.iter().filter(|port| port.varies).count() + 1;
    let Some(spread) = spread.filter(|_| sums <= MAX_SUMS && buffers <= quirks.max_buffers) else {
        return Ok(false);
    };
    let (rows, profile) = (spread.rows_of_cube(), expression.profile());
    let most = (quirks.max_rounds / (STEP_ROUNDS + profile.rounds)).max(1);
    let cubes = CUBES.map(|each| each * gpu.processors());
    let wanted = cubes.into_iter().find(|cubes| n >= cubes * LEAST_ROWS).unwrap_or(gpu.processors());
    let steps = n.div_ceil(rows).div_ceil(wanted).min(most);
    let cubes = n.div_ceil(rows * steps);

    let (mut arguments, mut partials) = (Arguments::default(), Partials::default());
    arguments.words([n, rows * steps]);
    arguments.words(job.design.as_ref().map(|[x, _]| x.shape()[1]));
    read.for_each(|input| arguments.input(input, input.layout()));
    for (output, port) in outputs.iter().zip(&ports) {
        if port.varies {
            arguments.output(output)
        } else {
            arguments.words([partials.reserve(output, cubes)])
        }
    }
    arguments.words(d_beta.map(|d_beta| partials.reserve(d_beta, cubes)));

    let hoists = profile.hoists && steps >= map::HOISTING_STEPS;
    let port = |input: &View<'_, Buffer>| Port {
        width: input.shape()[1],
        varies: !hoists || input.layout().strides()[0] != 0,
    };
    let inputs = job.inputs.iter().map(port).collect();
    partials.gather(gpu, expression.dtype(), |scratch| {
        scratch.into_iter().for_each(|scratch| arguments.output(scratch));
        let kernel = GlmKernel { expression, spread, inputs, outputs: ports, has_d_beta: d_beta.is_some() };
        gpu.run(kernel, cubes, arguments)
    })?;
    Ok(true)
}

/// Three maps, for rows too long to keep or too many arrays to bind. They read `x` twice.
fn unfused(
    gpu: &Gpu,
    job: &GlmJob<'_, Buffer>,
    outputs: &[Array<Buffer>],
    d_beta: Option<&Array<Buffer>>,
) -> Result<()> {
    let (dtype, shape) = (job.program.dtype(), job.x.shape());
    let product = gpu.allocate(dtype, &[shape[0], 1])?;
    map::run(gpu, Expression::Product(dtype), &[job.x.clone(), job.beta.broadcast_to(shape)], &[&product])?;
    let slope = d_beta.map(|_| gpu.allocate(dtype, &shape[..1])).transpose()?;
    let product = product.view().with(|layout| layout.with_axes(&[0]));
    let inputs: Vec<_> = [product].into_iter().chain(job.inputs.iter().cloned()).collect();
    map::run(
        gpu,
        Expression::Program(job.program),
        &inputs,
        &outputs.iter().chain(&slope).collect::<Vec<_>>(),
    )?;
    let Some((d_beta, slope)) = d_beta.zip(slope) else { return Ok(()) };
    let slope = slope.view().with(|layout| layout.with_new_axis(1).broadcast_to(shape));
    map::run(gpu, Expression::MaskedProduct(dtype), &[job.x.clone(), slope], &[d_beta])
}
