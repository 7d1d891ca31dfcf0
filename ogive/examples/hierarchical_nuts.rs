//! Samples a hierarchical negative binomial regression with the nuts-rs crate, through Ogive's slice API.
//!
//! ```text
//! y ~ neg_binomial_2_log(intercept[group] + slope x, phi)      intercept ~ normal(mu, tau)
//! mu, slope, ln(phi), ln(tau) ~ normal(0, 2)
//! ```

mod common;

use std::collections::HashMap;

use anyhow::Result;
use nuts_rs::{Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, Settings};
use ogive::slices::{Cpu, Op, Options, PreparedGlm, View, density::NegBinomial2Log};
use rand::{RngExt, SeedableRng, rngs::StdRng};

const GROUPS: usize = 12;
const ROWS: usize = 50 * GROUPS;
const WARMUP: usize = 300;
const DRAWS: usize = 500;

/// The names and true values of what a position holds before its intercepts.
const TRUTH: [(&str, f64); 4] = [("mu", 1.5), ("slope", -0.6), ("ln(phi)", 1.1), ("ln(tau)", -0.5)];
const SHARED: usize = TRUTH.len();

/// The counts, and the design: `x`, then a column that marks each group.
fn simulate(rng: &mut StdRng) -> (Vec<i32>, Vec<f64>) {
    let [mu, slope, ln_phi, ln_tau] = TRUTH.map(|(_, value)| value);
    let mut normal = || rng.sample::<f64, _>(rand_distr::StandardNormal);
    let intercepts: [f64; GROUPS] = std::array::from_fn(|_| mu + ln_tau.exp() * normal());
    let mut design = vec![0.0; ROWS * (1 + GROUPS)];
    let row = |(index, row): (usize, &mut [f64])| {
        let group = index % GROUPS;
        (row[0], row[1 + group]) = (rng.random_range(-1.0..1.0), 1.0);
        common::negative_binomial(rng, intercepts[group] + slope * row[0], ln_phi.exp())
    };
    (design.chunks_mut(1 + GROUPS).enumerate().map(row).collect(), design)
}

struct Posterior<'a>(PreparedGlm<'a, f64>);

impl CpuLogpFunc for Posterior<'_> {
    type LogpError = Failure;
    type FlowParameters = ();
    type ExpandedVector = Vec<f64>;

    fn dim(&self) -> usize {
        SHARED + GROUPS
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure> {
        let (&[mu, slope, ln_phi, ln_tau], intercepts) = position.split_first_chunk().expect("see dim");
        // The GLM takes alpha, which is 0 here, then a beta for each column, then phi.
        let (mut parameters, mut slopes) = ([0.0; GROUPS + 3], [0.0; GROUPS + 3]);
        (parameters[1], parameters[GROUPS + 2]) = (slope, ln_phi.exp());
        parameters[2..][..GROUPS].copy_from_slice(intercepts);
        let mut logp = self.0.value_and_grad(&parameters, &mut slopes).map_err(Failure)?;

        gradient[..SHARED].copy_from_slice(&[0.0, slopes[1], slopes[GROUPS + 2] * ln_phi.exp(), 0.0]);
        for (group, intercept) in intercepts.iter().enumerate() {
            let z = (intercept - mu) / ln_tau.exp();
            logp -= 0.5 * z * z + ln_tau;
            gradient[SHARED + group] = slopes[2 + group] - z / ln_tau.exp();
            gradient[0] += z / ln_tau.exp();
            gradient[3] += z * z - 1.0;
        }
        for (value, gradient) in position[..SHARED].iter().zip(gradient) {
            logp -= value * value / 8.0;
            *gradient -= value / 4.0;
        }
        Ok(logp)
    }

    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}

impl HasDims for Posterior<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".to_owned(), self.dim() as u64)])
    }
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct Failure(ogive::Error);

impl LogpError for Failure {
    /// A proposal outside the domain is rejected, and sampling goes on.
    fn is_recoverable(&self) -> bool {
        self.0.is_domain()
    }
}

/// The posterior mean and standard deviation of each of [`TRUTH`].
fn sample() -> Result<[[f64; 2]; SHARED]> {
    let mut rng = StdRng::seed_from_u64(1);
    let (y, x) = simulate(&mut rng);
    let data = [("y", View::from(&y[..])), ("x", View::from_slice(&x, &[ROWS, 1 + GROUPS])?)];
    let op = Op::glm::<NegBinomial2Log, _>();
    let glm = Cpu::serial().prepare_glm(op, &data, &Options::default())?;

    let settings = DiagNutsSettings { num_tune: WARMUP as u64, ..Default::default() };
    let mut chain = settings.new_chain(0, CpuMath::new(Posterior(glm)), &mut rng)?;
    chain.set_position(&[0.1; SHARED + GROUPS])?;
    let draws = (0..WARMUP + DRAWS).map(|_| Ok(chain.draw()?.0)).collect::<Result<Vec<_>>>()?;

    Ok(std::array::from_fn(|index| {
        let moment =
            |power| draws[WARMUP..].iter().map(|draw| draw[index].powi(power)).sum::<f64>() / DRAWS as f64;
        [moment(1), (moment(2) - moment(1).powi(2)).sqrt()]
    }))
}

fn main() -> Result<()> {
    for ((name, truth), [mean, sd]) in TRUTH.into_iter().zip(sample()?) {
        println!("{name:8} {mean:6.3} ± {sd:.3} (true {truth})");
    }
    Ok(())
}

#[test]
fn the_posterior_is_narrow_and_covers_the_truth() -> Result<()> {
    for ((name, truth), [mean, sd]) in TRUTH.into_iter().zip(sample()?) {
        assert!(sd < 0.3 && (mean - truth).abs() < 3.0 * sd, "{name} is {mean} ± {sd}, not {truth}");
    }
    Ok(())
}
