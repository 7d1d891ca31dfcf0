//! `ogive eval`: one op, from one .npz file to another.

mod formula;
mod search;
mod stats;

use std::collections::BTreeMap;
use std::{num::NonZeroUsize, path::PathBuf};

use anyhow::{Context, Result};
use clap::error::ErrorKind;
use comfy_table::{Table, presets};
use ogive_core::stats::{Kind, Method, Side, Ties};
use ogive_core::{Array, View, catalogue};

use crate::timer::Timer;
use crate::{backends, npz};

#[derive(clap::Args)]
pub struct Args {
    /// The op, by its SciPy, NumPy or Stan name. `ogive ops` lists them.
    op: String,
    /// An .npz file with one array for each argument, by name.
    input: PathBuf,
    /// The .npz file to write `value` and any gradients to.
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    place: backends::Place,
    /// Add `d_<arg>`, the gradient of the sum of the value, for each real argument but `weights` and a GLM's `x`.
    #[arg(long)]
    grad: bool,
    /// Add the gradients in these arguments only.
    #[arg(long, value_name = "ARGS", value_delimiter = ',')]
    wrt: Option<Vec<String>>,
    /// Add the gradients, and `d2_<a>_<b>`: each term's second derivative in each pair of those arguments.
    #[arg(long)]
    hessian: bool,
    /// Add the gradients, and `hv_<arg>`: the Hessian of the sum of the value, times the input's arrays `tangent_<arg>`.
    #[arg(long)]
    hessian_vector: bool,
    /// Add a GLM's `information`: minus the Hessian of its total in `alpha`, `beta` and any dispersion.
    #[arg(long)]
    information: bool,
    /// The axes to sum, reduce or sort over [default: all; for sorts, the last]
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    axes: Option<Vec<isize>>,
    /// Keep the reduced axes, at length 1.
    #[arg(long)]
    keepdims: bool,
    /// Time this many calls after a warm-up, and print the median.
    #[arg(long, value_name = "N")]
    repeat: Option<NonZeroUsize>,

    /// Give each element's value, not the total.
    #[arg(long, conflicts_with = "axes", help_heading = "Densities and cdfs")]
    pointwise: bool,
    /// Drop the terms that are constant in these parameters [default: all but the data]
    #[arg(long, value_name = "ARGS", value_delimiter = ',', num_args = 0..=1, require_equals = true)]
    #[arg(help_heading = "Densities and cdfs")]
    propto: Option<Vec<String>>,

    /// The definition of a quantile [default: linear]
    #[arg(long, help_heading = "Statistics")]
    method: Option<Method>,
    /// Leave NaN out.
    #[arg(long, help_heading = "Statistics")]
    skip_nan: bool,
    /// The rank of equal elements: average, min, max, dense or ordinal [default: average]
    #[arg(long, help_heading = "Statistics")]
    ties: Option<Ties>,
    /// Where searchsorted puts a value among equal elements: left or right [default: left]
    #[arg(long, help_heading = "Statistics")]
    side: Option<Side>,
    /// Sort from the largest down.
    #[arg(long, help_heading = "Statistics")]
    descending: bool,
    /// Divide a variance by the count less this [default: 0]
    #[arg(long, help_heading = "Statistics")]
    ddof: Option<usize>,
}

/// The input file's arrays.
struct Inputs(BTreeMap<String, npz::Saved>);

type Results = Vec<(String, Array)>;

pub fn run(args: &Args) -> Result<()> {
    let mut timer = Timer::new(args.repeat);
    let results = match (catalogue::find(&args.op), Kind::find(&args.op)) {
        (Some(op), _) => formula::run(op, args, &mut timer)?,
        (_, Some(kind)) => stats::run(kind, args, &mut timer)?,
        _ if args.op == search::NAME => search::run(args, &mut timer)?,
        _ => anyhow::bail!("there is no op {}; `ogive ops` lists them", args.op),
    };
    npz::write(&args.output, &results)?;
    timer.print()
}

/// Every op with its arguments.
pub fn table() -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(["op", "arguments"]);
    for op in catalogue::ops().iter().chain(catalogue::secondary_ops()) {
        let names = op
            .args()
            .iter()
            .map(|arg| if arg.is_optional() { format!("[{}]", arg.name()) } else { arg.name().into() });
        table.add_row([op.name().to_owned(), names.collect::<Vec<_>>().join(" ")]);
    }
    for &kind in Kind::ALL {
        let optional = if stats::takes_weights(kind) { " [weights]" } else { "" };
        table.add_row([kind.name().to_owned(), stats::arguments(kind).join(" ") + optional]);
    }
    table.add_row([search::NAME.to_owned(), search::ARGUMENTS.join(" ")]);
    table
}

impl Args {
    /// Refuses the options that were given but that are not among those that the op `takes`.
    fn allow(&self, takes: &[&str]) -> Result<()> {
        let given = [
            ("hessian", self.hessian),
            ("hessian-vector", self.hessian_vector),
            ("information", self.information),
            ("axes", self.axes.is_some()),
            ("keepdims", self.keepdims),
            ("pointwise", self.pointwise),
            ("propto", self.propto.is_some()),
            ("method", self.method.is_some()),
            ("skip-nan", self.skip_nan),
            ("ties", self.ties.is_some()),
            ("side", self.side.is_some()),
            ("descending", self.descending),
            ("ddof", self.ddof.is_some()),
        ];
        match given.iter().find(|(option, given)| *given && !takes.contains(option)) {
            Some((option, _)) => Err(clap::Error::raw(
                ErrorKind::ArgumentConflict,
                format!("{} does not take --{option}\n", self.op),
            )
            .into()),
            None => Ok(()),
        }
    }

    /// Reads the named arrays, and makes sure that the `required` ones are there.
    fn read(&self, names: &[&str], required: impl Fn(usize) -> bool) -> Result<Inputs> {
        let arrays = npz::read(&self.input, names)?;
        for (_, &name) in names.iter().enumerate().filter(|&(index, _)| required(index)) {
            arrays.get(name).with_context(|| {
                format!("{}: the array {name} is missing from {}", self.op, self.input.display())
            })?;
        }
        Ok(Inputs(arrays))
    }
}

impl Inputs {
    fn get(&self, name: &str) -> Option<View<'_>> {
        self.0.get(name).map(npz::Saved::view)
    }
}
