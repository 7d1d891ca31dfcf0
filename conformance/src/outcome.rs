//! What a check finds.

use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use ogive_core::{DType, Error, ErrorKind};
use serde::Serialize;

/// The result of one check of one op in one type.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The op, or the kernel pattern.
    pub op: String,
    /// What was checked, such as `table`.
    pub check: String,
    /// The type of the inputs.
    pub dtype: String,
    /// The verdict.
    pub status: Status,
    /// Why it failed or was skipped.
    pub reason: Option<String>,
    /// The errors that were measured.
    pub measures: Vec<Measure>,
    /// How long it took, with any compiling of kernels.
    pub seconds: f64,
}

/// The verdict on a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// It ran, and found nothing wrong.
    Passed,
    /// It found a fault.
    Failed,
    /// The backend lacks the type or the kernel.
    Skipped,
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The worst error of one output over some cases. In JSON, numbers that are not finite are `null`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measure {
    /// The region of the domain, or the kind of case.
    pub region: String,
    /// `value`, `d_` and an argument's name, or `d2_` and those of two.
    pub output: String,
    /// In epsilons of the type, relative to the true result's size plus the effect of one rounding of each input.
    pub error: f64,
    /// The largest error that passes, unless there is a ceiling.
    pub budget: f64,
    /// For a known miss of the budget, the largest error that passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ceiling: Option<f64>,
    /// Where the error was worst.
    pub input: String,
    /// The right result there.
    pub expected: f64,
    /// The backend's result there.
    pub actual: f64,
    /// The error at each point of a table.
    #[serde(skip)]
    #[doc(hidden)]
    pub errors: Vec<f64>,
    /// Each argument that is one number for each of those points, by name.
    #[serde(skip)]
    #[doc(hidden)]
    pub arguments: Vec<(String, Vec<f64>)>,
}

impl Measure {
    /// A measure of no cases yet.
    pub(crate) fn new(region: impl Display, output: impl Display, budget: f64) -> Self {
        Self {
            region: region.to_string(),
            output: output.to_string(),
            error: 0.0,
            budget,
            ceiling: None,
            input: String::new(),
            expected: 0.0,
            actual: 0.0,
            errors: Vec::new(),
            arguments: Vec::new(),
        }
    }

    /// Takes in one case. A NaN error counts as infinite.
    pub(crate) fn observe(&mut self, error: f64, expected: f64, actual: f64, input: impl FnOnce() -> String) {
        let error = if error.is_nan() { f64::INFINITY } else { error };
        if error > self.error || self.input.is_empty() {
            (self.error, self.expected, self.actual, self.input) = (error, expected, actual, input());
        }
    }

    /// Whether the error is within the budget, or within the ceiling of a known miss.
    pub fn passes(&self) -> bool {
        self.error <= self.ceiling.unwrap_or(self.budget)
    }
}

impl Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { region, output, error, budget, input, expected, actual, .. } = self;
        write!(f, "{output} ({region}) at {input}: expected {expected:?}, got {actual:?}; ")?;
        if *error < 1e4 { write!(f, "error {error:.1}") } else { write!(f, "error {error:.1e}") }?;
        write!(f, ", budget {budget}")?;
        self.ceiling.iter().try_for_each(|ceiling| write!(f, ", ceiling {ceiling}"))
    }
}

/// Where a running check puts its measures.
pub(crate) type Record = Vec<Measure>;

/// Why a check ended early.
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    /// It found a fault.
    Failed(String),
    /// It cannot run here.
    Skipped(String),
}

impl Stop {
    /// Adds the case to a failure.
    pub(crate) fn during(self, case: impl Display) -> Self {
        match self {
            Self::Failed(reason) => Self::Failed(format!("{reason}, in {case}")),
            skipped => skipped,
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Unsupported => Self::Skipped(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl Outcome {
    /// Runs a check. It fails if it says so, if it panics, or if a measure is over its budget.
    pub(crate) fn of(
        op: &str,
        check: &str,
        dtype: DType,
        run: impl FnOnce(&mut Record) -> Result<(), Stop>,
    ) -> Self {
        let (mut measures, start) = (Record::new(), Instant::now());
        let result = catch_unwind(AssertUnwindSafe(|| run(&mut measures))).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(Stop::Failed(format!("panicked: {}", text.unwrap_or("no message"))))
        });
        let over = measures.iter().filter(|measure| !measure.passes());
        let worst = over.max_by(|a, b| (a.error / a.budget).total_cmp(&(b.error / b.budget)));
        let (status, reason) = match (result, worst) {
            (Err(Stop::Failed(reason)), _) => (Status::Failed, Some(reason)),
            (_, Some(worst)) => (Status::Failed, Some(worst.to_string())),
            (Err(Stop::Skipped(reason)), None) => (Status::Skipped, Some(reason)),
            (Ok(()), None) => (Status::Passed, None),
        };
        let seconds = start.elapsed().as_secs_f64();
        Self {
            op: op.into(),
            check: check.into(),
            dtype: dtype.to_string(),
            status,
            reason,
            measures,
            seconds,
        }
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}, {}: {}", self.op, self.dtype, self.check, self.status)?;
        self.reason.iter().try_for_each(|reason| write!(f, ": {reason}"))
    }
}
