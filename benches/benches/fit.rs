//! The time of whole fits, and the memory that they need beyond their inputs and results.

use std::time::Instant;

use comfy_table::{Table, presets};
use ogive_core::fit::{Data, Model};
use ogive_core::{Backend, View, catalogue};
use ogive_cpu::Cpu;
use peak_alloc::PeakAlloc;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::{Gamma, Poisson, StandardNormal};

#[global_allocator]
static MEMORY: PeakAlloc = PeakAlloc;

/// A family, with its rows, columns and responses.
const WORKLOADS: [(&str, [usize; 3]); 6] = [
    ("neg_binomial_2_log", [200_000, 9, 1]),
    ("poisson_log", [10_000_000, 10, 1]),
    ("bernoulli_logit", [1_000_000, 100, 1]),
    ("neg_binomial_2_log", [24, 2, 200_000]),
    ("neg_binomial_2_log", [4000, 4, 10_000]),
    ("neg_binomial_2_log", [40_000, 4, 1000]),
];

fn main() -> ogive_core::Result<()> {
    let (cpu, mut rng, mut table) = (Cpu::new(), StdRng::seed_from_u64(1), Table::new());
    table.load_preset(presets::ASCII_MARKDOWN).set_header([
        "Family",
        "Rows, columns, responses",
        "Seconds",
        "Working MB",
    ]);
    // Starting the threads reserves address space, which is no part of a fit.
    println!("{}", cpu.device());
    for (family, sizes @ [rows, columns, responses]) in WORKLOADS {
        let x: Vec<f64> = (0..rows * columns).map(|_| rng.sample(StandardNormal)).collect();
        let mut draw = |mean: f64| match family {
            "bernoulli_logit" => rng.random_bool(mean / (1.0 + mean)).into(),
            "poisson_log" => rng.sample(Poisson::new(mean).expect("it is positive")),
            _ => {
                let rate = 10.0 * rng.sample(Gamma::new(3.0, mean / 3.0).expect("both are positive"));
                rng.sample(Poisson::new(rate).expect("it is positive"))
            }
        };
        let y: Vec<_> =
            (0..rows * responses).map(|at| draw((0.4 * x[at / responses * columns]).exp()) as i32).collect();
        let data = Data::new(
            &cpu,
            View::from_slice(&y, &[rows, responses])?,
            View::from_slice(&x, &[rows, columns])?,
        );
        let model =
            Model::new(catalogue::find(&format!("{family}_glm_lpmf")).expect("it is in the catalogue"));

        MEMORY.reset_peak_usage();
        let start = Instant::now();
        let fits = model.fit_many(&data)?;
        // The inputs and the results are still there.
        let (seconds, working) =
            (start.elapsed().as_secs_f64(), MEMORY.peak_usage_as_mb() - MEMORY.current_usage_as_mb());
        assert!(fits.iter().filter(|fit| fit.converged()).count() * 100 >= 99 * responses);
        table.add_row([
            format!("`{family}`"),
            format!("{sizes:?}"),
            format!("{seconds:.2}"),
            format!("{working:.0}"),
        ]);
    }
    println!("{table}");
    Ok(())
}
