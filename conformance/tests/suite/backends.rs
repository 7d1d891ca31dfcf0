use std::io::Write;

use ogive_conformance::{Status, Suite};
use ogive_cpu::{Cpu, InstructionSet};

#[test]
fn the_cpu_conforms_on_1_2_and_7_threads() {
    let [cpu, two, seven] = [1, 2, 7].map(|threads| Cpu::with_threads(threads).unwrap());
    let portable = Cpu::serial().using(*InstructionSet::available().last().unwrap());
    let report =
        Suite::cpu(&cpu).misuse(true).whole_range(true).twin(&two).twin(&seven).peer(&portable).assert();
    assert_eq!(report.with(Status::Skipped).count(), 0, "{report}");
}

/// The quick selection has every table, and the best set has had all the rest.
#[test]
fn every_other_instruction_set_conforms() {
    for &set in &InstructionSet::available()[1..] {
        let cpu = Cpu::new().using(set);
        let report = Suite::cpu(&cpu).whole_range(true).quick(true).assert();
        assert_eq!(report.with(Status::Skipped).count(), 0, "{report}");
    }
}

#[test]
fn wgpu_conforms() {
    let note = match ogive_wgpu::open(None) {
        Ok(gpu) => {
            Suite::gpu(&gpu).misuse(true).whole_range(true).quick(true).peer(&Cpu::serial()).assert();
            let patterns = Suite::gpu(&gpu).ops("map|matmul|solve_triangular").unwrap();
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
