//! The outcomes as one page that needs no other file.

use maud::{Markup, html};
use ogive_conformance::{Outcome, Status};

use super::plot::{Series, plot};
use super::{Run, matrix};
use crate::report::{self, COLOURS};

pub fn page(runs: &[Run], absent: &[String]) -> Markup {
    let (rows, failures) = (matrix::rows(runs), runs.iter().flat_map(Run::failures).collect::<Vec<_>>());
    let series: Vec<_> = runs
        .iter()
        .flat_map(|run| ["f64", "f32"].map(|dtype| (run, dtype)))
        .zip(COLOURS.into_iter().cycle())
        .collect();
    let plotted = |op: &str| runs.iter().flat_map(Run::outcomes).any(|outcome| is_table(outcome, op));
    let content = html! {
        (devices(runs, absent))
        @if !failures.is_empty() {
            h2 { "Failures" }
            @for (outcome, device, command) in &failures {
                p.failure { (outcome) br; "on " (device) br; code { (command) } }
            }
        }
        h2 { "Worst errors" }
        p { (matrix::LEGEND) }
        table.matrix {
            thead {
                tr { th {} @for run in runs { th colspan=(matrix::TYPES.len()) { (run.label()) } } }
                tr { th { "op" } @for _ in runs { @for name in matrix::TYPES { th { (name) } } } }
            }
            @for row in &rows {
                tr {
                    th { @if plotted(row.op) { a href={ "#" (row.op) } { (row.op) } } @else { (row.op) } }
                    @for cell in &row.cells {
                        td class=[cell.status()] title=[cell.worst()] { (cell) }
                    }
                }
            }
        }
        @if rows.iter().any(|row| plotted(row.op)) {
            h2 { "Error against argument" }
            p {
                "A dot is the error of the value or of a gradient at one point of a reference table, as a "
                "share of its budget. The points are spaced evenly, in rising order of the argument."
            }
            p.legend {
                @for ((run, dtype), colour) in &series {
                    span { b style={ "color:" (colour) } { "● " } (run.label()) " " (dtype) }
                }
            }
            @for row in rows.iter().filter(|row| plotted(row.op)) {
                section id=(row.op) { h3 { (row.op) } (plots(row.op, &series)) }
            }
        }
    };
    report::page("conformance", content)
}

fn is_table(outcome: &Outcome, op: &str) -> bool {
    outcome.op == op
        && outcome.check == "table"
        && outcome.measures.iter().any(|measure| !measure.arguments.is_empty())
}

fn devices(runs: &[Run], absent: &[String]) -> Markup {
    let verdict = |report: &ogive_conformance::Report| match report.with(Status::Failed).next() {
        Some(_) => Status::Failed,
        None if report.passes() => Status::Passed,
        None => Status::Skipped,
    };
    html! {
        table {
            @for run in runs {
                @for report in &run.reports {
                    tr {
                        th { (run.label()) }
                        td { (report.device) }
                        td class=(verdict(report)) {
                            (report.counts()) @if report.quick { " (quick selection)" }
                            @for (reason, count) in report.skips() { br; small { (count) " skipped: " (reason) } }
                        }
                    }
                }
            }
        }
        @for note in absent { p { (note) } }
    }
}

fn plots(op: &str, series: &[((&Run, &str), &'static str)]) -> Markup {
    let series: Vec<_> = series
        .iter()
        .map(|&((run, dtype), colour)| {
            let outcomes = run.outcomes().filter(|outcome| is_table(outcome, op) && outcome.dtype == dtype);
            Series { colour, measures: outcomes.flat_map(|outcome| &outcome.measures).collect() }
        })
        .collect();
    let widest =
        series.iter().flat_map(|series| &series.measures).max_by_key(|measure| measure.arguments.len());
    html! {
        @for (name, _) in widest.iter().flat_map(|measure| &measure.arguments) { (plot(name, &series)) }
    }
}
