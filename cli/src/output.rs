//! The standard streams, and output files, which are replaced whole or not at all.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Error,
}

impl Stream {
    /// Unlike `println!`, does not panic when the reader has gone.
    pub fn print(self, text: impl std::fmt::Display) -> Result<()> {
        let stream: &mut dyn Write = if self == Self::Out { &mut io::stdout() } else { &mut io::stderr() };
        match writeln!(stream, "{text}") {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        }
    }
}

/// Writes a new file beside `path`, and moves it there once `write` has succeeded.
pub fn replace(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let target = resolve(path)?;
    let mut file = draft(&target)?;
    write(file.as_file_mut())?;
    file.persist(target)?;
    Ok(())
}

/// The one name of the regular file that `path` leads to, which need not exist yet.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    ensure!(!path.to_string_lossy().ends_with(std::path::is_separator), "it names a folder");
    let exists = path.exists();
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (folder, name) = path.parent().zip(path.file_name()).context("it has no file name")?;
        match path.read_link() {
            Ok(target) => path = folder.join(target),
            Err(_) => {
                // A link such as `/dev/stdout` may lead to an open file that has no name.
                ensure!(!exists || path.is_file(), "it is not a regular file");
                return Ok(folder.canonicalize()?.join(name));
            }
        }
    }
    bail!("it leads through too many links")
}

/// An empty file to take the place of a [resolved](resolve) `target`, with its permissions if it exists.
pub fn draft(target: &Path) -> Result<NamedTempFile> {
    let builder = &mut tempfile::Builder::new();
    #[cfg(unix)]
    let old = target.metadata().ok();
    // A new file gets what the umask leaves of this. Any other stays private until it has the old one's group.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if old.is_some() {
        0o600
    } else {
        0o666
    }));
    let file = builder.tempfile_in(target.parent().context("it has no folder")?)?;
    #[cfg(unix)]
    if let Some(old) = old {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
        // Only root can keep another's ownership. A group that cannot be kept passes its rights to no other.
        let same_group = fchown(&file, Some(old.uid()), Some(old.gid()))
            .or_else(|_| fchown(&file, None, Some(old.gid())))
            .is_ok();
        let mode = old.mode() & if same_group { 0o777 } else { 0o707 };
        if file.as_file().metadata()?.mode() & 0o777 != mode {
            file.as_file().set_permissions(PermissionsExt::from_mode(mode))?;
        }
    }
    Ok(file)
}
