//! Holds the CPU to tables that the generator wrote elsewhere, as in a wider search for errors.
//!
//! ```sh
//! cargo run -p ogive-conformance --example check_tables -- /tmp/tables/*.npz
//! ```

use std::{error::Error, path::PathBuf};

use ogive_conformance::{Budget, Status, ops, table::check_file};
use ogive_core::{DType, catalogue};
use ogive_cpu::Cpu;

fn main() -> Result<(), Box<dyn Error>> {
    let mut passed = true;
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let op = ops()
            .iter()
            .chain(catalogue::secondary_ops())
            .find(|op| path.ends_with(format!("{}.npz", op.name())));
        let op = op.ok_or_else(|| format!("{} is not named after an op", path.display()))?;
        let file = std::fs::read(&path)?;
        for dtype in [DType::F64, DType::F32] {
            let outcome = check_file(&Cpu::new(), op, dtype, Budget::CPU, &file);
            println!("{outcome}");
            passed &= outcome.status == Status::Passed;
        }
    }
    if passed { Ok(()) } else { Err("some tables failed".into()) }
}
