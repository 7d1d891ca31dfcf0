//! Fits a negative binomial regression to the RAND Health Insurance Experiment's counts of visits to a doctor.
//!
//! `cargo run --example rand_hie -- --device wgpu` fits it on a GPU.

#[path = "../common/mod.rs"]
mod common;
mod data;

use anyhow::Result;
use clap::Parser;
use common::Target;
use ogive::dist::NegBinomial2Log;
use ogive::fit::{Data, Fit};

/// Fits a negative binomial regression to the RAND Health Insurance Experiment
#[derive(Parser)]
struct Flags {
    /// Where to compute: in f32 on wgpu, and otherwise in f64
    #[arg(long, default_value = "cpu")]
    device: Target,
}

fn fit(target: Target) -> Result<Fit> {
    let (visits, x) = data::load(&target.open()?, target.float())?;
    Ok(NegBinomial2Log::model().names(data::NAMES).fit(&Data::new(visits, x))?)
}

fn main() -> Result<()> {
    println!("{}", fit(Flags::parse().device)?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From statsmodels' `NegativeBinomial`. That of `phi` is by the delta method.
    const STANDARD_ERRORS: [f64; 11] = [
        0.0247711791,
        0.00608972754,
        0.0226930879,
        0.00414699056,
        0.00339951359,
        0.0299450072,
        0.00146322941,
        0.0200522812,
        0.0361450169,
        0.0742612053,
        0.0111320475,
    ];

    /// `share` is of a standard error.
    fn assert_published(target: Target, share: f64, total_tolerance: f64) {
        if target.open_or_skip().is_none() {
            return;
        }
        let fit = fit(target).unwrap();
        assert!(fit.converged() && fit.estimates().len() == data::PUBLISHED.len(), "{fit}");
        for ((test, published), error) in
            fit.parameters().into_iter().zip(data::PUBLISHED).zip(STANDARD_ERRORS)
        {
            assert!((test.value - published).abs() < share * error, "{test:?} is not {published}");
            assert!(
                (test.standard_error - error).abs() < share * error,
                "{test:?} does not have the error {error}"
            );
        }
        assert!((fit.log_likelihood() - data::PUBLISHED_LOG_LIKELIHOOD).abs() < total_tolerance, "{fit}");
    }

    #[test]
    fn f64_on_the_cpu_gives_the_published_fit() {
        assert_published(Target::Cpu, 1e-5, 1e-6);
    }

    #[test]
    fn f32_on_wgpu_gives_the_published_fit() {
        assert_published(Target::Wgpu, 1e-3, 0.05);
    }

    #[test]
    fn a_poisson_regression_reaches_its_published_log_likelihood() {
        let (visits, x) = data::load(&Target::Cpu.open().unwrap(), Target::Cpu.float()).unwrap();
        let fit = ogive::dist::PoissonLog::model().fit(&Data::new(visits, x)).unwrap();
        assert!((fit.log_likelihood() + 62419.588535).abs() < 1e-4, "{fit}");
    }
}
