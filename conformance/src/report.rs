//! The outcomes of a whole run.

use std::fmt;

use serde::Serialize;

use crate::{Measure, Outcome, Status};

/// What the suite found on one backend.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The backend's name.
    pub backend: String,
    /// The hardware and driver.
    pub device: String,
    /// Whether this was the quick selection.
    pub quick: bool,
    /// One for each check.
    pub outcomes: Vec<Outcome>,
}

impl Report {
    /// The outcomes with this status.
    pub fn with(&self, status: Status) -> impl Iterator<Item = &Outcome> {
        self.outcomes.iter().filter(move |outcome| outcome.status == status)
    }

    /// Whether no check failed, and at least one passed.
    pub fn passes(&self) -> bool {
        self.with(Status::Failed).next().is_none() && self.with(Status::Passed).next().is_some()
    }

    /// The counts, as in `310 passed, 0 failed, 4 skipped`.
    pub fn counts(&self) -> String {
        let [passed, failed, skipped] =
            [Status::Passed, Status::Failed, Status::Skipped].map(|status| self.with(status).count());
        format!("{passed} passed, {failed} failed, {skipped} skipped")
    }

    /// The measures that are over their budget, but under a ceiling that is pinned for them.
    pub fn known_misses(&self) -> impl Iterator<Item = (&Outcome, &Measure)> {
        let measures = self.outcomes.iter().flat_map(|o| o.measures.iter().map(move |measure| (o, measure)));
        measures.filter(|(_, measure)| measure.passes() && measure.error > measure.budget)
    }

    /// Each reason for skipping, with the number of checks that it stopped.
    pub fn skips(&self) -> Vec<(&str, usize)> {
        let mut counts = std::collections::BTreeMap::new();
        for outcome in self.with(Status::Skipped) {
            let reason = outcome.reason.as_deref().unwrap_or_default();
            let reason =
                reason.strip_prefix(&outcome.op).map_or(reason, |rest| rest.trim_start_matches(": "));
            *counts.entry(reason).or_default() += 1;
        }
        counts.into_iter().collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let selection = if self.quick { ", quick selection" } else { "" };
        write!(f, "{} ({}){selection}: {}", self.backend, self.device, self.counts())?;
        self.skips().iter().try_for_each(|(reason, count)| write!(f, "\n  skipped {count}: {reason}"))?;
        for (Outcome { op, dtype, .. }, measure) in self.known_misses() {
            write!(f, "\n  known miss: {op} {dtype}, {measure}")?;
        }
        self.with(Status::Failed).try_for_each(|outcome| write!(f, "\n  {outcome}"))
    }
}
