//! The map pattern: one launch for the formula, and one more if some sum spans cubes.

mod inputs;
mod kernel;
mod pack;
mod plan;

use ogive_core::{Array, Layout, Memory, Result, Typed, View};

use crate::code::VECTOR_BYTES;
use crate::expression::Expression;
use crate::kernel::Arguments;
use crate::sum::{Partials, tree};
use crate::{Buffer, Gpu};
use inputs::Source;
use kernel::{Map, Sink};
use pack::Pack;
use plan::{Limits, Plan, TREE_ROUNDS};

/// From this many steps of a unit's loop on, hoisting repays a second compilation of the program.
pub(crate) const HOISTING_STEPS: usize = 4;

/// A formula of up to so many steps waits for memory, unless each unit loads a batch of terms at once.
const BATCHED_STEPS: usize = 150;

/// A smaller sum is finished by the second launch even if it need not be, so that small shapes share kernels.
const DIRECT_LEN: usize = 4096;

/// From this many terms on one axis, a kernel that needs no division to find them repays its compilation.
const FLAT_LEN: usize = 1 << 18;

pub(crate) fn run(
    gpu: &Gpu,
    expression: Expression,
    inputs: &[View<'_, Buffer>],
    outputs: &[&Array<Buffer>],
) -> Result<()> {
    gpu.require(expression.dtype())?;
    let (most, mut bound) = (gpu.quirks()?.max_buffers, inputs.len());
    // Inputs that would leave no room for an output are packed, until the outputs may have half the room.
    let pack = if bound >= most {
        bound = (most - outputs.len().clamp(1, most / 2)).max(expression.split_inputs().len() + 1);
        Some(Pack::of_smallest(gpu, inputs, inputs.len() + 1 - bound, expression)?)
    } else {
        None
    };
    let copies = (0..inputs.len()).map(|index| pack.as_ref().and_then(|pack| pack.view(index)));
    let (packed, inputs): (Vec<_>, Vec<_>) = copies
        .zip(inputs)
        .map(|(copy, input)| (copy.is_some(), copy.unwrap_or_else(|| input.clone())))
        .unzip();
    // A device that cannot bind all outputs at once runs the formula several times.
    let room = most.saturating_sub(bound).max(1);
    for (batch, outputs) in outputs.chunks(room).enumerate() {
        run_some(gpu, expression, &inputs, &packed, outputs, batch * room)?;
    }
    Ok(())
}

/// Computes `outputs`, which are the formula's from number `first` on. The `packed` inputs share a buffer.
fn run_some(
    gpu: &Gpu,
    expression: Expression,
    inputs: &[View<'_, Buffer>],
    packed: &[bool],
    outputs: &[&Array<Buffer>],
    first: usize,
) -> Result<()> {
    let shape = inputs[0].shape();
    let spread = outputs.iter().map(|output| Layout::contiguous(output.shape()).broadcast_to(shape));
    let mut layouts: Vec<_> = inputs.iter().map(|input| input.layout().clone()).chain(spread).collect();
    let profile = expression.profile();
    let steps = (gpu.quirks()?.max_rounds / (profile.rounds + TREE_ROUNDS)).max(1);
    let limits = Limits { processors: gpu.processors(), steps };
    let mut plan = Plan::arrange(&mut layouts, inputs.len(), limits);
    let (input_layouts, output_layouts) = layouts.split_at(inputs.len());
    let (shape, rank) = (layouts[0].shape(), layouts[0].shape().len());
    let is_stepwise =
        |output| (0..rank).any(|axis| plan::is_summed(output, axis)) && !plan::is_summed(output, rank - 1);
    let is_light = profile.rounds == 0 && profile.size <= BATCHED_STEPS;
    if gpu.unrolls() && is_light && !output_layouts.iter().any(is_stepwise) {
        plan = plan.batched(VECTOR_BYTES / expression.dtype().size(), shape, limits);
    }
    let hoists = profile.hoists && plan.steps * plan.batch >= HOISTING_STEPS;
    // Small calls keep to the general kernel, so that a program's variants are few.
    let (grid, flat) = (plan.grid(shape), plan.is_flat(shape) && shape[1] >= FLAT_LEN);
    let run = |handle: &_, dtype, layout: &_| {
        if plan.batch > 1 { gpu.run_length(handle, dtype, layout) } else { 1 }
    };

    let mut arguments = Arguments::default();
    if flat {
        arguments.words([plan.along.len]);
    } else {
        arguments.words(grid.iter().copied());
        for axis in [plan.across, plan.along] {
            arguments.words([axis.len, axis.lanes, axis.spacing]);
        }
    }
    arguments.words([plan.steps]);
    for (index, (input, layout)) in inputs.iter().zip(input_layouts).enumerate() {
        let is_bound = packed[index] && packed[..index].contains(&true);
        if is_bound { arguments.layout(layout) } else { arguments.input(input, layout) }
    }

    let (mut sinks, mut partials, mut groups) = (Vec::new(), Partials::default(), [Vec::new(), Vec::new()]);
    for (&output, layout) in outputs.iter().zip(output_layouts) {
        let summed = |axis: usize| plan::is_summed(layout, axis);
        let parts: usize = (0..rank).filter(|&axis| summed(axis)).map(|axis| grid[axis]).product();
        if !(0..rank).any(summed) {
            sinks.push(Sink::Stored { run: run(output.memory().data(), output.dtype(), layout) });
            arguments.output(output);
            arguments.layout(layout);
            continue;
        }
        let (along, direct) = (summed(rank - 1), parts == 1 && output.len() >= DIRECT_LEN);
        sinks.push(Sink::Summed { along, direct });
        let side = if along { plan.along } else { plan.across };
        let stride = if along && summed(rank - 2) { 1 } else { side.spacing };
        groups[usize::from(along)].push([plan.group(summed(rank - 2), along), stride]);
        if direct {
            arguments.output(output);
            arguments.layout(layout);
        } else {
            arguments.layout(&in_parts(layout, &grid, output.len(), partials.reserve(output, parts)));
        }
        arguments.words([summed(rank - 2).into()]);
    }
    arguments.words(groups.iter().flat_map(|groups| tree(groups)));

    let source = |((input, layout), &packed): ((&View<'_, Buffer>, &Layout), &bool)| Source {
        packed,
        fixed: hoists && layout.strides()[rank - 1] == 0,
        run: run(input.data(), input.dtype(), layout),
    };
    let sources = inputs.iter().zip(input_layouts).zip(packed).map(source).collect();
    partials.gather(gpu, expression.dtype(), |scratch| {
        scratch.into_iter().for_each(|scratch| arguments.output(scratch));
        let cubes = grid.iter().copied().fold(1, usize::saturating_mul);
        gpu.run(Map { expression, rank, flat, batch: plan.batch, sources, first, sinks }, cubes, arguments)
    })
}

/// Where the parts of a sum go: each summed axis counts cubes, and steps over whole copies of the output.
fn in_parts(layout: &Layout, grid: &[usize], len: usize, first: usize) -> Layout {
    let (mut shape, mut strides, mut step) = (layout.shape().to_vec(), layout.strides().to_vec(), len);
    for axis in (0..grid.len()).filter(|&axis| plan::is_summed(layout, axis)) {
        (shape[axis], strides[axis]) = (grid[axis], step as isize);
        step = step.saturating_mul(grid[axis]);
    }
    Layout::new(&shape, &strides, first)
}
