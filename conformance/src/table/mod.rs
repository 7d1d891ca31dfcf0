//! Holds an op to its table of values and gradients, which mpmath computed.

mod file;
mod judge;
mod sample;

use std::collections::HashMap;

use include_dir::{Dir, include_dir};
use ogive_core::{Backend, DType, Interner, Memory, Op};
use serde::Deserialize;

pub use sample::everyday;

use crate::error::Truth;
use crate::{Budget, Outcome, Stop};

static TABLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/tables");

const TANGENT: &str = "tangent_";

/// The types that tables are made for.
pub(crate) const DTYPES: [DType; 2] = [DType::F64, DType::F32];

/// The built-in table of an op, as an `.npz` file. A GLM of an elementwise density has none: it is held to that.
pub(crate) fn file(op: &Op) -> Option<&'static [u8]> {
    TABLES.get_file(format!("{}.npz", op.name())).map(|file| file.contents())
}

/// The files of single points that are pinned for an op.
fn corners(op: &Op) -> impl Iterator<Item = &'static [u8]> {
    let folders = TABLES.get_dir("corners").into_iter().flat_map(Dir::dirs);
    let files =
        folders.filter_map(|folder| folder.get_file(folder.path().join(format!("{}.npz", op.name()))));
    files.map(|file| file.contents())
}

/// Holds `op` to a file from the generator, in place of its built-in table.
pub fn check_file<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    op: &'static Op,
    dtype: DType,
    budget: Budget,
    file: &[u8],
) -> Outcome {
    Outcome::of(op.name(), "table", dtype, |record| {
        Table::read(file, dtype)?.judge(backend, op, budget, record)
    })
}

/// The cases of one op in one type.
pub(crate) struct Table {
    pub dtype: DType,
    /// The op's, then any tangents, each named for its argument after [`TANGENT`].
    pub args: Vec<String>,
    /// `value`, then `d_` and the name of each real argument; or `d2_` and the names of each pair of them; or with
    /// tangents, `hv_` and the name of each.
    pub outputs: Vec<String>,
    pub regions: Vec<Region>,
}

pub(crate) struct Region {
    pub name: String,
    pub kind: Kind,
    pub points: usize,
    /// Of each argument, at one point.
    pub shapes: Vec<Vec<usize>>,
    /// For each argument, its numbers point by point.
    pub inputs: Vec<Vec<f64>>,
    /// Likewise for each output. An edge case may leave a gradient open.
    pub expected: Vec<Vec<Option<Expected>>>,
    /// For an output with a known miss, the error on the CPU above which it fails.
    pub ceilings: HashMap<String, f64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Sampled,
    /// The value gets no allowance for its conditioning.
    Strict,
    /// Stated results, among them infinities and NaN.
    Edges,
}

#[derive(Clone, Copy)]
pub(crate) struct Expected {
    pub truth: Truth,
    /// Whether this is a zero whose sign matters.
    pub signed: bool,
}

impl Table {
    /// The built-in table of an op, which is read once.
    pub fn of(op: &Op, dtype: DType) -> Result<&'static Self, Stop> {
        static READ: Interner<(String, DType), Table> = Interner::new();
        READ.try_get(&(op.name().into(), dtype), || Self::sampled(op, dtype))
    }

    /// The built-in table of an op, followed by its corners, which so run in the same kernels.
    pub fn with_corners(op: &Op, dtype: DType) -> Result<Self, Stop> {
        let mut table = Self::sampled(op, dtype)?;
        for file in corners(op) {
            table.regions.extend(Self::read(file, dtype)?.regions);
        }
        Ok(table)
    }

    /// The built-in table of an op's second derivatives.
    pub fn of_hessian(op: &Op, dtype: DType) -> Result<Self, Stop> {
        let file = TABLES.get_file(format!("hessian/{}.npz", op.name()));
        let file =
            file.ok_or_else(|| Stop::Failed(format!("{} has no table of second derivatives", op.name())))?;
        Self::read(file.contents(), dtype)
    }

    /// A built-in table of what the catalogue does not list: a transform of a constraint, or an op of a combinator.
    pub fn in_folder(folder: &str, name: &str, dtype: DType) -> Result<Self, Stop> {
        let file = TABLES.get_file(format!("{folder}/{name}.npz"));
        Self::read(file.ok_or_else(|| Stop::Failed(format!("{name} has no table")))?.contents(), dtype)
    }

    fn is_hessian(&self) -> bool {
        self.outputs[0] != "value"
    }

    fn is_product(&self) -> bool {
        self.args.iter().any(|name| name.starts_with(TANGENT))
    }

    /// Whether `op` has a table in which each argument is one number for each point.
    pub fn is_elementwise(op: &Op) -> bool {
        let plain = |region: &Region| region.shapes.iter().all(Vec::is_empty);
        Self::of(op, DType::F32).is_ok_and(|table| table.regions.iter().all(plain))
    }

    /// The region that other checks draw their inputs from.
    pub fn everyday(&self) -> &Region {
        &self.regions[0]
    }

    fn sampled(op: &Op, dtype: DType) -> Result<Self, Stop> {
        Self::read(file(op).ok_or_else(|| Stop::Failed(format!("{} has no table", op.name())))?, dtype)
    }

    fn read(bytes: &[u8], dtype: DType) -> Result<Self, Stop> {
        file::read(bytes, dtype).map_err(|error| Stop::Failed(format!("the table cannot be read: {error}")))
    }
}
