//! The outcomes as a table of op by device and type.

use std::fmt;

use ogive_conformance::{Measure, Outcome, Status};

use super::Run;

pub const LEGEND: &str = "Each cell is the error that came nearest to its budget, in epsilons, over that budget; from the \
    op's reference table where it has one. \"other\" is every type but f64 and f32. * marks a cell in which some checks \
    were skipped.";

/// The groups of types that get a column on each device.
pub const TYPES: [&str; 3] = ["f64", "f32", "other"];

pub struct Row<'a> {
    pub op: &'a str,
    /// For each device, one for each of [`TYPES`].
    pub cells: Vec<Cell<'a>>,
}

#[derive(Clone, Default)]
pub struct Cell<'a>(Vec<&'a Outcome>);

/// The ops in the order in which they were checked.
pub fn rows(runs: &[Run]) -> Vec<Row<'_>> {
    let mut rows = Vec::<Row<'_>>::new();
    for (number, run) in runs.iter().enumerate() {
        for outcome in run.outcomes() {
            let row = rows.iter().position(|row| row.op == outcome.op).unwrap_or_else(|| {
                rows.push(Row { op: &outcome.op, cells: vec![Cell::default(); runs.len() * TYPES.len()] });
                rows.len() - 1
            });
            let group = TYPES.iter().position(|&name| name == outcome.dtype).unwrap_or(TYPES.len() - 1);
            rows[row].cells[number * TYPES.len() + group].0.push(outcome);
        }
    }
    rows
}

impl Cell<'_> {
    fn has(&self, status: Status) -> bool {
        self.0.iter().any(|outcome| outcome.status == status)
    }

    /// `None` if there was no check.
    pub fn status(&self) -> Option<Status> {
        [Status::Failed, Status::Passed, Status::Skipped].into_iter().find(|&status| self.has(status))
    }

    /// The measure to show: one over its budget, or else the worst of the table, or else the worst of all.
    pub fn worst(&self) -> Option<&Measure> {
        let measures =
            self.0.iter().flat_map(|outcome| outcome.measures.iter().map(|m| (outcome.check == "table", m)));
        // Numbers that are not negative are in the order of their bits.
        let key =
            |&(table, m): &(bool, &Measure)| (!m.passes(), table, (m.error / m.budget).max(0.0).to_bits());
        let shown = measures.max_by_key(key).map(|(_, measure)| measure);
        shown.filter(|measure| !(self.has(Status::Failed) && measure.passes()))
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figures = self.worst().map(|&Measure { error, budget, .. }| match error {
            _ if budget == 0.0 => "exact".into(),
            ..1e4 => format!("{error:.1}/{budget}"),
            _ => format!("{error:.0e}/{budget}"),
        });
        let partly = if self.has(Status::Skipped) { "*" } else { "" };
        match (self.status(), figures) {
            (None, _) => Ok(()),

            (Some(Status::Failed), Some(figures)) if figures != "exact" => write!(f, "FAILED {figures}"),
            (Some(Status::Failed), _) => write!(f, "FAILED"),
            (Some(Status::Passed), figures) => write!(f, "{}{partly}", figures.as_deref().unwrap_or("ok")),
            (Some(status), _) => write!(f, "{status}"),
        }
    }
}
