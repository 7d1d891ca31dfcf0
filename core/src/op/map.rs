//! Runs a formula through the map pattern, and explains a checked call that gives NaN.

use super::call::given;
use super::formula::Formula;
use super::pointwise::Pass;
use super::{Options, Outputs, diagnose};
use crate::{Array, Backend, Memory, Result, View};

pub(super) fn run<M: Memory>(
    formula: &Formula,
    backend: &dyn Backend<Memory = M>,
    args: &[Option<View<'_, M>>],
    upstream: Option<&View<'_, M>>,
    options: &Options,
) -> Result<Outputs<M>> {
    let pass = Pass::new(formula, args, upstream.is_some(), options)?;
    let (outputs, found_nan) = pass.map(formula, backend, args, upstream)?;
    if found_nan {
        diagnose::check(formula, backend, args)?;
        diagnose::check_value(formula, backend, args, options, outputs.value.as_ref())?;
    }
    Ok(outputs)
}

pub(super) fn hessian_vector<M: Memory>(
    formula: &Formula,
    backend: &dyn Backend<Memory = M>,
    args: &[Option<View<'_, M>>],
    tangents: &[Option<View<'_, M>>],
    upstream: Option<&View<'_, M>>,
    options: &Options,
) -> Result<Vec<Option<Array<M>>>> {
    let moved = given(tangents).map(|(index, _)| index).collect();
    let pass = Pass::new(formula, args, upstream.is_some(), options)?.along(moved);
    let factors = upstream.into_iter().chain(tangents.iter().flatten());
    let (outputs, found_nan) = pass.map(formula, backend, args, factors)?;
    if found_nan {
        diagnose::check(formula, backend, args)?;
        diagnose::check_value(formula, backend, args, options, None)?;
    }
    Ok(outputs.gradients)
}
