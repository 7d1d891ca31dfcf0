//! Where `--json` and `--html` go: to a file, which is replaced whole, or to a stream such as `/dev/stdout`.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::error::ErrorKind;

use crate::output::{self, Stream};

/// Refuses paths that cannot be written, and one file for both reports. Gives the stream that is left for the table.
pub fn check(json: Option<&Path>, html: Option<&Path>) -> Result<Stream> {
    let target =
        |path: Option<&Path>| path.map_or(Ok(None), |path| writable(path).with_context(|| failure(path)));
    match (target(json)?, target(html)?) {
        (Some(json), Some(html)) if json == html => {
            let message = format!("--json and --html both name {}\n", json.display());
            Err(clap::Error::raw(ErrorKind::ArgumentConflict, message).into())
        }
        _ if [json, html].into_iter().flatten().any(|path| standard(path) == Some(Stream::Out)) => {
            Ok(Stream::Error)
        }
        _ => Ok(Stream::Out),
    }
}

pub fn save(path: &Path, text: &str) -> Result<()> {
    let saved = if let Some(stream) = standard(path) {
        // Opening it again would lose its place in a file that it is redirected to.
        stream.print(text)
    } else if is_stream(path) {
        File::options()
            .append(true)
            .open(path)
            .and_then(|mut file| writeln!(file, "{text}"))
            .map_err(Into::into)
    } else {
        output::replace(path, |file| Ok(file.write_all(text.as_bytes())?))
    };
    saved.with_context(|| failure(path))
}

/// The file that [`save`] would replace, unless the path is a stream's.
fn writable(path: &Path) -> Result<Option<PathBuf>> {
    ensure!(!path.is_dir(), "it is a folder");
    if is_stream(path) {
        return Ok(None);
    }
    let target = output::resolve(path)?;
    // Renaming would get past a file's write protection.
    if target.exists() {
        File::options().write(true).open(&target)?;
    }
    output::draft(&target)?;
    Ok(Some(target))
}

fn standard(path: &Path) -> Option<Stream> {
    match path.to_str()? {
        "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1" => Some(Stream::Out),
        "/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2" => Some(Stream::Error),
        _ => None,
    }
}

fn is_stream(path: &Path) -> bool {
    let is_open =
        standard(path).is_some() || path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd");
    path.exists() && (is_open || output::resolve(path).is_err())
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
