//! `searchsorted`, of sorted elements and values.

use ogive_core::stats::searchsorted;
use ogive_core::{Array, Result, View};
use serde::Deserialize;

use super::{Context, Derivative, Evaluate, Type, Types};
use crate::error::fail;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    side: String,
}

impl Evaluate for Search {
    fn name(&self) -> &str {
        "searchsorted"
    }

    fn plan(&self, args: &[Type], types: Types) -> Result<Vec<Type>> {
        Ok(vec![(types.integer, args[1].1.clone())])
    }

    fn value(&self, Context { cpu, types, .. }: &Context, args: &[View<'_>]) -> Result<Vec<Array>> {
        Ok(vec![searchsorted(cpu, &args[0], &args[1], self.side.parse()?, types.integer)?])
    }

    fn differentiable(&self, _: usize) -> Result<Vec<usize>> {
        Ok(Vec::new())
    }

    fn derivative(&self, _: &Context, _: &[View<'_>], _: &Derivative<'_>) -> Result<Vec<Array>> {
        fail!(Argument, "searchsorted gives indices, so it has no gradient")
    }
}
