use std::collections::BTreeSet;

use ogive_conformance::{Suite, ops};
use ogive_core::{DType, Op, op::Kind};
use ogive_cpu::Cpu;

#[test]
fn every_op_has_cases_in_both_types() {
    let cpu = Cpu::serial();
    for suite in [Suite::cpu(&cpu), Suite::gpu(&cpu)] {
        let checks = suite.list();
        let checked: BTreeSet<_> = checks.iter().map(|(op, _, dtype)| (op.as_str(), *dtype)).collect();
        let covered =
            |op: &Op| [DType::F64, DType::F32].iter().all(|&dtype| checked.contains(&(op.name(), dtype)));
        // A GLM of an elementwise density is held to that, and so has no table of its own.
        let has_table = |op: &Op| {
            op.kind() == Kind::Glm || checks.iter().any(|check| check.0 == op.name() && check.1 == "table")
        };
        let lacking: Vec<_> = ops().iter().filter(|op| !(covered(op) && has_table(op))).collect();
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
