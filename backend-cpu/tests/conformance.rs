//! The conformance suite on this backend. It is here so that it builds without any GPU crate, also for another target.

use ogive_conformance::{Status, Suite};
use ogive_cpu::{Cpu, InstructionSet};

#[test]
fn the_cpu_conforms_on_1_2_and_7_threads() {
    let [cpu, two, seven] = [1, 2, 7].map(|threads| Cpu::with_threads(threads).unwrap());
    let portable = Cpu::serial().using(*InstructionSet::available().last().unwrap());
    // Under an emulator the whole suite takes a quarter of an hour.
    let suite = Suite::cpu(&cpu).quick(std::env::var_os("OGIVE_TEST_QUICK").is_some());
    let report = suite.misuse(true).whole_range(true).twin(&two).twin(&seven).peer(&portable).assert();
    assert_eq!(report.with(Status::Skipped).count(), 0, "{report}");
}

/// The quick selection has every table of values, and the best set has had all the rest.
#[test]
fn every_other_instruction_set_conforms() {
    for &set in &InstructionSet::available()[1..] {
        let cpu = Cpu::new().using(set);
        let report = Suite::cpu(&cpu).whole_range(true).quick(true).assert();
        assert_eq!(report.with(Status::Skipped).count(), 0, "{report}");
    }
}
