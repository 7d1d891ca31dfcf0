//! Whether this process may run code that it has generated.

use std::sync::LazyLock;

use super::Library;

/// Some sandboxes refuse executable memory. For those that kill the process instead, there is `OGIVE_JIT=0`.
pub(crate) fn is_allowed() -> bool {
    static ALLOWED: LazyLock<bool> = LazyLock::new(|| {
        let switched_off = std::env::var_os("OGIVE_JIT").is_some_and(|value| value == "0");
        !switched_off && !is_hardened() && Library::new(&[]).is_ok()
    });
    *ALLOWED
}

/// The hardened runtime of macOS grants executable memory, and kills the process that runs it.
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
