//! The conformance suite on Burn's devices. Each backend's own tests run it in full.

use ogive::ErrorKind;
use ogive::burn::tensor::Device;
use ogive::conformance::{Selection, Status, check};

use crate::common::Target;

#[test]
fn the_suite_runs_on_the_backend_of_the_device() {
    for target in [Target::Cpu].iter().chain(Target::GPUS) {
        let backend = format!("{target:?}").to_lowercase();
        let Some(device) = target.open_or_skip() else { continue };
        let report = check(&device, &Selection::default().quick().ops("lgamma")).unwrap();
        assert!(report.passes() && report.backend == backend, "{report}");
        assert!(report.with(Status::Passed).any(|outcome| outcome.check == "table"), "{report}");
    }
}

#[test]
fn a_selection_of_nothing_does_not_pass() {
    let run = |pattern| check(&Device::flex(), &Selection::default().ops(pattern));
    assert!(!run("no_such_op").unwrap().passes());
    assert_eq!(run("(").unwrap_err().kind(), ErrorKind::Argument);
}
