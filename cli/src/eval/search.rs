//! Evaluates `searchsorted`.

use anyhow::{Result, ensure};
use ogive_core::stats::searchsorted;
use ogive_core::{Array, Backend, DType, Memory, View};

use super::{Args, Results, Timer};
use crate::backends::Opened;

pub const NAME: &str = "searchsorted";
pub const ARGUMENTS: [&str; 2] = ["sorted", "values"];

pub fn run(args: &Args, timer: &mut Timer) -> Result<Results> {
    args.allow(&["side"])?;
    ensure!(!args.grad && args.wrt.is_none(), "{NAME}: it gives indices, so it has no gradient");
    let inputs = args.read(&ARGUMENTS, |_| true)?;
    let [sorted, values] = ARGUMENTS.map(|name| inputs.get(name).expect("it is required"));
    let value = match args.place.open()? {
        Opened::Cpu(cpu) => compute(&cpu, [sorted, values], args, timer)?,
        Opened::Gpu(gpu) => {
            let (sorted, values) = (gpu.upload(&sorted)?, gpu.upload(&values)?);
            gpu.download(&compute(&gpu, [sorted.view(), values.view()], args, timer)?.view())?
        }
    };
    Ok(vec![("value".into(), value)])
}

fn compute<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    [sorted, values]: [View<'_, M>; 2],
    args: &Args,
    timer: &mut Timer,
) -> ogive_core::Result<Array<M>> {
    let index_type = if backend.supports(DType::I64) { DType::I64 } else { DType::I32 };
    timer.run(|| {
        let positions = searchsorted(backend, &sorted, &values, args.side.unwrap_or_default(), index_type)?;
        backend.synchronize()?;
        Ok(positions)
    })
}
