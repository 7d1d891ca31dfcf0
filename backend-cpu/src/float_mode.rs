//! Keeps a thread's floating-point mode out of the kernels.
//!
//! Audio and game libraries, and those linked with `-ffast-math`, make a thread flush subnormals to zero. Results
//! would then be wrong, and depend on which thread took a task.

/// Runs `work` with rounding to nearest and with subnormals, and then gives the thread its own mode back.
#[inline]
pub(crate) fn standard<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(register::Word);
    impl Drop for Restore {
        fn drop(&mut self) {
            register::write(self.0);
        }
    }
    let own = register::read();
    let _restore = (own & register::MODES != 0).then(|| {
        register::write(own & !register::MODES);
        Restore(own)
    });
    work()
}

/// MXCSR.
#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub type Word = u32;
    /// Flush to zero, the direction of rounding, and denormals are zero.
    pub const MODES: Word = 1 << 15 | 0b11 << 13 | 1 << 6;

    pub fn read() -> Word {
        let mut word = 0;
        // SAFETY: this stores four bytes in `word`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack, preserves_flags)) };
        word
    }

    pub fn write(word: Word) {
        // SAFETY: the word is the thread's own, or that in the mode which Rust assumes.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }
}

/// FPCR.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Word = u64;
    /// Flush to zero, the direction of rounding, and flush f16 to zero.
    pub const MODES: Word = 1 << 24 | 0b11 << 22 | 1 << 19;

    pub fn read() -> Word {
        let word;
        // SAFETY: any process may read this register.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nostack, preserves_flags)) };
        word
    }

    pub fn write(word: Word) {
        // SAFETY: the word is the thread's own, or that in the mode which Rust assumes.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack)) };
    }
}

/// Other processors keep their mode.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type Word = u32;
    pub const MODES: Word = 0;

    pub fn read() -> Word {
        0
    }

    pub fn write(_: Word) {}
}

#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests {
    use std::hint::black_box;

    use ogive_core::stats::{Kind, Statistic};

    use super::register::{MODES, read, write};
    use crate::Cpu;

    #[test]
    fn a_callers_mode_changes_no_result_and_is_kept() {
        let (x, own) = (vec![f64::from_bits(3); 1 << 20], read());
        write(own | MODES);
        let flushed = black_box(black_box(x[0]) + x[0]).to_bits();
        // On Linux, the pool's threads inherit the mode.
        let sums = [Cpu::serial(), Cpu::with_threads(3).unwrap()].map(|cpu| {
            Statistic::new(Kind::Sum).run(&cpu, &x[..].into()).unwrap().value.values::<f64>()[0].to_bits()
        });
        let after = read();
        write(own);
        assert_eq!((flushed, sums, after & MODES), (0, [3 << 20; 2], MODES));
    }
}
