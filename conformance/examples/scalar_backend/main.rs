//! A backend from outside the library, held to the suite.

mod backend;

use ogive_conformance::{Budget, Status, ops, table};
use ogive_core::{Backend, Host};

fn main() {
    let backend: &dyn Backend<Memory = Host> = &backend::Scalar;
    for op in ops().iter().filter(|op| table::file(op).is_some()) {
        for dtype in table::DTYPES {
            let outcome = table::check(&backend, op, dtype, Budget::CPU);
            assert_eq!(outcome.status, Status::Passed, "{outcome}");
        }
    }
}
