use clap::Parser;
use ogive_conformance::{Status, Suite};
use ogive_cpu::Cpu;

use super::{Args, Name, Run, html, run, terminal};

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    args: Args,
}

fn conform(options: &[&str]) -> anyhow::Result<()> {
    run(&Command::try_parse_from([&["conform"], options].concat())?.args)
}

/// A real run of lgamma, with one more outcome that is over its budget.
fn failed_run() -> Run {
    let mut report = Suite::cpu(&Cpu::serial()).ops("lgamma").unwrap().checks("table").unwrap().run(|_| ());
    report.device = "<script>".into();
    let mut outcome = report.outcomes.iter().find(|outcome| outcome.dtype == "f32").unwrap().clone();
    let worst = &mut outcome.measures[0];
    (worst.error, worst.budget, worst.expected, worst.actual) = (100.0, 8.0, 1.5, 2.5);
    worst.input = "x = 3".into();
    outcome.reason = Some(worst.to_string());
    (outcome.check, outcome.status) = ("long sums".into(), Status::Failed);
    report.outcomes.push(outcome);
    Run { name: Name::Cpu, device: 0, reports: vec![report] }
}

#[test]
fn a_failure_shows_its_input_and_how_to_repeat_it() {
    let runs = [failed_run()];
    let page = html::page(&runs, &[]).into_string();
    for text in [&terminal::summary(&runs, &[]), &page] {
        for words in [
            "FAILED 100.0/8",
            "at x = 3: expected 1.5, got 2.5",
            "ogive conform --backend cpu --device 0 --op 'lgamma' --check 'long sums' --dtype f32",
            "2 passed, 1 failed, 0 skipped",
        ] {
            assert!(text.contains(words), "{words} is not in {text}");
        }
    }
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
}

#[test]
fn reports_are_written() {
    let folder = tempfile::tempdir().unwrap();
    let [json, page] = ["r.json", "r.html"].map(|name| folder.path().join(name).display().to_string());
    let filters = ["--backend", "cpu", "--op", "lbeta", "--check", "table", "--dtype", "f32"];
    conform(&[&filters[..], &["--json", &json, "--html", &page]].concat()).unwrap();
    let json: serde_json::Value = serde_json::from_str(&std::fs::read_to_string(json).unwrap()).unwrap();
    let outcomes = json["reports"][0]["outcomes"].as_array().unwrap();
    assert_eq!((outcomes.len(), outcomes[0]["status"].as_str()), (1, Some("passed")));
    assert_eq!(std::fs::read_to_string(page).unwrap().matches("<svg").count(), 2);
}

#[test]
fn a_run_that_checks_nothing_is_an_error() {
    let refusal = |options: &[&str]| conform(options).unwrap_err().to_string();
    assert_eq!(refusal(&["--backend", "cpu", "--op", "lgama"]), "no check matches these filters");
    assert_eq!(refusal(&["--backend", "cpu", "--device", "1"]), "there is no cpu device 1, only 0");
    assert!(refusal(&["--backend", "cuda", "--device", "4096"]).contains("CUDA"));
    assert!(refusal(&["--json", "no such folder/r.json"]).starts_with("cannot write"));
}
