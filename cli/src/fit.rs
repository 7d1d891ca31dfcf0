//! `ogive fit`: a GLM, from one .npz file to another.

use std::{num::NonZeroUsize, path::PathBuf};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use ogive_core::fit::parts::Batch;
use ogive_core::fit::{Data, Fit, Model};
use ogive_core::op::ArgRole;
use ogive_core::{Backend, DType, Memory, Typed, View, catalogue};

use crate::backends::{self, Opened};
use crate::npz;
use crate::output::Stream;
use crate::timer::Timer;

#[derive(clap::Args)]
pub struct Args {
    /// A GLM, such as neg_binomial_2_log_glm_lpmf. `ogive ops` lists them.
    op: String,
    /// An .npz file with `y` and `x`, and any of `n`, `offset`, `weights` and a dispersion to hold fixed.
    input: PathBuf,
    /// The .npz file to write the estimates to, with their standard errors.
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    place: backends::Place,
    /// Hold `alpha` at 0.
    #[arg(long)]
    no_intercept: bool,
    /// Add this times the sum of squares of `beta` to the deviance.
    #[arg(long, value_name = "PENALTY", default_value_t = 0.0, allow_negative_numbers = true)]
    ridge: f64,
    /// Fit the dispersion by the Cox-Reid adjusted profile likelihood.
    #[arg(long)]
    cox_reid: bool,
    /// Give the sandwich covariance, and not the inverse of the observed information.
    #[arg(long)]
    sandwich: bool,
    /// The most Newton steps for one response [default: 100]
    #[arg(long, value_name = "N")]
    max_steps: Option<NonZeroUsize>,
    /// The names of the columns of `x`, for the table.
    #[arg(long, value_delimiter = ',')]
    names: Option<Vec<String>>,
    /// Time this many fits after a warm-up, and print the median.
    #[arg(long, value_name = "N")]
    repeat: Option<NonZeroUsize>,
}

pub fn run(args: &Args) -> Result<()> {
    let op = catalogue::find(&args.op)
        .with_context(|| format!("there is no op {}; `ogive ops` lists them", args.op))?;
    anyhow::ensure!(
        op.position_of(ArgRole::Design).is_some(),
        "{} is not a GLM, so it cannot be fitted",
        args.op
    );
    let is_input = |role| match role {
        ArgRole::Intercept | ArgRole::Coefficients => false,
        role => role != ArgRole::Parameter || op.base_density().is_some(),
    };
    let names: Vec<_> = op.args().iter().filter(|arg| is_input(arg.role())).map(|arg| arg.name()).collect();
    let saved = npz::read(&args.input, &names)?;
    let array = |name| {
        let missing = || format!("{}: the array {name} is missing from {}", args.op, args.input.display());
        saved.get(name).map(npz::Saved::view).with_context(missing)
    };
    let (x, is_matrix) = (array("x")?, array("y")?.shape().len() > 1);
    let others: Vec<_> = saved
        .iter()
        .filter(|(name, _)| *name != "x")
        .map(|(name, array)| (name.as_str(), array.view()))
        .collect();

    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} responses, {msg} passes {elapsed}")?;
    let (bar, mut timer) = (ProgressBar::no_length().with_style(style), Timer::new(args.repeat));
    let model = args.model(Model::new(op), bar.clone());
    let fits = match args.place.open()? {
        Opened::Cpu(cpu) => timer.run(|| fit(&model, &cpu, x.clone(), others.iter().cloned())),
        Opened::Gpu(gpu) => timer.run(|| {
            let floats = saved.values().map(|array| array.view().dtype()).filter(|dtype| dtype.is_float());
            let float = floats.map(DType::computed_in).max().unwrap_or(DType::F32);
            let upload = |view| backends::upload(&gpu, view, float);
            let resident = others.iter().map(|(_, view)| upload(view)).collect::<Result<Vec<_>, _>>()?;
            fit(
                &model,
                &gpu,
                upload(&x)?.view(),
                others.iter().zip(&resident).map(|((name, _), array)| (*name, array.view())),
            )
        }),
    };
    bar.finish_and_clear();
    let fits = fits?;

    let batch = Batch { fits: &fits, is_matrix };
    let arrays =
        batch.names(&others).into_iter().map(|name| Ok((name.clone(), batch.array(&name, &others)?)));
    npz::write(&args.output, &arrays.collect::<Result<Vec<_>>>()?)?;
    Stream::Out.print(if let [fit] = &fits[..] {
        fit.to_string()
    } else {
        batch.counts(|at| at.to_string())
    })?;
    timer.print()
}

fn fit<'a, M: Memory>(
    model: &Model,
    backend: &'a dyn Backend<Memory = M>,
    x: View<'a, M>,
    others: impl Iterator<Item = (&'a str, View<'a, M>)>,
) -> ogive_core::Result<Vec<Fit>> {
    model.fit_many(&others.fold(Data::at(backend, x), |data, (name, view)| data.given(name, view)))
}

impl Args {
    fn model(&self, mut model: Model, bar: ProgressBar) -> Model {
        if self.no_intercept {
            model = model.no_intercept();
        }
        if self.cox_reid {
            model = model.cox_reid();
        }
        if self.sandwich {
            model = model.sandwich();
        }
        if let Some(steps) = self.max_steps {
            model = model.max_steps(steps.get());
        }
        if let Some(names) = &self.names {
            model = model.names(names);
        }
        model.ridge(self.ridge).progress(move |progress| {
            bar.set_length(progress.responses as u64);
            bar.set_message(progress.passes.to_string());
            bar.set_position(progress.finished as u64);
        })
    }
}
