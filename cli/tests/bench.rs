//! `ogive bench` on the CPU, at a tiny scale.

use std::{fs, path::Path, process::Command};

/// The status, and all that was printed.
fn bench(folder: &Path, flags: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ogive"));
    command.args(["bench", "--backend", "cpu"]).args(flags.split(' ')).env("RAYON_NUM_THREADS", "1");
    let output = command.current_dir(folder).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

#[test]
fn every_row_is_in_the_table_the_json_and_the_chart() {
    let folder = tempfile::tempdir().unwrap();
    let (status, text) = bench(folder.path(), "--scale 1e-4 --dtype f32 --json r.json --html r.html");
    assert_eq!(status, Some(0), "{text}");
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let json: serde_json::Value = serde_json::from_str(&read("r.json")).unwrap();
    let rows = json["devices"][0]["rows"].as_array().unwrap();
    assert_eq!((rows.len(), read("r.html").matches("<rect").count()), (29, 29));
    for (row, line) in rows.iter().zip(text.lines().skip(2)) {
        assert!(row["status"] == "timed" && row["first_s"].is_f64() && row["queued_s"].is_null(), "{row}");
        assert!(line.starts_with(row["op"].as_str().unwrap()) && line.ends_with('%'), "{line}");
    }

    let bytes = |op: &str| rows.iter().find(|row| row["op"] == op).unwrap()["bytes"].as_u64().unwrap();
    assert_eq!(bytes("lgamma"), 4 * 2 * 1600);
    // Three inputs, their gradients and the total.
    assert_eq!(bytes("normal_lpdf"), 4 * (6 * 1600 + 1));
    // y and x, the parameters, their gradients and the total.
    assert_eq!(bytes("bernoulli_logit_glm_lpmf"), 4 * (200 * 51 + 2 * 51 + 1));
}

#[test]
fn a_pattern_matches_whole_names_in_both_types() {
    let (status, text) = bench(Path::new("."), "--scale 1e-3 --op sort");
    let rows: Vec<_> = text.lines().filter(|line| line.ends_with('%')).collect();
    assert_eq!((status, rows.len()), (Some(0), 4), "{text}");
    assert!(rows[3].contains("16 x 1000, axis 1") && rows[3].contains("f64"), "{text}");
}

#[test]
fn bad_options_are_refused_before_any_work() {
    let folder = tempfile::tempdir().unwrap();
    let scales = ["0", "-1", "nan", "inf", "101", "big"].map(|scale| format!("--scale {scale}"));
    let others = [
        ("--dtype i32", 2, "the types are f32 and f64"),
        ("--op lgama", 1, "no op matches lgama; the ops are lgamma, digamma"),
        ("--op (", 2, "unclosed group"),
        ("--device 1", 1, "there is no cpu device 1"),
        ("--json missing/r.json", 1, "cannot write missing/r.json"),
        ("--json missing/", 1, "cannot write missing/: it names a folder"),
        ("--json r --html r", 2, "both name"),
    ];
    for (flags, expected, words) in
        scales.iter().map(|flags| (&**flags, 2, "above 0 and at most 100")).chain(others)
    {
        let (status, text) = bench(folder.path(), flags);
        assert!(
            status == Some(expected) && text.contains(words) && !text.contains("GB/s"),
            "{flags}: {text}"
        );
    }
}
