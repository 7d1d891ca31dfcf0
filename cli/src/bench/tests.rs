use ogive_core::{DType, Error, ErrorKind};
use ogive_cpu::Cpu;

use super::measure::Timing;
use super::rows::{Job, Law, Row};
use super::{Device, Name, Opened, Outcome, ROWS, Run, Status, html, table, time};
use crate::output::Stream;

fn timed(bytes: usize, median: f64, queued: f64) -> Status {
    Status::Timed(Timing { bytes, first: 1.0, median, queued: Some(queued) })
}

#[test]
fn figures_skips_and_failures_are_shown() {
    let outcome =
        |status, speedup| Outcome { op: "sum", size: "1M".into(), dtype: DType::F32, status, speedup };
    let outcomes = vec![
        outcome(timed(1_000_000, 2e-3, 1.25e-3), Some(12.5)),
        outcome(Status::of(|| Err(Error::new(ErrorKind::TooLarge, "past the limit").into())), None),
        outcome(Status::of(|| Err(Error::new(ErrorKind::Device, "it is lost").into())), None),
        outcome(Status::of(|| panic!("in the driver")), None),
    ];
    let copy = timed(2_000_000, 3e-3, 2e-3);
    let run = Run { name: Name::Cuda, number: 0, description: "<script>".into(), copy, outcomes };
    assert_eq!(table::cells(&run, &run.outcomes[0]), ["2.00", "50.0%", "1.25", "80.0%", "12.5x"]);
    assert_eq!(run.failures(), 2);
    assert_eq!(run.json()["rows"][2]["reason"], "it is lost");

    let text = run.outcomes.iter().fold(table::header(&run), |text, row| text + &table::row(&run, row));
    let page = html::page(&[run], &[]).into_string();
    for words in [
        "copy bandwidth 1.00 GB/s",
        "12.5x",
        "skipped: too large, so try a smaller --scale (past the limit)",
        "FAILED: it is lost",
        "FAILED: panicked: in the driver",
    ] {
        assert!(text.contains(words) && page.contains(words), "{words} is not in both {text} and {page}");
    }
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
}

#[test]
fn a_row_that_gives_nan_fails_and_the_next_is_timed() {
    let outside = Row { op: "beta_lpdf", job: Job::Formula(&[Law::Uniform(2.0, 3.0); 3]), ..ROWS[0] };
    let device = Device { name: Name::Cpu, number: 0, opened: Opened::Cpu(Cpu::serial()) };
    let run = time(
        &Cpu::serial(),
        &device,
        &[(outside, DType::F64), (ROWS[0], DType::F64)],
        1e-5,
        None,
        Stream::Out,
    )
    .unwrap();
    assert!(run.outcomes[0].status.reason().unwrap().ends_with("starts with NaN"));
    assert_eq!((run.failures(), run.outcomes[1].status.name()), (1, "timed"));
}
