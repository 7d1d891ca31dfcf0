use std::io::Write;

use ogive_conformance::{Status, Suite};
use ogive_cpu::Cpu;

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
            "wgpu ran the quick selection; `ogive conform --backend wgpu` runs every op".into()
        }
        Err(error) if ogive_wgpu::devices().is_empty() => format!("SKIPPED, not passed: {error}"),
        Err(error) => panic!("{error}"),
    };
    // Unlike `eprintln!`, this gets past the test harness.
    writeln!(std::io::stderr(), "{note}").unwrap();
}
