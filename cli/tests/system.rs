//! The command under the system's limits, and what it does to files that exist.
#![cfg(target_os = "linux")]

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

const EVAL: &str = r#""$OGIVE" eval neg_binomial_2_log_lpmf "$FIXTURES/plain.npz""#;
const CONFORM: &str = r#""$OGIVE" conform --backend cpu --op lgamma --check table --dtype f32"#;

/// The status of a shell script that is run in `folder`, and all that it printed.
fn shell(folder: &Path, script: &str) -> (Option<i32>, String) {
    let output = Command::new("sh")
        .args(["-c", script])
        .current_dir(folder)
        .env("OGIVE", env!("CARGO_BIN_EXE_ogive"))
        .env("FIXTURES", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures"))
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

#[track_caller]
fn assert_prints(folder: &Path, script: &str, status: i32, words: &str) {
    let (actual, text) = shell(folder, script);
    assert!(actual == Some(status) && text.contains(words), "{script}: {actual:?}, {text}");
}

#[test]
fn a_replaced_file_keeps_its_mode_and_its_links() {
    for command in [format!("{EVAL} -o"), format!("{CONFORM} --json")] {
        let folder = tempfile::tempdir().unwrap();
        let (folder, file) = (folder.path(), folder.path().join("file"));
        let mode = || file.metadata().unwrap().permissions().mode() & 0o777;
        symlink("file", folder.join("link")).unwrap();
        assert_prints(folder, &format!("umask 027; {command} link"), 0, "");
        assert_eq!(mode(), 0o640);
        for kept in [0o600, 0o664] {
            fs::write(&file, "before").unwrap();
            fs::set_permissions(&file, Permissions::from_mode(kept)).unwrap();
            assert_prints(folder, &format!("umask 022; {command} link"), 0, "");
            assert!(
                mode() == kept && fs::read(&file).unwrap() != b"before" && folder.join("link").is_symlink()
            );
        }
    }
}

#[test]
fn a_failed_write_leaves_the_earlier_file() {
    for command in [format!("{EVAL} -o"), format!("{CONFORM} --json"), format!("{CONFORM} --html")] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("file"), "before").unwrap();
        assert_prints(
            folder.path(),
            &format!("trap '' XFSZ; ulimit -f 0; {command} file"),
            1,
            "cannot write file",
        );
        assert_eq!(fs::read(folder.path().join("file")).unwrap(), b"before");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1, "a temporary file was left");
    }
}

#[test]
fn one_file_for_both_reports_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    symlink("file", folder.path().join("link")).unwrap();
    for other in ["file", "./file", "link"] {
        assert_prints(folder.path(), &format!("{CONFORM} --json file --html {other}"), 2, "both name");
        assert!(!folder.path().join("file").exists());
    }
    assert_prints(folder.path(), &format!("{CONFORM} --json /dev/stdout"), 0, r#""reports""#);
    let unnamed = format!("exec 3>gone; rm gone; {CONFORM} --json /dev/fd/3 && cat /dev/fd/3");
    assert_prints(folder.path(), &unnamed, 0, r#""reports""#);
}

#[test]
fn a_report_on_a_redirected_stream_follows_what_is_there() {
    let folder = tempfile::tempdir().unwrap();
    for (stream, redirection) in [("stdout", ">>"), ("stderr", "2>>"), ("fd/3", "3>>")] {
        let script = format!("echo before > log; {CONFORM} --json /dev/{stream} {redirection} log");
        assert_prints(folder.path(), &script, 0, "");
        let log = fs::read_to_string(folder.path().join("log")).unwrap();
        assert!(log.starts_with("before\n") && log.ends_with("}\n"), "{stream}: {log}");
    }
    assert_prints(folder.path(), &format!("{CONFORM} --json /dev/stdout > log"), 0, " passed, 0 failed");
    let json: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("log")).unwrap()).unwrap();
    assert_eq!(json["reports"][0]["backend"], "cpu");
}

#[test]
fn threads_that_cannot_start_cost_only_time() {
    let folder = tempfile::tempdir().unwrap();
    let eval = r#""$OGIVE" eval cumsum "$FIXTURES/long.npz" -o"#;
    let capped = format!("ulimit -v 1000000; RAYON_NUM_THREADS=2000 {eval} capped");
    assert_prints(folder.path(), &capped, 0, "warning: cannot start Rayon's threads");
    assert_eq!(shell(folder.path(), &format!("{eval} free && cmp free capped")), (Some(0), String::new()));
}

#[test]
fn code_generation_can_be_switched_off() {
    let best = ogive_cpu::InstructionSet::available()[0].to_string();
    let expected =
        if best == "portable code" { best } else { format!("{best} (interpreted: OGIVE_JIT is 0)") };
    assert_prints(Path::new("."), r#"OGIVE_JIT=0 "$OGIVE" devices"#, 0, &expected);
}
