//! The outcomes as text. Columns have fixed widths, so that each row can be printed as soon as it is timed.

use super::outcome::{Outcome, Run, Status};
use crate::backends::Name;

pub const LEGEND: &str = "ms is the median of whole calls, each waited for. \"of copy\" is the bytes of the inputs and outputs \
    over that time, as a share of the copy bandwidth. Queued calls share one wait. Densities and GLMs include their gradients.";

/// The device and its bandwidth.
pub fn title(run: &Run) -> String {
    let copy = match run.copy.timing().zip(run.bandwidth()) {
        Some((copy, bandwidth)) => {
            let mebibytes = copy.bytes as f64 / 2.0 / f64::from(1 << 20);
            format!("copy bandwidth {} GB/s, on {} MiB", figure(bandwidth / 1e9), figure(mebibytes))
        }
        None => format!("copy {}", trouble(&run.copy).unwrap_or_default()),
    };
    format!("{} ({}): {copy}", run.name.label(run.number), run.description)
}

/// The names of the columns of figures. The CPU has only the first two.
pub fn headings(run: &Run) -> &'static [&'static str] {
    let all = &["ms", "of copy", "queued ms", "of copy", "vs cpu"];
    if run.name == Name::Cpu { &all[..2] } else { all }
}

/// A row's figures, one for each of the [`headings`].
pub fn cells(run: &Run, outcome: &Outcome) -> Vec<String> {
    let timing = outcome.status.timing();
    let milliseconds = |seconds: f64| figure(seconds * 1e3);
    let [share, queued_share] = run.shares(outcome).map(|share| share.map(percent));
    let cells = [
        timing.map(|timing| milliseconds(timing.median)),
        share,
        timing.and_then(|timing| timing.queued).map(milliseconds),
        queued_share,
        outcome.speedup.map(|speedup| figure(speedup) + "x"),
    ];
    cells.into_iter().take(headings(run).len()).map(|cell| cell.unwrap_or_else(|| "-".into())).collect()
}

/// Why there is no time.
pub fn trouble(status: &Status) -> Option<String> {
    let word = if matches!(status, Status::Failed(_)) { "FAILED" } else { status.name() };
    status.reason().map(|reason| format!("{word}: {reason}"))
}

pub fn header(run: &Run) -> String {
    format!("{}\n{}", title(run), line(["op", "size", "type"], &columns(headings(run))))
}

pub fn row(run: &Run, outcome: &Outcome) -> String {
    let rest =
        trouble(&outcome.status).map_or_else(|| columns(&cells(run, outcome)), |text| format!("  {text}"));
    line([outcome.op, &outcome.size, &outcome.dtype.to_string()], &rest)
}

fn line([op, size, dtype]: [&str; 3], rest: &str) -> String {
    format!("{op:28} {size:27} {dtype:4}{rest}")
}

fn columns(cells: &[impl AsRef<str>]) -> String {
    cells.iter().map(|cell| format!(" {:>9}", cell.as_ref())).collect()
}

/// At least three significant digits.
fn figure(x: f64) -> String {
    let decimals = (2.0 - x.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{x:.decimals$}")
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
