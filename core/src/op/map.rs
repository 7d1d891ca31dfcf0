//! Runs a formula through the map pattern, and explains a checked call that gives NaN.

use super::formula::Formula;
use super::pointwise::Pass;
use super::{Options, Outputs, diagnose};
use crate::{Backend, Memory, Result, View};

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
