//! Runs Ogive's conformance suite on a Burn device.
//!
//! Your cargo features choose Burn's shader compiler, so this checks the very kernels that your program runs.
//!
//! ```no_run
//! use ogive::conformance::{Selection, check};
//!
//! let report = check(&Default::default(), &Selection::default().quick())?;
//! assert!(report.passes(), "{report}");
//! # Ok::<(), ogive::Error>(())
//! ```

use std::cell::Cell;

use burn::tensor::{Device, Tensor};
use ogive_conformance::Suite;
pub use ogive_conformance::{Measure, Outcome, Report, Status};
use ogive_core::{Array, Backend, Memory, Result, View};
use ogive_cpu::Cpu;

use crate::bridge::{Job, Site, untracked};

/// Which checks to run. The default is all of them, which takes minutes on a GPU, as it compiles every kernel.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Selection {
    quick: bool,
    ops: Option<String>,
}

impl Selection {
    /// Keeps to small sizes and few variants, and on a GPU to a sample of the ops.
    pub fn quick(self) -> Self {
        Self { quick: true, ..self }
    }

    /// Keeps the ops whose whole name matches a regular expression, such as `beta_.*|sort`.
    pub fn ops(self, pattern: &str) -> Self {
        Self { ops: Some(pattern.to_owned()), ..self }
    }
}

/// Holds the kernels on `device` to the reference tables, and those of a GPU to the CPU's as well.
///
/// A check that fails, or is skipped for a type that the device lacks, is in the report. The error is for a device
/// that Ogive does not serve, and for a bad pattern.
pub fn check(device: &Device, selection: &Selection) -> Result<Report> {
    // A tensor leads to the client that Burn computes with.
    let tensor = untracked(Tensor::<1>::zeros([1], device).into_dispatch());
    let job = Check { selection, report: Cell::new(None) };
    Site::of([("device", &tensor)])?.launch(&job, vec![tensor])?;
    Ok(job.report.into_inner().expect("the job ran"))
}

struct Check<'a> {
    selection: &'a Selection,
    report: Cell<Option<Report>>,
}

impl Job for Check<'_> {
    fn run<M: Memory>(&self, backend: &dyn Backend<Memory = M>, _: &[View<'_, M>]) -> Result<Vec<Array<M>>> {
        let cpu = Cpu::new();
        let suite =
            if backend.name() == cpu.name() { Suite::cpu(backend) } else { Suite::gpu(backend).peer(&cpu) };
        let suite = suite
            .misuse(true)
            .whole_range(true)
            .quick(self.selection.quick)
            .ops(self.selection.ops.as_deref().unwrap_or(".*"))?;
        self.report.set(Some(suite.run(|_| ())));
        Ok(Vec::new())
    }
}
