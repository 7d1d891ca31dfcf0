//! The GLM and row patterns. A cube copies a block of rows into shared memory, and both products by `x` read it there.

mod block;
mod kernel;

use ogive_core::{Array, Backend, GlmJob, Result, RowJob, Typed, View};

use crate::code::UNITS;
use crate::expression::Expression;
use crate::kernel::Arguments;
use crate::sum::Partials;
use crate::{Buffer, Gpu, map};
use kernel::{GlmKernel, Port};

/// More would leave room for too few cubes at once to hide the wait for memory.
const SHARED_BYTES: usize = 32 << 10;

/// A unit keeps the sums of at most eight columns in its registers.
const MAX_COLUMNS: usize = 8 * UNITS;

/// The most units that share the product of one row by `beta`.
const MAX_SEGMENTS: usize = 32;

/// The most sums that a unit keeps in all, each in two registers.
const MAX_SUMS: usize = 40;

/// About as many cubes as a large GPU runs at once.
const CUBES: usize = 1024;

/// More than the rounds that a block takes in the kernel's own loops.
const BLOCK_ROUNDS: usize = 300;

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
    let [k, predictors] =
        job.design.as_ref().map_or([0; 2], |[_, beta]| [0, 1].map(|axis| beta.shape()[axis]));
    let room = gpu.properties().hardware.max_shared_memory_size.min(SHARED_BYTES) / expression.dtype().size();
    let capacity = room.saturating_sub(predictors * UNITS);
    // An odd pitch spreads a column over the banks of shared memory.
    let pitch = k | 1;
    let ports: Vec<_> = outputs
        .iter()
        .map(|output| Port { width: output.len() / output.shape()[0], varies: output.shape()[0] > 1 })
        .collect();
    let columns = d_beta.map_or(0, |_| k.div_ceil(UNITS).next_power_of_two());
    let sums =
        ports.iter().filter(|port| !port.varies).map(|port| port.width).sum::<usize>() + columns * predictors;
    let read = job.design.iter().flatten().chain(&job.inputs);
    let buffers = read.clone().count() + ports.iter().filter(|port| port.varies).count() + 1;
    if k > MAX_COLUMNS
        || pitch > capacity
        || 2 * capacity < room
        || sums > MAX_SUMS
        || buffers > quirks.max_buffers
    {
        return Ok(false);
    }
    let (rows, profile) = ((capacity / pitch).min(UNITS), expression.profile());
    let most = (quirks.max_rounds / (BLOCK_ROUNDS + profile.rounds)).max(1);
    let blocks = n.div_ceil(rows).div_ceil(CUBES).min(most);
    let cubes = n.div_ceil(rows * blocks);

    let (mut arguments, mut partials) = (Arguments::default(), Partials::default());
    arguments.words([n, rows, rows * blocks]);
    if let Some([x, _]) = &job.design {
        let [row_stride, column_stride] = [0, 1].map(|axis| x.layout().strides()[axis].unsigned_abs());
        let row_major = k > 1 && column_stride <= row_stride;
        arguments.words([k, pitch, (UNITS / rows).min(MAX_SEGMENTS).min(k), row_major.into()]);
    }
    read.for_each(|input| arguments.input(input, input.layout()));
    for (output, port) in outputs.iter().zip(&ports) {
        if port.varies {
            arguments.output(output)
        } else {
            arguments.words([partials.reserve(output, cubes)])
        }
    }
    arguments.words(d_beta.map(|d_beta| partials.reserve(d_beta, cubes)));

    let hoists = profile.hoists && blocks >= map::HOISTING_STEPS;
    let port = |input: &View<'_, Buffer>| Port {
        width: input.shape()[1],
        varies: !hoists || input.layout().strides()[0] != 0,
    };
    let inputs = job.inputs.iter().map(port).collect();
    partials.gather(gpu, expression.dtype(), |scratch| {
        scratch.into_iter().for_each(|scratch| arguments.output(scratch));
        gpu.run(
            GlmKernel { expression, capacity, predictors, inputs, outputs: ports, columns },
            cubes,
            arguments,
        )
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
