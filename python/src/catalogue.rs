//! The catalogue, for the script that writes the Python functions and classes, and for the other libraries' distributions.

use ogive_core::{Interner, Op, Result, catalogue, stats};
use pyo3::prelude::*;
use serde::Serialize;

use crate::error::{fail, guarded};

pub fn op(name: &String) -> Result<&'static Op> {
    static OPS: Interner<String, &Op> = Interner::new();
    let find = || match catalogue::find(name) {
        Some(op) => Ok(op),
        None => fail!(Unsupported, "Ogive has no {name}"),
    };
    OPS.try_get(name, find).copied()
}

#[pyfunction]
pub fn op_names() -> Vec<&'static str> {
    catalogue::ops().iter().chain(catalogue::secondary_ops()).map(|op| op.name()).collect()
}

#[pyfunction]
pub fn statistic_names() -> Vec<&'static str> {
    stats::Kind::ALL.iter().map(|kind| kind.name()).collect()
}

#[derive(Serialize)]
struct Description {
    kind: String,
    /// The density that it is made from.
    base: Option<&'static str>,
    args: Vec<Argument>,
}

#[derive(Serialize)]
struct Argument {
    name: &'static str,
    role: String,
    domain: &'static str,
    ends: [f64; 2],
    discrete: bool,
    optional: bool,
    row_axes: usize,
}

/// An op's kind and arguments.
#[pyfunction]
pub fn describe(py: Python<'_>, name: String) -> PyResult<Bound<'_, PyAny>> {
    let op = guarded(|| op(&name))?;
    let args = op.args().iter().enumerate().map(|(index, arg)| Argument {
        name: arg.name(),
        role: format!("{:?}", arg.role()),
        domain: arg.domain().text(),
        ends: arg.domain().ends(),
        discrete: arg.is_discrete(),
        optional: arg.is_optional(),
        row_axes: op.row_axes(index),
    });
    let (kind, base) = (format!("{:?}", op.kind()), op.base_density().map(Op::name));
    Ok(pythonize::pythonize(py, &Description { kind, base, args: args.collect() })?)
}
