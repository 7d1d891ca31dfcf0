//! `ogive conform`: the conformance suite on every device, as a table, JSON or a page.

mod html;
mod matrix;
mod plot;
mod terminal;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use ogive_conformance::{Outcome, Report, Status, Suite};
use ogive_core::{DType, Memory};
use ogive_cpu::{Cpu, InstructionSet};
use regex::Regex;

use crate::backends::{Name, Opened};
use crate::report::{files, progress};
use crate::selection::{Device, Selection};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    devices: Selection,
    /// A regular expression for the whole names of ops
    #[arg(long, default_value = ".*", value_name = "PATTERN")]
    op: Regex,
    /// A regular expression for the whole names of checks, such as `table`
    #[arg(long, default_value = ".*", value_name = "PATTERN")]
    check: Regex,
    /// The types to check, such as f32 [default: all]
    #[arg(long, value_delimiter = ',', value_parser = dtype)]
    dtype: Vec<DType>,
    /// Keep to small sizes and few variants, and on a GPU to a sample of the ops
    #[arg(long)]
    quick: bool,
    /// Write every outcome and measure to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a self-contained page with the table and plots of the errors
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

fn dtype(name: &str) -> Result<DType, String> {
    let names: Vec<_> = DType::ALL.iter().map(DType::to_string).collect();
    let index = names.iter().position(|known| known == name);
    index.map(|index| DType::ALL[index]).ok_or_else(|| format!("the types are {}", names.join(", ")))
}

/// The reports on one device: for the CPU, one for each instruction set.
struct Run {
    name: Name,
    device: usize,
    reports: Vec<Report>,
}

impl Run {
    fn label(&self) -> String {
        self.name.label(self.device)
    }

    fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.reports.iter().flat_map(|report| &report.outcomes)
    }

    /// Each failure with its device and the command that repeats it.
    fn failures(&self) -> impl Iterator<Item = (&Outcome, &str, String)> {
        let Self { name, device, .. } = self;
        self.reports.iter().flat_map(move |report| {
            let quick = if report.quick { " --quick" } else { "" };
            report.with(Status::Failed).map(move |outcome| {
                let Outcome { op, check, dtype, .. } = outcome;
                let filters = format!(
                    "--op '{}' --check '{}' --dtype {dtype}",
                    regex::escape(op),
                    regex::escape(check)
                );
                (
                    outcome,
                    &*report.device,
                    format!("ogive conform --backend {name} --device {device} {filters}{quick}"),
                )
            })
        })
    }
}

pub fn run(args: &Args) -> Result<()> {
    // A run can take many minutes, so what would spoil it is refused first.
    let stream = files::check(args.json.as_deref(), args.html.as_deref())?;
    let (devices, absent) = args.devices.open("checked")?;

    let mut runs = Vec::new();
    for Device { name, number: device, opened } in devices {
        runs.push(Run { name, device, reports: reports(args, &opened, name)? });
    }
    ensure!(runs.iter().any(|run| run.outcomes().next().is_some()), "no check matches these filters");
    stream.print(terminal::summary(&runs, &absent.notes))?;
    let reports: Vec<_> = runs.iter().flat_map(|run| &run.reports).collect();
    if let Some(path) = &args.json {
        let json = serde_json::json!({ "version": env!("CARGO_PKG_VERSION"), "reports": reports, "absent": absent.notes });
        files::save(path, &json.to_string())?;
    }
    if let Some(path) = &args.html {
        files::save(path, &html::page(&runs, &absent.notes).into_string())?;
    }

    let failed: usize = reports.iter().map(|report| report.with(Status::Failed).count()).sum();
    ensure!(failed == 0, "{failed} of the checks failed");
    let idle = |run: &&Run| !run.reports.iter().any(Report::passes);
    let idle: Vec<_> = runs.iter().filter(idle).map(Run::label).collect();
    ensure!(
        idle.is_empty() || args.devices.is_all() && idle.len() < runs.len(),
        "no check could run on {}",
        idle.join(", ")
    );
    absent.check()
}

fn reports(args: &Args, opened: &Opened, name: Name) -> Result<Vec<Report>> {
    if let Opened::Gpu(gpu) = opened {
        return Ok(vec![report(args, Suite::gpu(gpu).peer(&Cpu::new()), &name.to_string())?]);
    }
    let sets = InstructionSet::available();
    let on_set = |index: usize| {
        let threads = |count| Ok::<_, ogive_core::Error>(Cpu::with_threads(count)?.using(sets[index]));
        let (cpu, twins) = (Cpu::new().using(sets[index]), [threads(1)?, threads(2)?, threads(7)?]);
        let peer = Cpu::new().using(sets[(index + 1) % sets.len()]);
        let suite = twins.iter().fold(Suite::cpu(&cpu).peer(&peer), |suite, twin| suite.twin(twin));
        report(args, suite, &format!("{name}, {}", sets[index]))
    };
    (0..sets.len()).map(on_set).collect()
}

fn report<M: Memory>(args: &Args, suite: Suite<'_, M>, label: &str) -> Result<Report> {
    let suite = suite
        .misuse(true)
        .whole_range(true)
        .quick(args.quick)
        .dtypes(&args.dtype)
        .ops(args.op.as_str())?
        .checks(args.check.as_str())?;
    let bar = progress(label, suite.list().len())?;
    let report = suite.run(|outcome| {
        bar.set_message(outcome.op.clone());
        bar.inc(1);
    });
    bar.finish_and_clear();
    Ok(report)
}
