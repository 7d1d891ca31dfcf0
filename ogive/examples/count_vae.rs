//! Trains a variational autoencoder for counts in f32, and draws a predictive check.
//!
//! Each cell is a mix of a few programmes of gene expression. Its shares of them are the Dirichlet latent, and its counts
//! are negative binomial around that mix.

mod common;

use anyhow::Result;
use clap::Parser;
use common::Target;
use ogive::burn::module::Param;
use ogive::burn::nn::{Linear, LinearConfig};
use ogive::burn::optim::{AdamConfig, GradientsParams};
use ogive::burn::prelude::*;
use ogive::dist::{Dirichlet, Draws, Key, NegBinomial2, Normal};
use ogive::{burn, stats};

const CELLS: usize = 200;
const GENES: usize = 12;
const PROGRAMMES: usize = 3;
const STEPS: u64 = 150;
/// Below 1, most cells have one main programme, and the other shares can be tiny.
const CONCENTRATION: f64 = 0.3;
const DISPERSION: f64 = 8.0;

/// Trains a count VAE with a Dirichlet latent and a negative binomial decoder
#[derive(Parser)]
struct Flags {
    /// Where to compute
    #[arg(long, default_value = "cpu")]
    device: Target,
}

#[derive(Module, Debug)]
struct Vae {
    encoder: Linear,
    /// The log mean count of each gene in each programme.
    programmes: Param<Tensor<2>>,
    log_phi: Param<Tensor<2>>,
}

impl Vae {
    fn encode(&self, counts: &Tensor<2, Int>) -> Dirichlet<2> {
        let logs = counts.clone().float().log1p();
        Dirichlet::new(self.encoder.forward(logs.clone() - logs.mean_dim(0)).exp())
    }

    fn decode(&self, shares: Tensor<2>) -> NegBinomial2<2> {
        NegBinomial2::new(shares.matmul(self.programmes.val().exp()), self.log_phi.val().exp())
    }

    /// The evidence lower bound of a cell, from one draw of each.
    fn elbo(&self, counts: &Tensor<2, Int>, key: Key) -> Tensor<1> {
        let posterior = self.encode(counts);
        let fit = self.decode(posterior.rsample(key)).log_likelihood(counts);
        (fit - posterior.kl_divergence(&prior(&counts.device())).sum()) / CELLS as f64
    }
}

fn prior(device: &Device) -> Dirichlet<2> {
    Dirichlet::new(Tensor::<2>::full([CELLS, PROGRAMMES], CONCENTRATION, device))
}

fn log_programmes(spread: f64, key: Key, device: &Device) -> Tensor<2> {
    Normal::new(2.0, spread).sample(Draws::new([PROGRAMMES, GENES], device).key(key))
}

/// The share of zeros, the median and the ninth decile.
fn summary(counts: Tensor<2, Int>) -> [f32; 3] {
    let counts = counts.float();
    let [median, decile] = [0.5, 0.9].map(|q| stats::quantile(&counts, q, &[], Default::default()));
    [counts.equal_elem(0.0).float().mean().into_scalar(), median.into_scalar(), decile.into_scalar()]
}

/// The bound at each step, and the summaries of the data and of new cells from the trained model.
fn run(device: &Device) -> (Vec<f32>, [[f32; 3]; 2]) {
    let [truth, cells, noise, start, training, new_cells, new_noise] = Key::new(1).split();
    let means = prior(device).sample(cells).matmul(log_programmes(1.5, truth, device).exp());
    let counts = NegBinomial2::new(means, DISPERSION).sample(noise);

    device.seed(1);
    let mut vae = Vae {
        encoder: LinearConfig::new(GENES, PROGRAMMES).init(device),
        programmes: Param::from_tensor(log_programmes(0.1, start, device)),
        log_phi: Param::from_tensor(Tensor::zeros([1, 1], device)),
    };
    let (mut adam, mut bounds) = (AdamConfig::new().with_beta_2(0.9).init(), Vec::new());
    for step in 0..STEPS {
        let elbo = vae.elbo(&counts, training.fold_in(step));
        let gradients = GradientsParams::from_grads((-elbo.clone()).backward(), &vae);
        vae = adam.step(0.15 * (1.0 - step as f64 / STEPS as f64), vae, gradients);
        bounds.push(elbo.into_scalar());
    }

    let predicted = vae.decode(prior(device).sample(new_cells)).sample(new_noise);
    (bounds, [counts, predicted].map(summary))
}

fn main() -> Result<()> {
    let (bounds, [observed, predicted]) = run(&Flags::parse().device.open()?);
    println!(
        "evidence lower bound of a cell: {:.1} at first, {:.1} at last",
        bounds[0],
        bounds[bounds.len() - 1]
    );
    println!(
        "share of zeros, median and ninth decile\n  observed  {observed:.2?}\n  predicted {predicted:.2?}"
    );
    Ok(())
}

#[test]
fn it_trains_with_no_nan_and_predicts_data_like_its_own() {
    let (bounds, [observed, predicted]) = run(&Target::Cpu.open().unwrap());
    assert!(bounds.iter().all(|bound| bound.is_finite()), "{bounds:?}");
    assert!(bounds[bounds.len() - 1] > bounds[0] + 10.0, "{bounds:?}");
    let is_near = observed.iter().zip(predicted).all(|(seen, drawn)| (drawn / seen - 1.0).abs() < 0.25);
    assert!(is_near, "{observed:?} against {predicted:?}");
}
