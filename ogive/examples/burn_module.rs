//! Trains the regression of the `rand_hie` example as a Burn module, through Burn's autodiff.
//!
//! `fit` does this in one call. A module is the way to go where the predictor is a network, or the loss has other terms.

mod common;
#[path = "rand_hie/data.rs"]
mod data;

use anyhow::Result;
use clap::Parser;
use common::{Target, maximise};
use ogive::burn;
use ogive::burn::module::Param;
use ogive::burn::prelude::*;
use ogive::dist::NegBinomial2Log;

/// Trains a negative binomial regression through Burn's autodiff
#[derive(Parser)]
struct Flags {
    /// Where to compute: in f32 on wgpu, and otherwise in f64
    #[arg(long, default_value = "cpu")]
    device: Target,
}

#[derive(Module, Debug)]
struct Regression {
    alpha: Param<Tensor<1>>,
    beta: Param<Tensor<1>>,
    log_phi: Param<Tensor<1>>,
}

impl Regression {
    fn log_likelihood(&self, y: &Tensor<1, Int>, x: &Tensor<2>) -> Tensor<1> {
        NegBinomial2Log::glm(x, self.alpha.val(), self.beta.val(), self.log_phi.val().exp()).log_likelihood(y)
    }
}

/// The intercept, the coefficients and the dispersion, and their log-likelihood.
fn train(target: Target) -> Result<(Vec<f64>, f64)> {
    let (y, x) = data::load(&target.open()?, target.float())?;
    // An optimiser that sees only gradients needs the columns on one scale.
    let (mean, sd) = (x.clone().mean_dim(0), x.clone().var(0).sqrt());
    let x = (x - mean.clone()) / sd.clone();
    let zeros = |length| Param::from_tensor(Tensor::zeros([length], (&x.device(), x.dtype())));
    let start = Regression { alpha: zeros(1), beta: zeros(x.dims()[1]), log_phi: zeros(1) };

    let (model, log_likelihood) = maximise(start, |model| model.log_likelihood(&y, &x));

    let beta = model.beta.val() / sd.squeeze_dim(0);
    let alpha = model.alpha.val() - beta.clone().dot(mean.squeeze_dim(0));
    let estimates = Tensor::cat(vec![alpha, beta, model.log_phi.val().exp()], 0);
    Ok((estimates.into_data().iter().collect(), log_likelihood))
}

fn main() -> Result<()> {
    let (estimates, log_likelihood) = train(Flags::parse().device)?;
    println!("estimates {estimates:.6?}\nlog-likelihood {log_likelihood:.4}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_published(target: Target, tolerance: f64, total_tolerance: f64) {
        if target.open_or_skip().is_none() {
            return;
        }
        let (estimates, log_likelihood) = train(target).unwrap();
        assert_eq!(estimates.len(), data::PUBLISHED.len());
        for (estimate, published) in estimates.into_iter().zip(data::PUBLISHED) {
            assert!((estimate - published).abs() < tolerance, "{estimate} is not {published}");
        }
        assert!(
            (log_likelihood - data::PUBLISHED_LOG_LIKELIHOOD).abs() < total_tolerance,
            "{log_likelihood}"
        );
    }

    #[test]
    fn f64_on_the_cpu_gives_the_published_fit() {
        assert_published(Target::Cpu, 1e-5, 1e-4);
    }

    #[test]
    fn f32_on_wgpu_gives_the_published_fit() {
        assert_published(Target::Wgpu, 1e-3, 0.05);
    }
}
