//! The `ogive` command.

mod backends;
mod bench;
mod conform;
mod eval;
mod fit;
mod npz;
mod output;
mod report;
mod sample;
mod selection;
mod timer;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use output::Stream;

/// Ogive's statistics kernels from the command line.
#[derive(Parser)]
#[command(name = "ogive", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run one op on the arrays of a NumPy .npz file.
    Eval(eval::Args),
    /// Fit a GLM to the arrays of a NumPy .npz file.
    Fit(fit::Args),
    /// Draw from a family, whose parameters are the arrays of a NumPy .npz file.
    Sample(sample::Args),
    /// Check that each device gives the right numbers.
    Conform(conform::Args),
    /// Time the main kernels on each device, beside its copy bandwidth and the CPU.
    Bench(bench::Args),
    /// List the devices of each backend.
    Devices,
    /// List the ops that `eval` takes, with their arguments.
    Ops,
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    // The suite must test today's compiler, and its kernels would fill gigabytes.
    #[cfg(feature = "cuda")]
    if !matches!(command, Command::Conform(_)) {
        backends::keep_compiled_kernels();
    }
    let result = match command {
        Command::Eval(args) => eval::run(&args),
        Command::Fit(args) => fit::run(&args),
        Command::Sample(args) => sample::run(&args),
        Command::Conform(args) => conform::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Devices => Stream::Out.print(backends::table()),
        Command::Ops => Stream::Out.print(eval::table()),
    };
    if let Some(failure) = ogive_cpu::thread_failure() {
        eprintln!("warning: {failure}; one thread did the work");
    }
    let Err(error) = result else { return ExitCode::SUCCESS };
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
