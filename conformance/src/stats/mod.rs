//! The checks of reductions, sorts and quantiles.

mod case;
mod edges;
mod errors;
mod inputs;
mod numpy;
mod range;
mod reference;
mod search;
mod shapes;
mod spec;

use ogive_core::Memory;

use crate::check::{Check, Settings};

pub(crate) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    [numpy::checks, shapes::checks, edges::checks, range::checks, search::checks, errors::checks]
        .iter()
        .flat_map(|checks| checks(settings))
        .filter(|check| settings.whole_range || check.name != "range")
        .collect()
}
