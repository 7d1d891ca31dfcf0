//! Whether this process may run code that it has generated.

use std::io;
use std::sync::{LazyLock, OnceLock};

use super::executable::Executable;

/// Elsewhere, ARM systems kill a process that runs such code or that flushes its own instruction cache.
const IS_KNOWN_SYSTEM: bool =
    cfg!(any(target_arch = "x86_64", target_os = "linux", target_os = "android", target_os = "macos"));

static FIRST_FAILURE: OnceLock<String> = OnceLock::new();

/// Why no code may be generated, if none may.
///
/// Some sandboxes refuse executable memory. For those that kill the process instead, there is `OGIVE_JIT=0`.
pub(super) fn refusal() -> Option<&'static str> {
    static REFUSAL: LazyLock<Option<String>> = LazyLock::new(|| {
        if std::env::var_os("OGIVE_JIT").is_some_and(|value| value == "0") {
            Some("OGIVE_JIT is 0".into())
        } else if !IS_KNOWN_SYSTEM {
            Some(format!("no code is generated on {}", std::env::consts::OS))
        } else if is_hardened() {
            Some("the hardened runtime is on".into())
        } else {
            Executable::new(&[]).err().map(|error| format!("no executable memory: {error}"))
        }
    });
    REFUSAL.as_deref()
}

/// Notes that one program's code could not be made, although it was allowed.
pub(super) fn note_failure(error: &io::Error) {
    FIRST_FAILURE.get_or_init(|| error.to_string());
}

pub(super) fn first_failure() -> Option<&'static str> {
    FIRST_FAILURE.get().map(String::as_str)
}

/// The hardened runtime of macOS may grant executable memory, and then kill the process that runs it. With the
/// entitlement for a JIT it grants one region, which the application may need for itself.
#[cfg(target_os = "macos")]
fn is_hardened() -> bool {
    use std::ffi::{c_int, c_uint, c_void};

    const CS_OPS_STATUS: c_uint = 0;
    const CS_RUNTIME: u32 = 0x1_0000;
    unsafe extern "C" {
        fn csops(pid: c_int, operation: c_uint, buffer: *mut c_void, size: usize) -> c_int;
    }
    let mut flags = 0_u32;
    // SAFETY: this operation writes the process's code-signing flags, which are four bytes.
    let status = unsafe { csops(std::process::id() as c_int, CS_OPS_STATUS, (&raw mut flags).cast(), 4) };
    status != 0 || flags & CS_RUNTIME != 0
}

#[cfg(not(target_os = "macos"))]
fn is_hardened() -> bool {
    false
}
