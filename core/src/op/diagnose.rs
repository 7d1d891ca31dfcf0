//! Finds and words the first broken rule. Only a call that has already failed comes here.

use std::ops::Range;

use super::counts::Digits;
use super::formula::{Formula, Results, Variant};
use super::{Arg, ArgSet, Options, arrays, pointwise};
use crate::map_step::IS_NONZERO;
use crate::{Array, Backend, DType, Dims, Memory, Result, Typed, View, error::fail, with_element};

/// Fails on the first rule, in the order of the arguments, that some element breaks, and names the first such.
pub(super) fn check<M: Memory>(
    formula: &Formula,
    backend: &dyn Backend<Memory = M>,
    args: &[Option<View<'_, M>>],
) -> Result<()> {
    check_lifted(formula, backend, args, ArgSet::NONE)
}

/// [`check`], where the `lifted` arguments have a last axis that the caller's own did not have.
pub(super) fn check_lifted<M: Memory>(
    formula: &Formula,
    backend: &dyn Backend<Memory = M>,
    args: &[Option<View<'_, M>>],
    lifted: ArgSet,
) -> Result<()> {
    let mut plan = pointwise::plan(formula, args, &Options::default())?;
    // Integers that are checked on their own need no f64.
    if !backend.supports(plan.dtype) {
        plan.dtype = DType::F32;
    }
    for (rule, (arg, text)) in formula.rule_list().into_iter().enumerate() {
        let variant = pointwise::variant(&plan, args, Results::Breaks(rule));
        let Some(place) = first_marked(formula, variant, backend, args, &plan.terms)? else { continue };
        let name = formula.args[arg].name();
        let Some(Some(view)) = args.get(arg) else { fail!(Domain, "{name} must be {text}") };
        let own = place.iter().rev().zip(view.shape().iter().rev()).rev();
        let index: Dims = own.map(|(&at, &length)| at % length).collect();
        let value = spelled(backend, view, &index)?;
        let index = &index[..index.len().saturating_sub(lifted.contains(arg).into())];
        let is_shared = view.layout().len() == 1 && plan.terms.iter().any(|&length| length > 1);
        let at = if is_shared || index.is_empty() { String::new() } else { format!("{index:?}") };
        fail!(Domain, "{name}{at} is {value}, but must be {text}");
    }
    Ok(())
}

/// For a call that breaks no rule, though the sum of its terms is NaN: fails if a term or a sum in its `value` is NaN.
pub(super) fn check_value<M: Memory>(
    formula: &Formula,
    backend: &dyn Backend<Memory = M>,
    args: &[Option<View<'_, M>>],
    options: &Options,
    value: Option<&Array<M>>,
) -> Result<()> {
    let plan = pointwise::plan(formula, args, options)?;
    let variant = Variant { propto: options.propto, ..pointwise::variant(&plan, args, Results::Undefined) };
    if let Some(place) = first_marked(formula, variant, backend, args, &plan.terms)? {
        let at = if place.is_empty() { String::new() } else { format!(" at {:?}", &place[..]) };
        fail!(Domain, "the formula gives NaN{at}, as it does {}", formula.cause_of_nan);
    }
    // The two infinities may have gone into different sums.
    let Some(value) = value else { return Ok(()) };
    if arrays::has_nan(backend, value)? {
        fail!(Domain, "a total is NaN, as it has both inf and -inf among its terms");
    }
    Ok(())
}

/// The index of the first term for which the variant gives 1 and not 0.
///
/// It is found by bisection on totals, as a broadcast may have far more terms than memory holds.
fn first_marked<M: Memory>(
    formula: &Formula,
    variant: Variant,
    backend: &dyn Backend<Memory = M>,
    args: &[Option<View<'_, M>>],
    terms: &[usize],
) -> Result<Option<Dims>> {
    let digits = Digits::new(backend, &formula.args, args, variant.dtype)?;
    let program = formula.program(digits.of(variant));
    if terms.contains(&0) || program.code().body.results[0].number() == Some(0.0) {
        return Ok(None);
    }
    let inputs: Vec<_> =
        args.iter().flatten().map(|arg| arg.broadcast_to(terms)).chain(digits.views(terms)).collect();
    let has_mark = |part: &[Range<usize>]| {
        let inputs: Vec<_> = inputs.iter().map(|input| narrowed(input, part.iter().cloned())).collect();
        let mut total = [backend.allocate(variant.dtype, &vec![1; terms.len()])?];
        backend.map(program, &inputs, &mut total)?;
        Ok(backend.download(&total[0].view())?.view().get(0) > 0.0)
    };
    let mut part: Vec<_> = terms.iter().map(|&length| 0..length).collect();
    if !has_mark(&part)? {
        return Ok(None);
    }
    while let Some(axis) = part.iter().position(|range| range.len() > 1) {
        let (middle, end) = (part[axis].start.midpoint(part[axis].end), part[axis].end);
        part[axis].end = middle;
        if !has_mark(&part)? {
            part[axis] = middle..end;
        }
    }
    Ok(Some(part.iter().map(|range| range.start).collect()))
}

fn narrowed<'a, M: Memory>(view: &View<'a, M>, ranges: impl Iterator<Item = Range<usize>>) -> View<'a, M> {
    view.with(|whole| {
        ranges.enumerate().fold(whole.clone(), |part, (axis, range)| part.narrowed(axis, range))
    })
}

/// One element, as short as its own type allows: 0.1, not 0.10000000149.
fn spelled<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    view: &View<'_, M>,
    index: &[usize],
) -> Result<String> {
    let one = backend.download(&narrowed(view, index.iter().map(|&at| at..at + 1)))?;
    let text = with_element!(one.dtype(), T => format!("{:?}", one.values::<T>()[0]));
    Ok(text.trim_end_matches(".0").into())
}

/// Weights for an argument of this `shape` alone: not 0 where any term that uses an element has a weight.
///
/// Checking the argument against all the weights would take memory for their broadcast.
pub(super) fn counted<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    weights: Option<View<'_, M>>,
    shape: &[usize],
) -> Result<Option<Array<M>>> {
    let Some(weights) = weights else { return Ok(None) };
    let lengths = weights.shape().iter().rev().zip(shape.iter().rev()).rev();
    let kept: Dims = lengths.map(|(&of_weights, &own)| if own == 1 { 1 } else { of_weights }).collect();
    let dtype = if weights.dtype() == DType::F64 { DType::F64 } else { DType::F32 };
    IS_NONZERO.run(backend, &[weights], dtype, &kept).map(Some)
}

impl Arg {
    /// Fails on the first of these `values` that is outside the domain, unless all its `weights` are 0.
    pub(crate) fn check<M: Memory>(
        self,
        backend: &dyn Backend<Memory = M>,
        values: &View<'_, M>,
        weights: Option<View<'_, M>>,
        weights_shape: &[usize],
    ) -> Result<()> {
        let counted = counted(backend, weights, weights_shape)?;
        check(Formula::domain_of(self), backend, &[Some(values.clone()), counted.as_ref().map(Array::view)])
    }
}
