//! `ogive bench`: the times of the main kernels on every device, as a table, JSON or a page.

mod calls;
mod html;
mod inputs;
mod measure;
mod outcome;
mod rows;
mod table;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use ogive_core::{Backend, DType, Memory};
use regex::Regex;

use crate::backends::{Name, Opened};
use crate::output::Stream;
use crate::report::{files, progress};
use crate::selection::{Device, Selection};
use inputs::Inputs;
use outcome::{Outcome, Run, Status};
use rows::{ROWS, Row};

const TYPES: [DType; 2] = [DType::F32, DType::F64];
const LARGEST_SCALE: f64 = 100.0;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    devices: Selection,
    /// A regular expression for the whole names of ops
    #[arg(long, default_value = ".*", value_name = "PATTERN")]
    op: Regex,
    /// The types to time, of f32 and f64 [default: both]
    #[arg(long, value_delimiter = ',', value_parser = dtype)]
    dtype: Vec<DType>,
    /// Multiply the number of elements by this
    #[arg(long, default_value = "1", value_name = "F", value_parser = scale, allow_negative_numbers = true)]
    scale: f64,
    /// Write every figure to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a self-contained page with charts and tables
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

fn dtype(name: &str) -> Result<DType, &'static str> {
    TYPES.into_iter().find(|dtype| dtype.to_string() == name).ok_or("the types are f32 and f64")
}

fn scale(text: &str) -> Result<f64, String> {
    let scale = text.parse().ok().filter(|&scale| scale > 0.0 && scale <= LARGEST_SCALE);
    scale.ok_or_else(|| format!("it must be a number above 0 and at most {LARGEST_SCALE}"))
}

pub fn run(args: &Args) -> Result<()> {
    // A run can take minutes, so what would spoil it is refused first.
    let stream = files::check(args.json.as_deref(), args.html.as_deref())?;
    let rows = args.rows()?;
    let (devices, absent) = args.devices.open("timed")?;

    let mut runs = Vec::<Run>::new();
    for device in devices {
        let cpu = runs.first().filter(|run| run.name == Name::Cpu);
        let run = match &device.opened {
            Opened::Cpu(backend) => time(backend, &device, &rows, args.scale, cpu, stream),
            Opened::Gpu(backend) => time(backend, &device, &rows, args.scale, cpu, stream),
        };
        runs.push(run?);
    }
    stream.print([&[table::LEGEND.to_owned()], &absent.notes[..]].concat().join("\n"))?;
    if let Some(path) = &args.json {
        let devices: Vec<_> = runs.iter().map(Run::json).collect();
        let version = env!("CARGO_PKG_VERSION");
        let json = serde_json::json!({ "version": version, "scale": args.scale, "devices": devices, "absent": absent.notes });
        files::save(path, &json.to_string())?;
    }
    if let Some(path) = &args.html {
        files::save(path, &html::page(&runs, &absent.notes).into_string())?;
    }
    let failed: usize = runs.iter().map(Run::failures).sum();
    ensure!(failed == 0, "{failed} of the rows failed");
    absent.check()
}

impl Args {
    /// The rows that the filters keep, each in each of its types.
    fn rows(&self) -> Result<Vec<(Row, DType)>> {
        let whole = Regex::new(&format!("^(?:{})$", self.op))?;
        let types = TYPES.into_iter().filter(|dtype| self.dtype.is_empty() || self.dtype.contains(dtype));
        let kept = ROWS.iter().filter(|row| whole.is_match(row.op));
        let rows: Vec<_> = kept.flat_map(|&row| types.clone().map(move |dtype| (row, dtype))).collect();
        let mut names: Vec<_> = ROWS.iter().map(|row| row.op).collect();
        names.dedup();
        ensure!(!rows.is_empty(), "no op matches {}; the ops are {}", self.op, names.join(", "));
        Ok(rows)
    }
}

/// Times the rows on one device, and prints its table as it grows. `cpu` has the same rows.
fn time<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    &Device { name, number, .. }: &Device,
    rows: &[(Row, DType)],
    scale: f64,
    cpu: Option<&Run>,
    stream: Stream,
) -> Result<Run> {
    let (bar, queues) = (progress(&name.label(number), rows.len())?, name != Name::Cpu);
    bar.set_message("copy");
    let copy = Status::of(|| calls::copy(backend, scale, queues));
    let mut run = Run { name, number, description: backend.device(), copy, outcomes: Vec::new() };
    bar.suspend(|| stream.print(table::header(&run)))?;

    for (index, &(row, dtype)) in rows.iter().enumerate() {
        bar.set_message(row.op);
        let status = if backend.supports(dtype) {
            Status::of(|| calls::time(Inputs::new(backend, dtype), &row, &row.scaled(scale), queues))
        } else {
            Status::Skipped(format!("the device has no {dtype}"))
        };
        let both = cpu.and_then(|cpu| cpu.outcomes[index].status.timing()).zip(status.timing());
        let speedup = both.map(|(cpu, own)| cpu.median / own.median);
        let outcome = Outcome { op: row.op, size: row.size(scale), dtype, status, speedup };
        bar.suspend(|| stream.print(table::row(&run, &outcome)))?;
        run.outcomes.push(outcome);
        bar.inc(1);
    }
    bar.finish_and_clear();
    stream.print("")?;
    Ok(run)
}
