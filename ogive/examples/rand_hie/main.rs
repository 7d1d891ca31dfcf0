//! Fits a negative binomial regression to the RAND Health Insurance Experiment's counts of visits to a doctor.
//!
//! `cargo run --example rand_hie -- --device wgpu` fits it on a GPU.

#[path = "../common/mod.rs"]
mod common;
mod data;
mod model;

use anyhow::Result;
use clap::Parser;
use comfy_table::{CellAlignment, Table, presets};
use common::Target;
use data::{PUBLISHED, PUBLISHED_LOG_LIKELIHOOD};

/// Fits a negative binomial regression to the RAND Health Insurance Experiment
#[derive(Parser)]
struct Flags {
    /// Where to compute: in f32 on wgpu, and otherwise in f64
    #[arg(long, default_value = "cpu")]
    device: Target,
}

fn main() -> Result<()> {
    let target = Flags::parse().device;
    let (y, x) = data::load(&target.open()?, target.float())?;
    let fit = model::fit(&y, x);

    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(["", "estimate", "published"]);
    let total = (("log-likelihood", PUBLISHED_LOG_LIKELIHOOD), fit.log_likelihood);
    for ((name, published), estimate) in PUBLISHED.into_iter().zip(fit.estimates).chain([total]) {
        table.add_row([name.to_owned(), format!("{estimate:.6}"), format!("{published:.6}")]);
    }
    table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    println!("{} rows on {target:?}, in {}\n{table}", y.dims()[0], target.float().name());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_published(target: Target, tolerance: f64, total_tolerance: f64) {
        let Some(device) = target.open_or_skip() else { return };
        let (y, x) = data::load(&device, target.float()).unwrap();
        let fit = model::fit(&y, x);
        assert_eq!(fit.estimates.len(), PUBLISHED.len());
        for ((name, published), estimate) in PUBLISHED.into_iter().zip(fit.estimates) {
            assert!((estimate - published).abs() < tolerance, "{name} is {estimate}, not {published}");
        }
        assert!(
            (fit.log_likelihood - PUBLISHED_LOG_LIKELIHOOD).abs() < total_tolerance,
            "{}",
            fit.log_likelihood
        );
    }

    #[test]
    fn f64_on_the_cpu_gives_the_published_fit() {
        assert_published(Target::Cpu, 1e-5, 1e-4);
    }

    #[test]
    fn a_poisson_regression_reaches_its_published_log_likelihood() {
        use ogive::burn::{module::Param, tensor::Tensor};

        let (y, x) = data::load(&Target::Cpu.open().unwrap(), Target::Cpu.float()).unwrap();
        let (x, _) = model::standardise(x);
        let start = [1, x.dims()[1]]
            .map(|length| Param::from_tensor(Tensor::zeros([length], (&x.device(), x.dtype()))));
        let (_, total) = common::maximise(start, |[alpha, beta]: &[Param<Tensor<1>>; 2]| {
            ogive::dist::PoissonLog::glm(&x, alpha.val(), beta.val()).log_likelihood(&y)
        });
        assert!((total + 62419.588535).abs() < 1e-3, "{total}");
    }

    #[test]
    fn f32_on_wgpu_gives_the_published_fit() {
        assert_published(Target::Wgpu, 1e-3, 0.05);
    }
}
