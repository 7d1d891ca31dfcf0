//! The checks. A module joins the suite with one line in [`all`].

mod broadcast;
mod cholesky;
mod combinators;
mod constraints;
mod counts;
mod differences;
mod errors;
mod fit;
mod glm;
mod hessian;
mod limits;
mod linear;
mod map;
mod memory;
mod misuse;
mod peer;
mod probe;
mod products;
mod propto;
mod repeat;
mod rows;
mod sample;
mod secondary;
mod sums;
mod tables;

use ogive_core::{DType, Memory, Op, catalogue};

use crate::cases::{Call, Numbers, Random};
use crate::check::{Check, Settings};
use crate::table::Table;
use crate::{Stop, ops};

/// The axes to sum over, if any.
type Axes<'a> = Option<&'a [isize]>;

pub(crate) fn all<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let modules = [
        memory::checks,
        map::checks,
        linear::checks,
        cholesky::checks,
        constraints::checks,
        tables::checks,
        secondary::checks,
        combinators::checks,
        broadcast::checks,
        differences::checks,
        hessian::checks,
        peer::checks,
        sums::checks,
        products::checks,
        propto::checks,
        glm::checks,
        rows::checks,
        fit::checks,
        counts::checks,
        limits::checks,
        errors::checks,
        misuse::checks,
        repeat::checks,
        sample::checks,
        crate::stats::checks,
    ];
    modules.iter().flat_map(|checks| checks(settings)).collect()
}

/// An op that a check names.
fn named(name: &str) -> &'static Op {
    catalogue::find(name).unwrap_or_else(|| panic!("the catalogue has no {name}"))
}

/// Each op that passes `test` and takes one number for each argument, in each of the float types.
fn elementwise(settings: Settings, test: impl Fn(&Op) -> bool) -> Vec<(&'static Op, DType)> {
    let chosen = ops().iter().filter(|op| test(op) && Table::is_elementwise(op));
    chosen.flat_map(|&op| settings.floats().iter().map(move |&dtype| (op, dtype))).collect()
}

/// A pointwise call on `len` points of the op's everyday region, each real argument moved by up to `jitter` of itself.
fn everyday(
    op: &'static Op,
    dtype: DType,
    len: usize,
    jitter: f64,
    random: &mut Random,
) -> Result<Call, Stop> {
    let table = Table::of(op, dtype)?;
    let (region, mut call) = (table.everyday(), Call::new(op));
    for (name, column) in table.args.iter().zip(&region.inputs) {
        let jitter = if op.args()[op.position(name)?].is_discrete() { 0.0 } else { jitter };
        let at = |index| column[index % region.points] * random.even(1.0 - jitter, 1.0 + jitter);
        call = call.with(name, Numbers::new(dtype, &[len], at));
    }
    Ok(call)
}
