use std::collections::BTreeSet;

use ogive_conformance::{Suite, ops, table};
use ogive_core::Op;
use ogive_cpu::Cpu;

#[test]
fn every_op_has_cases_in_both_types() {
    let cpu = Cpu::serial();
    for suite in [Suite::cpu(&cpu), Suite::gpu(&cpu)] {
        let checked: BTreeSet<_> = suite.list().into_iter().map(|(op, _, dtype)| (op, dtype)).collect();
        let covered = |name: &str| table::DTYPES.iter().all(|&dtype| checked.contains(&(name.into(), dtype)));
        // A GLM is held to its density, and so has no table of its own.
        let has_table = |op: &Op| op.name().contains("_glm_") || table::file(op).is_some();
        let lacking: Vec<_> = ops().iter().filter(|op| !(covered(op.name()) && has_table(op))).collect();
        assert!(lacking.is_empty(), "add a table to conformance/generator/families for {lacking:?}");
    }
}

#[test]
fn every_table_belongs_to_an_op() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tables")).unwrap() {
        let path = entry.unwrap().path();
        assert!(ops().iter().any(|op| path.ends_with(format!("{}.npz", op.name()))), "no op reads {path:?}");
    }
}
