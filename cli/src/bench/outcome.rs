//! What became of each row on a device, and the figures that follow.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ogive_core::{DType, Error, ErrorKind};
use serde_json::{Value, json};

use super::measure::Timing;
use crate::backends::Name;

pub enum Status {
    Timed(Timing),
    Skipped(String),
    Failed(String),
}

impl Status {
    /// Runs `work`. A driver's panic spoils only its own row.
    pub fn of(work: impl FnOnce() -> anyhow::Result<Timing>) -> Self {
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(timing)) => Self::Timed(timing),
            Ok(Err(error)) if error.downcast_ref().map(Error::kind) == Some(ErrorKind::TooLarge) => {
                Self::Skipped(format!("too large, so try a smaller --scale ({error})"))
            }
            Ok(Err(error)) => Self::Failed(format!("{error:#}")),
            Err(panic) => {
                let text =
                    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                Self::Failed(format!("panicked: {}", text.unwrap_or("no message")))
            }
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Timed(_) => "timed",
            Self::Skipped(_) => "skipped",
            Self::Failed(_) => "failed",
        }
    }

    pub fn timing(&self) -> Option<&Timing> {
        if let Self::Timed(timing) = self { Some(timing) } else { None }
    }

    pub fn reason(&self) -> Option<&str> {
        if let Self::Skipped(reason) | Self::Failed(reason) = self { Some(reason) } else { None }
    }

    fn json(&self) -> Value {
        let timing = self.timing();
        json!({
            "status": self.name(),
            "reason": self.reason(),
            "bytes": timing.map(|timing| timing.bytes),
            "first_s": timing.map(|timing| timing.first),
            "median_s": timing.map(|timing| timing.median),
            "queued_s": timing.and_then(|timing| timing.queued),
        })
    }
}

/// One row in one type.
pub struct Outcome {
    pub op: &'static str,
    pub size: String,
    pub dtype: DType,
    pub status: Status,
    /// The CPU's median over this one.
    pub speedup: Option<f64>,
}

/// The outcomes on one device.
pub struct Run {
    pub name: Name,
    pub number: usize,
    pub description: String,
    pub copy: Status,
    pub outcomes: Vec<Outcome>,
}

impl Run {
    /// The bytes that a copy reads and writes each second.
    pub fn bandwidth(&self) -> Option<f64> {
        let copy = self.copy.timing()?;
        Some(copy.bytes as f64 / copy.queued.unwrap_or(copy.median).min(copy.median))
    }

    /// The shares of the copy bandwidth that a row reaches when waited for, and when queued.
    pub fn shares(&self, outcome: &Outcome) -> [Option<f64>; 2] {
        let Some((timing, bandwidth)) = outcome.status.timing().zip(self.bandwidth()) else {
            return [None; 2];
        };
        [Some(timing.median), timing.queued].map(|seconds| Some(timing.bytes as f64 / seconds? / bandwidth))
    }

    pub fn failures(&self) -> usize {
        let statuses = self.outcomes.iter().map(|outcome| &outcome.status).chain([&self.copy]);
        statuses.filter(|status| matches!(status, Status::Failed(_))).count()
    }

    pub fn json(&self) -> Value {
        let row = |outcome: &Outcome| {
            let (mut row, [share, queued_share]) = (outcome.status.json(), self.shares(outcome));
            row["op"] = outcome.op.into();
            row["size"] = outcome.size.as_str().into();
            row["dtype"] = outcome.dtype.to_string().into();
            row["share_of_copy"] = share.into();
            row["queued_share_of_copy"] = queued_share.into();
            row["speedup_over_cpu"] = outcome.speedup.into();
            row
        };
        json!({
            "backend": self.name.to_string(),
            "device": self.number,
            "description": self.description,
            "copy": self.copy.json(),
            "copy_bytes_per_s": self.bandwidth(),
            "rows": self.outcomes.iter().map(row).collect::<Vec<_>>(),
        })
    }
}
