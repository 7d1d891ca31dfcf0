//! Writes the CUDA source of every kernel to a folder, with no GPU, for `scripts/cuda/compile.py`.
//!
//! `cuda_sources FOLDER [TEXT]` keeps the calls whose names hold `TEXT`. It also lists each call's
//! launches, host reads and allocations in `counts.csv`.

mod calls;
#[cfg(test)]
mod counts;

use std::{collections::HashSet, env, fs, path::PathBuf};

use anyhow::{Context, Result, anyhow};
use cubecl::Compiler;
use cubecl_cpp::shared::{CompilationOptions, CppCompiler};
use cubecl_cpp::target::Cuda;
use ogive_cubecl::{Gpu, Launch, Log};
use rayon::prelude::*;

fn main() -> Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).context("usage: cuda_sources FOLDER [TEXT]")?);
    let text = env::args().nth(2).unwrap_or_default();
    let (gpu, mut seen, mut kernels) = (Gpu::offline(), HashSet::new(), Vec::new());
    let mut counts = String::from("call,launches,host_reads,allocated_bytes\n");
    for call in calls::all().iter().filter(|call| call.name.contains(&text)) {
        let Log { launches, reads, bytes } = call.log(&gpu).with_context(|| call.name.clone())?;
        counts += &format!("{},{},{reads},{bytes}\n", call.name, launches.len());
        let fresh = launches.into_iter().filter(|launch| seen.insert(launch.id()));
        kernels
            .extend(fresh.enumerate().map(|(index, launch)| (format!("{}.{index}.cu", call.name), launch)));
    }
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("counts.csv"), counts)?;
    kernels.par_iter().try_for_each(|(name, launch)| -> Result<()> {
        Ok(fs::write(folder.join(name), source(launch).with_context(|| name.clone())?)?)
    })?;
    println!("wrote {} kernels to {}", kernels.len(), folder.display());
    Ok(())
}

/// With the options that CubeCL's runtime uses from sm_70 on.
fn source(launch: &Launch) -> Result<String> {
    let mut options = CompilationOptions::default();
    options.supports_features.grid_constants = true;
    let kernel = CppCompiler::<Cuda>::default().compile(launch.define(), &options);
    Ok(kernel.map_err(|error| anyhow!("{error}"))?.to_string())
}
