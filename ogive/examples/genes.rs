//! Tests 20,000 simulated genes for differential expression between two groups of samples.

mod common;

use std::collections::BTreeMap;

use anyhow::Result;
use common::negative_binomial;
use ogive::slices::fit::{Data, Fit, Model};
use ogive::slices::stats::{Kind, Statistic};
use ogive::slices::{Cpu, View, density::NegBinomial2Log};
use rand::{RngExt, SeedableRng, rngs::StdRng};

const GENES: usize = 20_000;
const SAMPLES: usize = 48;
/// The first tenth of the genes have their expression doubled by the treatment.
const CHANGED: usize = GENES / 10;
const FALSE_DISCOVERY_RATE: f64 = 0.05;

/// The counts, `[SAMPLES, GENES]`, with each sample's treatment and the log of its sequencing depth.
fn simulate() -> (Vec<i32>, Vec<f64>, Vec<f64>) {
    let mut rng = StdRng::seed_from_u64(1);
    let treated: Vec<_> = (0..SAMPLES).map(|sample| (sample % 2) as f64).collect();
    let depths: Vec<_> = (0..SAMPLES).map(|_| rng.random_range(-0.5..0.5)).collect();
    let genes: Vec<[f64; 2]> =
        (0..GENES).map(|_| [rng.random_range(-3.0..7.0), rng.random_range(2.0..20.0)]).collect();
    let count = |at: usize| {
        let (sample, gene) = (at / GENES, at % GENES);
        let ([level, phi], effect) = (genes[gene], if gene < CHANGED { 2_f64.ln() } else { 0.0 });
        negative_binomial(&mut rng, level + effect * treated[sample] + depths[sample], phi)
    };
    ((0..SAMPLES * GENES).map(count).collect(), treated, depths)
}

fn fit() -> Result<Vec<Fit>> {
    let ((counts, treated, depths), cpu) = (simulate(), Cpu::new());
    let (y, x) = (View::from_slice(&counts, &[SAMPLES, GENES])?, View::from_slice(&treated, &[SAMPLES, 1])?);
    let data = Data::new(&cpu, y, x).offset(View::from(&depths[..]));
    Ok(Model::of::<NegBinomial2Log, _>().names(["treated"]).cox_reid().fit_many(&data)?)
}

/// The genes that Benjamini and Hochberg's procedure picks. One with too few counts has no p-value, and is not tested.
fn discoveries(fits: &[Fit]) -> Result<Vec<usize>> {
    let p_values = fits.iter().map(|fit| Ok(fit.estimate("treated")?.p_value)).collect::<Result<Vec<_>>>()?;
    let adjustment = Statistic::new(Kind::FalseDiscoveryControl).skip_nan(true);
    let adjusted = adjustment.run(&Cpu::new(), &View::from(&p_values[..]))?.value.into_vec::<f64>();
    Ok((0..GENES).filter(|&gene| adjusted[gene] <= FALSE_DISCOVERY_RATE).collect())
}

fn main() -> Result<()> {
    let fits = fit()?;
    let mut statuses = BTreeMap::new();
    fits.iter().for_each(|fit| *statuses.entry(fit.status().name()).or_insert(0) += 1);
    let found = discoveries(&fits)?;
    let wrong = found.iter().filter(|&&gene| gene >= CHANGED).count();
    println!(
        "{statuses:?}\n{} discoveries, of which {wrong} are false; {CHANGED} genes have changed",
        found.len()
    );
    println!("\nThe first is gene {}:\n{}", found[0], fits[found[0]]);
    Ok(())
}

#[test]
fn most_changed_genes_are_found_and_few_others() {
    use ogive::fit::Status;

    let fits = fit().unwrap();
    // With only a count or two, the adjusted likelihood may have no maximum at all.
    let unexplained = fits.iter().filter(|fit| {
        matches!(fit.status(), Status::OutOfSteps | Status::InvalidData | Status::RankDeficient { .. })
    });
    assert!(unexplained.clone().count() < GENES / 500, "{} genes have no result", unexplained.count());
    let found = discoveries(&fits).unwrap();
    let right = found.iter().filter(|&&gene| gene < CHANGED).count();
    // Wald tests on so few samples are a little too eager.
    assert!(
        right > CHANGED / 2 && found.len() - right < found.len() / 8,
        "{right} of {} are right",
        found.len()
    );
}
