//! Runs the command on a file, and reads what it writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const BINARY: &str = env!("CARGO_BIN_EXE_ogive");

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/{name}.npz"))
}

/// Runs with 2 GB of address space where the system can cap it, and returns the output file's bytes too.
pub fn run(command_and_op: [&str; 2], input: &Path, flags: &[&str]) -> (Output, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.npz");
    std::fs::write(&path, "before").unwrap();
    let mut command = Command::new(BINARY);
    if cfg!(target_os = "linux") && !flags.contains(&"wgpu") {
        command = Command::new("sh");
        command.args(["-c", r#"ulimit -v 2000000 && exec "$@""#, "sh", BINARY]).env("RAYON_NUM_THREADS", "2");
    }
    let output = command.args(command_and_op).arg(input).arg("-o").arg(&path).args(flags).output().unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 1, "a temporary file was left");
    (output, std::fs::read(path).unwrap())
}

/// Each array's shape and values.
pub type Arrays = BTreeMap<String, (Vec<u64>, Vec<f64>)>;

/// The arrays, and what was printed.
pub fn results_and_output(command_and_op: [&str; 2], name: &str, flags: &[&str]) -> (Arrays, String) {
    let (output, bytes) = run(command_and_op, &fixture(name), flags);
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
    let count = archive.len();
    let array = |index| {
        let entry = archive.by_index(index).unwrap();
        let (name, file) = (entry.name().replace(".npy", ""), npyz::NpyFile::new(entry).unwrap());
        let shape = file.shape().to_vec();
        let values = match file.dtype().descr().as_str() {
            "'<f4'" => file.into_vec::<f32>().unwrap().into_iter().map(f64::from).collect(),
            "'|u1'" => file.into_vec::<u8>().unwrap().into_iter().map(f64::from).collect(),
            "'<i4'" => file.into_vec::<i32>().unwrap().into_iter().map(f64::from).collect(),
            "'<i8'" => file.into_vec::<i64>().unwrap().into_iter().map(|i| i as f64).collect(),
            _ => file.into_vec().unwrap(),
        };
        (name, (shape, values))
    };
    ((0..count).map(array).collect(), String::from_utf8_lossy(&output.stdout).into())
}

/// The status and the message. The output file must be as it was.
pub fn refusal(command_and_op: [&str; 2], input: &Path, flags: &[&str]) -> (Option<i32>, String) {
    let (output, bytes) = run(command_and_op, input, flags);
    assert_eq!(bytes, b"before");
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
}
