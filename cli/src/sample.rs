//! `ogive sample`: draws from a family, whose parameters come from an .npz file.

use std::{num::NonZeroUsize, path::PathBuf};

use anyhow::{Context, Result};
use ogive_core::op::ArgSet;
use ogive_core::sample::{Key, Options, Sampler};
use ogive_core::{Array, Backend, DType, Memory, Typed, View, catalogue};

use crate::backends::{self, Opened};
use crate::npz;
use crate::timer::Timer;

#[derive(clap::Args)]
pub struct Args {
    /// The family, by its Stan name, such as `gamma`.
    family: String,
    /// An .npz file with one array for each parameter, by name.
    input: PathBuf,
    /// The .npz file to write `value` and any gradients to.
    #[arg(short, long)]
    output: PathBuf,
    /// What fixes the draws.
    #[arg(long, value_name = "N")]
    seed: u64,
    /// Axes of repeated draws, which come before those of the parameters.
    #[arg(long, value_delimiter = ',')]
    shape: Vec<usize>,
    /// Add `d_<parameter>`, the pathwise gradient of the sum of the draws, for each parameter.
    #[arg(long)]
    grad: bool,
    #[command(flatten)]
    place: backends::Place,
    /// Time this many calls after a warm-up, and print the median.
    #[arg(long, value_name = "N")]
    repeat: Option<NonZeroUsize>,
}

pub fn run(args: &Args) -> Result<()> {
    let sampler = catalogue::find_sampler(&args.family).with_context(|| {
        let names: Vec<_> = catalogue::samplers().map(|(name, _)| name).collect();
        format!("there is no family {}, only {}", args.family, names.join(", "))
    })?;
    let names: Vec<_> = sampler.args().iter().map(|arg| arg.name()).collect();
    let inputs = npz::read(&args.input, &names)?;
    let views: Vec<_> = names.iter().map(|&name| inputs.get(name).map(npz::Saved::view)).collect();
    let wanted: ArgSet = (0..names.len()).filter(|_| args.grad).collect();
    // Where the parameters do not give a draw's shape, as for LKJ, `--shape` is the whole of it. Any other error recurs.
    let own = sampler.plan(&views, &Options::default()).map(|plan| plan.shape).unwrap_or_default();
    let shape = [&args.shape[..], &own].concat();
    let options = Options::default().shape(&shape).wanted(wanted).checked();

    let (key, mut timer) = (Key::new(args.seed), Timer::new(args.repeat));
    let arrays = match args.place.open()? {
        Opened::Cpu(cpu) => draw(sampler, &cpu, key, &views, &options, &mut timer)?,
        Opened::Gpu(gpu) => {
            let float = if gpu.supports(DType::F64) { DType::F64 } else { DType::F32 };
            let upload = |view: &Option<View<'_>>| {
                // A float might round a number of trials.
                let fits = |view: &View<'_>| {
                    !view.dtype().is_float() && view.to_f64().iter().all(|x| x.abs() <= f64::from(i32::MAX))
                };
                view.as_ref()
                    .map(|view| backends::upload(&gpu, view, if fits(view) { DType::I32 } else { float }))
                    .transpose()
            };
            let resident = views.iter().map(upload).collect::<ogive_core::Result<Vec<_>>>()?;
            let views: Vec<_> = resident.iter().map(|array| array.as_ref().map(Array::view)).collect();
            let mut options =
                options.count_type(if gpu.supports(DType::I64) { DType::I64 } else { DType::I32 });
            if !inputs.values().any(|saved| saved.view().dtype().is_float()) {
                options = options.float_type(float);
            }
            let arrays = draw(sampler, &gpu, key, &views, &options, &mut timer)?;
            arrays.iter().map(|array| gpu.download(&array.view())).collect::<Result<_, _>>()?
        }
    };
    let outputs = ["value".to_owned()].into_iter().chain(names.iter().map(|name| format!("d_{name}")));
    npz::write(&args.output, &outputs.zip(arrays).collect::<Vec<_>>())?;
    timer.print()
}

/// The draws, then any gradients.
fn draw<M: Memory>(
    sampler: &Sampler,
    backend: &dyn Backend<Memory = M>,
    key: Key,
    args: &[Option<View<'_, M>>],
    options: &Options,
    timer: &mut Timer,
) -> Result<Vec<Array<M>>> {
    // A checked call has waited for the device, but not for its last kernel.
    let outputs = timer.run(|| {
        let outputs = sampler.run(backend, key, args, None, options)?;
        backend.synchronize().map(|()| outputs)
    })?;
    Ok(outputs.value.into_iter().chain(outputs.gradients.into_iter().flatten()).collect())
}
