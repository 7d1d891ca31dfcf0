use std::collections::BTreeSet;
use std::path::Path;

use ogive_conformance::{Suite, ops};
use ogive_core::{DType, Op, catalogue, op::Kind};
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
    let list = |folder: &Path| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let tables = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tables"));
    let corners = list(&tables.join("corners")).flat_map(|folder| list(&folder));
    let all = || ops().iter().chain(catalogue::secondary_ops());
    let reader = |path: &Path| all().find(|op| path.ends_with(format!("{}.npz", op.name())));
    for path in list(tables).filter(|path| path.is_file()).chain(corners) {
        assert!(reader(&path).is_some(), "no op reads {path:?}");
    }
    for path in list(&tables.join("hessian")) {
        assert!(reader(&path).is_some_and(|op| op.has_second_derivatives()), "no op reads {path:?}");
    }
}
