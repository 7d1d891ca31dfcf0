//! The map and log density patterns.

pub(crate) mod counts;
mod tiles;

use ogive_core::{Array, Dims, Element, Layout, Program, Result, Typed, View};

use crate::lanes::Scalar;
use crate::machine::{CompiledProgram, Evaluator, Role};
use crate::sample::Generator;
use crate::{Cpu, access};

/// Shared terms are computed apart if each serves at least this many elements.
const REUSE: usize = 8;
/// The most counts in a table: more would not stay in the cache.
const MAX_TABLE: usize = 2048;

/// The program takes a uniform number from each stream of any `generator`, then the `inputs`.
pub(crate) fn run<F: Scalar>(
    cpu: &Cpu,
    program: &Program,
    generator: Option<Generator>,
    inputs: &[View<'_>],
    outputs: &mut [Array],
) -> Result<()> {
    let (shape, len) = (inputs[0].shape(), inputs[0].layout().len());
    let plain: Vec<_> = inputs.iter().map(role).collect();
    let mut roles = plain.clone();
    let uniform = uniform_values::<F>(inputs, &roles);
    let those = |roles: &[Role], wanted: fn(Role) -> bool| -> Vec<_> {
        inputs.iter().zip(roles).filter(|&(_, &role)| wanted(role)).map(|(input, _)| input.clone()).collect()
    };
    let mut varying = those(&roles, |role| role != Role::Uniform);

    let small = mark_broadcast(inputs, &mut roles);
    let streams = generator.map_or(0, |generator| generator.streams);
    let after_streams = |roles: &[Role]| [&vec![Role::Varying; streams], roles].concat();
    let compiled = CompiledProgram::of(program, &after_streams(&roles), cpu.instruction_set);
    let mut terms = Vec::new();
    let evaluator = if let Some(shared) = &compiled.shared {
        let cut = |layout: &Layout| Layout::new(&small, layout.strides(), layout.offset());
        let repeated: Vec<_> =
            those(&roles, |role| role == Role::Repeated).iter().map(|input| input.with(cut)).collect();
        terms = (0..shared.outputs()).map(|_| access::allocate(F::DTYPE, &small)).collect::<Result<_>>()?;
        tiles::run(
            cpu,
            Evaluator::new(shared, cpu.instruction_set),
            &uniform,
            &small,
            None,
            &repeated,
            &mut terms,
        );
        Evaluator::new(&compiled.main, cpu.instruction_set)
    } else {
        let whole =
            std::iter::repeat_n(false, streams).chain(inputs.iter().map(|input| !input.dtype().is_float()));
        evaluator(cpu, program, after_streams(&plain), whole, table_len(len))
    };
    varying.extend(terms.iter().map(|term| term.view().broadcast_to(shape)));
    tiles::run(cpu, evaluator, &uniform, shape, generator, &varying, outputs);
    Ok(())
}

pub(crate) fn role(input: &View<'_>) -> Role {
    let constant = |(&length, &stride): (&usize, &isize)| length == 1 || stride == 0;
    if input.shape().iter().zip(input.layout().strides()).all(constant) {
        Role::Uniform
    } else {
        Role::Varying
    }
}

pub(crate) fn uniform_values<F: Scalar>(inputs: &[View<'_>], roles: &[Role]) -> Vec<F> {
    let uniform = inputs.iter().zip(roles).filter(|&(_, &role)| role == Role::Uniform);
    uniform.map(|(input, _)| <F as Element>::from_f64(input.get(0))).collect()
}

/// How many counts are worth a table, for this many elements.
pub(crate) fn table_len(elements: usize) -> usize {
    (elements / REUSE).min(MAX_TABLE)
}

/// An evaluator for uniform and varying inputs, with a table if just one of the varying ones is `whole`.
pub(crate) fn evaluator<F: Scalar>(
    cpu: &Cpu,
    program: &Program,
    mut roles: Vec<Role>,
    whole: impl Iterator<Item = bool>,
    table_len: usize,
) -> Evaluator<F> {
    let counts: Vec<_> =
        whole.enumerate().filter(|&(index, whole)| whole && roles[index] == Role::Varying).collect();
    if let [(index, _)] = counts[..]
        && table_len >= 2
    {
        roles[index] = Role::Repeated;
    }
    Evaluator::with_table(program, &roles, table_len, cpu.instruction_set)
}

/// Marks as repeated the smallest inputs whose joint shape is still far smaller than the whole, and returns it.
fn mark_broadcast(inputs: &[View<'_>], roles: &mut [Role]) -> Dims {
    let widened = |small: &[usize], input: &View<'_>| -> Dims {
        let axes = small.iter().zip(input.shape()).zip(input.layout().strides());
        axes.map(|((&small, &full), &stride)| if stride == 0 { small } else { full }).collect()
    };
    let size = |shape: &[usize]| shape.iter().product::<usize>();
    let mut small = Dims::from_elem(1, inputs[0].shape().len());
    // Later arguments first among equals: they are the shapes and dispersions, whose terms are the costly ones.
    let mut order: Vec<_> = (0..inputs.len()).rev().filter(|&index| roles[index] == Role::Varying).collect();
    order.sort_by_key(|&index| size(&widened(&small, &inputs[index])));
    for index in order {
        let joint = widened(&small, &inputs[index]);
        if size(&joint) <= size(inputs[0].shape()) / REUSE {
            (small, roles[index]) = (joint, Role::Repeated);
        }
    }
    small
}
