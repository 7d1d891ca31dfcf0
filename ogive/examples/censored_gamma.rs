//! Fits a gamma distribution to survival times, of which about half are cut short by the end of follow-up.
//!
//! A censored time adds the log survival function, so the gradient in the shape goes through that function.

mod common;

use anyhow::Result;
use clap::Parser;
use common::{Target, maximise};
use ogive::burn;
use ogive::burn::module::Param;
use ogive::burn::prelude::*;
use ogive::dist::Gamma;
use rand::{RngExt, SeedableRng, rngs::StdRng};

const SHAPE: f64 = 2.5;
const MEAN: f64 = 1.5;
const PEOPLE: usize = 5000;

#[derive(Module, Debug)]
struct Survival {
    log_shape: Param<Tensor<1>>,
    log_mean: Param<Tensor<1>>,
}

impl Survival {
    fn log_likelihood(&self, time: &Tensor<1>, died: &Tensor<1, Bool>) -> Tensor<1> {
        let (log_shape, log_mean) = (self.log_shape.val(), self.log_mean.val());
        let gamma = Gamma::new(log_shape.clone().exp(), (log_shape - log_mean).exp());
        // A weight of 0 removes a row, so each person counts in one of the two sums.
        gamma.clone().weights(died).log_likelihood(time)
            + gamma.right_censored().weights(!died.clone()).log_likelihood(time)
    }
}

/// For each person, how long they were followed, and whether they died then.
fn simulate() -> Result<(Vec<f64>, Vec<bool>)> {
    let (mut rng, lifetime) = (StdRng::seed_from_u64(1), rand_distr::Gamma::new(SHAPE, MEAN / SHAPE)?);
    let person = |_| {
        let (death, end): (f64, f64) = (rng.sample(lifetime), rng.random_range(0.0..3.0));
        (death.min(end), death <= end)
    };
    Ok((0..PEOPLE).map(person).unzip())
}

/// The estimates of the shape and the mean.
fn fit(device: &Device, target: Target) -> Result<[f64; 2]> {
    let ((time, died), options) = (simulate()?, (device, target.float()));
    let (time, died) = (Tensor::from_data(&time[..], options), Tensor::from_data(&died[..], device));
    let zero = || Param::from_tensor(Tensor::zeros([1], options));
    let start = Survival { log_shape: zero(), log_mean: zero() };
    let (model, _) = maximise(start, |model| model.log_likelihood(&time, &died));
    Ok([model.log_shape, model.log_mean].map(|log| log.val().exp().into_scalar()))
}

/// Fits a gamma distribution to right-censored survival times
#[derive(Parser)]
struct Flags {
    /// Where to compute
    #[arg(long, default_value = "cpu")]
    device: Target,
}

fn main() -> Result<()> {
    let target = Flags::parse().device;
    let [shape, mean] = fit(&target.open()?, target)?;
    println!("shape {shape:.3} (true {SHAPE}), mean {mean:.3} (true {MEAN})");
    Ok(())
}

#[test]
fn it_recovers_the_shape_and_the_mean() -> Result<()> {
    for target in [Target::Cpu, Target::Wgpu] {
        let Some(device) = target.open_or_skip() else { continue };
        let [shape, mean] = fit(&device, target)?;
        // About three standard errors.
        assert!((shape - SHAPE).abs() < 0.2 && (mean - MEAN).abs() < 0.06, "{target:?}: {shape}, {mean}");
    }
    Ok(())
}
