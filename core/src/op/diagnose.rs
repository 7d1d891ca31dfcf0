//! Finds and words the first broken rule. Only a call that has already failed comes here.

use super::formula::{Formula, Results};
use super::{Arg, ArgSet, Function, Op, Options, arrays, pointwise};
use crate::real::{Num, Real, select};
use crate::{Array, Backend, DType, Dims, Memory, Result, Typed, View, error::fail};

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
    let plan = pointwise::plan(formula, args, &Options::default())?;
    if plan.terms.contains(&0) {
        return Ok(());
    }
    let program = formula.program(pointwise::variant(&plan, args, Results::BrokenRule));
    let inputs: Vec<_> = args.iter().flatten().map(|arg| arg.broadcast_to(&plan.terms)).collect();
    let mut broken = [backend.allocate(DType::F32, &plan.terms)?];
    backend.map(program, &inputs, &mut broken)?;
    let broken = backend.download(&broken[0].view())?;
    let positions = broken.values::<f32>().iter().enumerate();
    let (rule, element) =
        positions.map(|(element, &rule)| (rule as usize, element)).min().expect("not empty");
    let Some(&(arg, text)) = formula.rule_list().get(rule) else { return Ok(()) };

    let name = formula.args[arg].name();
    let Some(Some(view)) = args.get(arg) else { fail!(Domain, "{name} must be {text}") };
    let index = index_within(view.shape(), &plan.terms, element);
    let one = view.with(|layout| {
        index.iter().enumerate().fold(layout.clone(), |l, (axis, &i)| l.narrowed(axis, i..i + 1))
    });
    let value = backend.download(&one)?.view().get(0);
    // As short as the value's own type allows: 0.1, not 0.10000000149.
    let value = match view.dtype() {
        DType::F64 => format!("{value:?}"),
        dtype if dtype.is_float() => format!("{:?}", value as f32),
        _ => value.to_string(),
    };
    let index = &index[..index.len().saturating_sub(lifted.contains(arg).into())];
    let at = if view.layout().len() == 1 && plan.terms.iter().any(|&length| length > 1) || index.is_empty() {
        String::new()
    } else {
        format!("{index:?}")
    };
    fail!(Domain, "{name}{at} is {}, but must be {text}", value.trim_end_matches(".0"))
}

/// The index into `shape` of what broadcasting puts at the row-major place `element` of `terms`.
fn index_within(shape: &[usize], terms: &[usize], mut element: usize) -> Dims {
    let mut index = Dims::from(shape);
    for (own, &length) in index.iter_mut().rev().zip(terms.iter().rev()) {
        *own = element % length % *own;
        element /= length;
    }
    index
}

/// Weights for an argument of this `shape` alone: not 0 where any term that uses an element has a weight.
///
/// Checking the argument against all the weights would take memory for their broadcast.
pub(super) fn counted<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    weights: Option<View<'_, M>>,
    shape: &[usize],
) -> Result<Option<Array<M>>> {
    struct Counts;
    impl Function<1> for Counts {
        const NAME: &'static str = "counts";
        const ARGS: [Arg; 1] = [Arg::WEIGHTS];
        fn value<R: Real>([weight]: [Num<R>; 1]) -> Num<R> {
            select(weight.eq(0.0), 0.0, 1.0)
        }
    }
    let Some(weights) = weights else { return Ok(None) };
    let lengths = weights.shape().iter().rev().zip(shape.iter().rev()).rev();
    let kept: Dims = lengths.map(|(&of_weights, &own)| if own == 1 { 1 } else { of_weights }).collect();
    let dtype = if weights.dtype() == DType::F64 { DType::F64 } else { DType::F32 };
    arrays::apply(backend, Op::function::<Counts, _>(), [weights], dtype, &kept).map(Some)
}
