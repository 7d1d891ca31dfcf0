//! Trains a small network with a zero-inflated negative binomial output, as models of gene counts have.
//!
//! The batch is split over two devices where there are two. A log-likelihood is a sum over rows, so each device
//! differentiates its own share, and Burn's optimiser adds the gradients.

mod common;

use common::{Target, negative_binomial};
use ogive::burn;
use ogive::burn::module::Param;
use ogive::burn::nn::{Linear, LinearConfig};
use ogive::burn::optim::{AdamConfig, GradientsParams, MultiGradientsParams};
use ogive::burn::prelude::*;
use ogive::dist::ZeroInflatedNegBinomial2Log;
use rand::{RngExt, SeedableRng, rngs::StdRng};

const CELLS: usize = 2000;
const GENES: usize = 3;
const HIDDEN: usize = 4;
const STEPS: usize = 40;
/// About the logarithm of the mean count. From a start far below it, the dispersions absorb the extra zeros.
const BASELINE: f64 = 2.4;
const DISPERSIONS: [f64; GENES] = [1.5, 4.0, 10.0];
const EXTRA_ZEROS: f64 = 0.2;

#[derive(Module, Debug)]
struct Network {
    hidden: Linear,
    output: Linear,
    log_phi: Param<Tensor<2>>,
    zero_log_odds: Param<Tensor<2>>,
}

impl Network {
    fn new(device: &Device) -> Self {
        device.seed(1);
        let per_gene = || Param::from_tensor(Tensor::zeros([1, GENES], device));
        let (hidden, output) = (LinearConfig::new(1, HIDDEN), LinearConfig::new(HIDDEN, GENES));
        Self {
            hidden: hidden.init(device),
            output: output.init(device),
            log_phi: per_gene(),
            zero_log_odds: per_gene(),
        }
    }

    fn log_likelihood(&self, shard: &Shard) -> Tensor<1> {
        let eta = self.output.forward(self.hidden.forward(shard.x.clone()).tanh()) + BASELINE;
        ZeroInflatedNegBinomial2Log::new(eta, self.log_phi.val().exp(), self.zero_log_odds.val())
            .log_likelihood(&shard.counts)
    }
}

/// The rows that one device holds.
struct Shard {
    x: Tensor<2>,
    counts: Tensor<2, Int>,
}

impl Shard {
    fn simulate(rng: &mut StdRng, cells: usize, device: &Device) -> Self {
        let x: Vec<f64> = (0..cells).map(|_| rng.random_range(-2.0..2.0)).collect();
        let mut count = |x: f64, gene: usize| {
            let count = negative_binomial(rng, 2.5 + (0.8 - 0.7 * gene as f64) * x.tanh(), DISPERSIONS[gene]);
            if rng.random_bool(EXTRA_ZEROS) { 0 } else { count }
        };
        let counts = (0..cells * GENES).map(|index| count(x[index / GENES], index % GENES)).collect();
        let counts = Tensor::from_data(TensorData::new(counts, [cells, GENES]), device);
        Self { x: Tensor::from_data(TensorData::new(x, [cells, 1]), device), counts }
    }
}

/// The estimated dispersions.
fn train(devices: &[Device]) -> Vec<f64> {
    let mut rng = StdRng::seed_from_u64(1);
    let shards: Vec<_> =
        devices.iter().map(|d| Shard::simulate(&mut rng, CELLS / devices.len(), d)).collect();
    let (mut network, mut adam) =
        (Network::new(&devices[0]), AdamConfig::new().with_beta_1(0.6).with_beta_2(0.9).init());
    for step in 0..STEPS {
        let share = |shard: &Shard| {
            let replica = network.clone().fork(&shard.x.device());
            let loss = -replica.log_likelihood(shard) / CELLS as f64;
            (GradientsParams::from_grads(loss.backward(), &replica), shard.x.device().inner())
        };
        let gradients = MultiGradientsParams { grads: shards.iter().map(share).collect() };
        network = adam.step_multi(0.2 * (1.0 - step as f64 / STEPS as f64), network, gradients);
    }
    network.log_phi.val().exp().into_data().iter().collect()
}

fn main() {
    let devices =
        [Target::Cpu, Target::Cuda, Target::Wgpu].into_iter().filter_map(|target| target.open().ok());
    let devices: Vec<_> = devices.take(2).collect();
    println!("training on {:?}", devices.iter().map(|device| device.clone().inner()).collect::<Vec<_>>());
    println!("dispersions {:.2?} (true {DISPERSIONS:?})", train(&devices));
}

#[test]
fn it_recovers_the_dispersions() {
    let devices: Vec<_> = [Target::Cpu, Target::Wgpu].into_iter().filter_map(Target::open_or_skip).collect();
    let estimates = train(&devices);
    // About three standard errors.
    assert!(DISPERSIONS.iter().zip(&estimates).all(|(phi, e)| (e / phi - 1.0).abs() < 0.2), "{estimates:?}");
}
