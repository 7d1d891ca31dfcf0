//! The generator, and draws from each family.

mod calls;
mod cases;
mod combinators;
mod kernels;
mod laws;
mod vectors;

use ogive_core::sample::{Key, Options, Sampler};
use ogive_core::{Backend, DType, Memory, Result, catalogue};

use crate::Stop;
use crate::cases::Numbers;
use crate::check::{Check, Settings};

type Verdict = std::result::Result<(), Stop>;

/// Between them these have a rejection loop, an implicit gradient, and counts that f32 cannot hold.
const QUICK_ON_GPU: [&str; 2] = ["gamma", "binomial"];

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let (mut checks, is_sample) = (Vec::new(), settings.quick && settings.gpu);
    for &dtype in settings.floats() {
        checks.push(Check::new("random", "reference", dtype, move |c, _| kernels::random(c.backend, dtype)));
        checks
            .push(Check::new("join_counts", "reference", dtype, move |c, _| kernels::join(c.backend, dtype)));
        for (name, _) in catalogue::samplers().filter(|(name, _)| !is_sample || QUICK_ON_GPU.contains(name)) {
            checks.push(Check::new(&format!("{name}_rng"), "law", dtype, move |c, _| {
                laws::check(c, name, dtype)
            }));
        }
        for sampler in combinators::samplers().into_iter().take(if settings.quick { 1 } else { usize::MAX }) {
            checks.push(Check::new(&format!("{}_rng", sampler.name()), "law", dtype, move |c, _| {
                laws::check(c, sampler.name(), dtype)
            }));
        }
        checks.push(Check::new("gamma_rng", "same bits", dtype, move |c, _| calls::same_bits(c, dtype)));
        if !is_sample {
            checks.push(Check::new("sample", "domain", dtype, move |c, _| calls::domain(c.backend, dtype)));
            checks.push(Check::new("sample", "limits", dtype, move |c, _| calls::limits(c.backend, dtype)));
            checks.push(Check::new("sample", "shapes", dtype, move |c, _| calls::shapes(c.backend, dtype)));
            checks.push(Check::new("multinomial_rng", "joint law", dtype, move |c, _| {
                vectors::multinomial(c.backend, dtype)
            }));
            checks.push(Check::new("lkj_corr_cholesky_rng", "joint law", dtype, move |c, _| {
                vectors::lkj(c.backend, dtype)
            }));
        }
    }
    checks
}

fn sampler(name: &str) -> &'static Sampler {
    let combined = || combinators::samplers().into_iter().find(|sampler| sampler.name() == name);
    catalogue::find_sampler(name)
        .or_else(combined)
        .unwrap_or_else(|| panic!("the catalogue has no sampler {name}"))
}

/// Options that every backend can meet.
fn options(dtype: DType, shape: &[usize]) -> Options {
    Options::default().float_type(dtype).count_type(DType::I32).shape(shape)
}

/// The draws of a fixed key, then the wanted gradients.
fn draw<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    name: &str,
    args: &[Numbers],
    upstream: Option<&Numbers>,
    options: &Options,
) -> Result<Vec<Numbers>> {
    let args = args.iter().map(|arg| arg.upload(backend)).collect::<Result<Vec<_>>>()?;
    let upstream = upstream.map(|upstream| upstream.upload(backend)).transpose()?;
    let (views, upstream): (Vec<_>, _) = (
        args.iter().map(|arg| Some(arg.view())).collect(),
        upstream.as_ref().map(|upstream| upstream.view()),
    );
    let outputs = sampler(name).run(backend, Key::new(2718), &views, upstream.as_ref(), options)?;
    let arrays = outputs.value.into_iter().chain(outputs.gradients.into_iter().flatten());
    arrays.map(|array| Numbers::download(backend, &array.view())).collect()
}
