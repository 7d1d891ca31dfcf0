//! The instruction sets, and the one place that chooses between them.

use std::fmt;

/// A SIMD instruction set that this processor has.
///
/// Formulas run on it as generated code. They are interpreted, with the same results, where the system does not let
/// a process generate code, or if the environment variable `OGIVE_JIT` is 0.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(pub(crate) Token);

/// Proof of support. Every kernel is compiled once for each, so there are few.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    Portable(fearless_simd::Fallback),
}

/// Evaluates `$body` with `$simd` bound to the `fearless_simd::Simd` token of an [`InstructionSet`].
///
/// The instructions are enabled only inside `simd.vectorize(#[inline(always)] || ..)`.
macro_rules! with_simd {
    ($instruction_set:expr, $simd:ident => $body:expr) => {
        match $instruction_set.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx512($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx2($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Token::Neon($simd) => $body,
            $crate::simd::Token::Portable($simd) => $body,
        }
    };
}
pub(crate) use with_simd;

impl InstructionSet {
    fn detect() -> impl Iterator<Item = Self> {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        let level = fearless_simd::Level::new();
        let tokens = [
            #[cfg(target_arch = "x86_64")]
            level.as_avx512().map(Token::Avx512),
            #[cfg(target_arch = "x86_64")]
            level.as_avx2().map(Token::Avx2),
            #[cfg(target_arch = "aarch64")]
            level.as_neon().map(Token::Neon),
            Some(Token::Portable(fearless_simd::Fallback::new())),
        ];
        tokens.into_iter().flatten().map(Self)
    }

    /// All that this processor has, from the fastest to the portable one.
    pub fn available() -> Vec<Self> {
        Self::detect().collect()
    }

    pub(crate) fn best() -> Self {
        Self::detect().next().expect("the portable set is always there")
    }

    #[cfg(target_arch = "x86_64")]
    pub(crate) fn avx2(self) -> Option<fearless_simd::Avx2> {
        match self.0 {
            Token::Avx512(token) => fearless_simd::Simd::level(token).as_avx2(),
            Token::Avx2(token) => Some(token),
            Token::Portable(_) => None,
        }
    }

    /// The best set with vectors of at most 32 bytes that this one includes.
    pub(crate) fn narrowed(self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(token) = self.avx2() {
            return Self(Token::Avx2(token));
        }
        self
    }

    pub(crate) fn is_avx512(self) -> bool {
        std::mem::discriminant(&self.0) != std::mem::discriminant(&self.narrowed().0)
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => "AVX-512",
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => "AVX2",
            #[cfg(target_arch = "aarch64")]
            Token::Neon(_) => "NEON",
            Token::Portable(_) => "portable code",
        })
    }
}

/// Starts to fetch some bytes, and returns their end.
#[inline(always)]
pub(crate) fn fetch<T>(start: *const T, bytes: usize) -> *const T {
    (0..bytes).step_by(64).for_each(|byte| prefetch(start.wrapping_byte_add(byte)));
    start.wrapping_byte_add(bytes)
}

/// Asks for a cache line early.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    // SAFETY: every x86-64 processor has this hint, and it accepts any address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
}
