//! Memory for code, which no thread can ever both write and run.

pub(super) use system::Executable;

#[cfg(not(all(target_os = "macos", target_arch = "aarch64")))]
mod system {
    use std::io;

    use memmap2::{Mmap, MmapMut};

    use crate::machine::jit::arch;

    /// Pages that were writable, and are now executable instead.
    pub struct Executable(Mmap);

    impl Executable {
        pub fn new(code: &[u8]) -> io::Result<Self> {
            let mut pages = MmapMut::map_anon(code.len().max(1))?;
            pages[..code.len()].copy_from_slice(code);
            let pages = pages.make_exec()?;
            arch::flush_instruction_cache(&pages);
            Ok(Self(pages))
        }

        pub fn code(&self) -> &[u8] {
            &self.0
        }
    }
}

/// On Apple silicon the pages are mapped with `MAP_JIT`, and each thread sees all such pages as either writable
/// or executable. A thread starts out seeing them as executable.
#[cfg(all(target_os = "macos", target_arch = "aarch64"))]
mod system {
    use std::io;

    use libc::{MAP_ANON, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

    use crate::machine::jit::arch;

    pub struct Executable {
        start: *mut u8,
        len: usize,
    }

    // SAFETY: the pages are owned, and are not written after `new`.
    unsafe impl Send for Executable {}
    // SAFETY: as above.
    unsafe impl Sync for Executable {}

    impl Executable {
        pub fn new(code: &[u8]) -> io::Result<Self> {
            let (len, access) = (code.len().max(1), PROT_READ | PROT_WRITE | PROT_EXEC);
            // SAFETY: a new anonymous mapping changes no memory that is in use.
            let start = unsafe {
                libc::mmap(std::ptr::null_mut(), len, access, MAP_PRIVATE | MAP_ANON | MAP_JIT, -1, 0)
            };
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            let pages = Self { start: start.cast(), len };
            // SAFETY: the mapping has room for the code, and this thread runs no generated code while it may write.
            unsafe {
                libc::pthread_jit_write_protect_np(0);
                pages.start.copy_from_nonoverlapping(code.as_ptr(), code.len());
                libc::pthread_jit_write_protect_np(1);
            }
            arch::flush_instruction_cache(pages.code());
            Ok(pages)
        }

        pub fn code(&self) -> &[u8] {
            // SAFETY: the mapping is readable and initialised, and lives as long as `self`.
            unsafe { std::slice::from_raw_parts(self.start, self.len) }
        }
    }

    impl Drop for Executable {
        fn drop(&mut self) {
            // SAFETY: this is the mapping from `new`, and nothing borrows it any longer.
            unsafe { libc::munmap(self.start.cast(), self.len) };
        }
    }
}
