//! The outcomes as one page, with a chart and a table for each device.

use maud::{Markup, html};
use ogive_core::DType;

use super::outcome::Run;
use super::table;
use crate::report::{self, COLOURS};

/// In the chart: where bars start, the length of one at the copy bandwidth, and the height of a row.
const LEFT: f64 = 410.0;
const WIDTH: f64 = 300.0;
const STEP: f64 = 16.0;
/// A bar is cut at this share, to leave room for its label.
const LONGEST: f64 = 1.1;

pub fn page(runs: &[Run], absent: &[String]) -> Markup {
    let content = html! {
        p { (table::LEGEND) }
        @for note in absent { p { (note) } }
        @for run in runs { h2 { (table::title(run)) } (chart(run)) (figures(run)) }
    };
    report::page("benchmarks", content)
}

/// A bar for each row's share of the copy bandwidth.
fn chart(run: &Run) -> Markup {
    let bars: Vec<_> =
        run.outcomes.iter().filter_map(|outcome| Some((outcome, run.shares(outcome)[0]?))).collect();
    let top = |index: usize| STEP * (index + 2) as f64;
    html! {
        svg.bars viewBox={ "0 0 900 " (top(bars.len() + 1)) } role="img" aria-label="Share of the copy bandwidth" {
            text.end.name x=(LEFT - 20.0) y=(STEP) { "Share of the copy bandwidth" }
            @for percent in [0, 25, 50, 75, 100] {
                @let x = LEFT + WIDTH * f64::from(percent) / 100.0;
                path.grid d={ "M" (x) " " (top(0) - 8.0) "V" (top(bars.len())) } {}
                text x=(x) y=(STEP) { (percent) "%" }
            }
            @for (index, &(outcome, share)) in bars.iter().enumerate() {
                @let (length, baseline) = ((WIDTH * share.min(LONGEST)).ceil(), top(index) + 10.0);
                @let (cells, colour) = (table::cells(run, outcome), usize::from(outcome.dtype == DType::F32));
                text.end x=(LEFT - 6.0) y=(baseline) { (outcome.op) ", " (outcome.size) ", " (outcome.dtype) }
                rect x=(LEFT) y=(top(index)) width=(length) height=(STEP - 4.0) fill=(COLOURS[colour]) {}
                text.start x=(LEFT + length + 6.0) y=(baseline) { (cells[1]) ", " (cells[0]) " ms" }
            }
        }
    }
}

fn figures(run: &Run) -> Markup {
    let headings = table::headings(run);
    html! {
        table.matrix {
            thead { tr { @for heading in ["op", "size", "type"].iter().chain(headings) { th { (heading) } } } }
            tbody {
                @for outcome in &run.outcomes {
                    tr {
                        th { (outcome.op) } th { (outcome.size) } th { (outcome.dtype) }
                        @if let Some(text) = table::trouble(&outcome.status) {
                            th class=(outcome.status.name()) colspan=(headings.len()) { (text) }
                        } @else {
                            @for cell in table::cells(run, outcome) { td { (cell) } }
                        }
                    }
                }
            }
        }
    }
}
