use std::io::Write;

use ogive_conformance::{Status, Suite};
use ogive_cpu::Cpu;

/// Checks the kernels that hardware gets, with the subgroups that a software driver has but does not offer.
fn with_subgroups(gpu: &ogive_wgpu::Gpu) -> String {
    let mut features = gpu.quirks().unwrap().features;
    let mut turned_on = [8, 4].into_iter().filter_map(|subgroup| {
        features.subgroup = subgroup;
        Some((subgroup, gpu.with_features(features)?))
    });
    let Some((subgroup, gpu)) = turned_on.next() else {
        return "but SKIPPED subgroups, which it lacks".into();
    };
    let ops =
        "(categorical_logit|neg_binomial_2_log)_glm_lpmf|matmul|sum|var|logsumexp|cumsum|sort|topk|quantile";
    Suite::gpu(&gpu).quick(true).ops(ops).unwrap().assert();
    format!("and some with subgroups of {subgroup}")
}

#[test]
fn wgpu_conforms() {
    let note = match ogive_wgpu::open(None) {
        Ok(gpu) => {
            Suite::gpu(&gpu).misuse(true).whole_range(true).quick(true).peer(&Cpu::serial()).assert();
            let patterns = Suite::gpu(&gpu).ops("map|matmul|solve_triangular|cholesky").unwrap();
            patterns.checks("shapes|reference|residual").unwrap().assert();
            // WebGPU's default limits leave six arrays to a kernel.
            let mut quirks = gpu.quirks().unwrap();
            quirks.max_buffers = 6;
            let narrow = gpu.assuming(quirks);
            let widest = Suite::gpu(&narrow)
                .quick(true)
                .ops("(ordered|categorical|neg_binomial).*_glm_lpmf|.*binomial.*_linterval")
                .unwrap();
            assert_eq!(widest.assert().with(Status::Skipped).count(), 0);
            format!(
                "wgpu ran the quick selection, {}; `ogive conform --backend wgpu` runs every op",
                with_subgroups(&gpu)
            )
        }
        Err(error) if ogive_wgpu::devices().is_empty() => format!("SKIPPED, not passed: {error}"),
        Err(error) => panic!("{error}"),
    };
    // Unlike `eprintln!`, this gets past the test harness.
    writeln!(std::io::stderr(), "{note}").unwrap();
}
