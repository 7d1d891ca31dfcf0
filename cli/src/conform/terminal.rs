//! The outcomes as text.

use comfy_table::{CellAlignment, Table, presets};

use super::{Run, matrix};

/// The table, each failure, and last what a reader most wants: the counts on each device.
pub fn summary(runs: &[Run], absent: &[String]) -> String {
    let mut table = Table::new();
    let headings = runs.iter().flat_map(|run| matrix::TYPES.map(|name| format!("{} {name}", run.label())));
    table.load_preset(presets::NOTHING).set_header(["op".to_owned()].into_iter().chain(headings));
    for row in matrix::rows(runs) {
        table.add_row([row.op.to_owned()].into_iter().chain(row.cells.iter().map(ToString::to_string)));
    }
    table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));

    let mut lines = vec![table.trim_fmt(), String::new(), matrix::LEGEND.into(), String::new()];
    for (outcome, device, command) in runs.iter().flat_map(Run::failures) {
        lines.push(format!("{outcome}\n  on {device}\n  repeat with: {command}\n"));
    }
    for run in runs {
        for report in &run.reports {
            let selection = if report.quick { ", quick selection" } else { "" };
            lines.push(format!("{} ({}){selection}: {}", run.label(), report.device, report.counts()));
            lines.extend(report.skips().iter().map(|(reason, count)| format!("  skipped {count}: {reason}")));
        }
    }
    [&lines, absent].concat().join("\n")
}
