//! Where a device departs from plain IEEE 754 arithmetic, and the limits that it sets on kernels.

use std::fmt;

use crate::code::{Arithmetic, Features, Guards};
use crate::memory::MAX_ELEMENTS;

/// What kernels have to allow for on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quirks {
    /// How formulas are recorded.
    pub arithmetic: Arithmetic,
    /// What it has beyond WebGPU's core.
    pub features: Features,
    /// Whether subnormal numbers become 0 in f32.
    pub flushes_subnormals: bool,
    /// Whether the device has an f64 that fails the self-test, and is therefore not used.
    pub faulty_f64: bool,
    /// How many rounds all the loops of one unit may make together.
    pub max_rounds: usize,
    /// How many arrays a kernel may have, beside the one that holds its words.
    pub max_buffers: usize,
}

impl Quirks {
    /// Those of a device that has none but its limit on arrays.
    pub(crate) fn none(max_buffers: usize) -> Self {
        let arithmetic = Arithmetic { guards: Guards::None, scales_division: false };
        Self {
            arithmetic,
            features: Features::default(),
            flushes_subnormals: false,
            faulty_f64: false,
            max_rounds: MAX_ELEMENTS,
            max_buffers,
        }
    }
}

impl fmt::Display for Quirks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let guards = match self.arithmetic.guards {
            Guards::None => "no guards",
            Guards::Usual => "the usual guards",
            Guards::Every => "every guard",
        };
        write!(f, "passed with {guards}; binds {} arrays", self.max_buffers)?;
        if self.features.subgroup > 1 {
            write!(f, "; subgroups of {}", self.features.subgroup)?;
        }
        if self.max_rounds < MAX_ELEMENTS {
            write!(f, "; loops kept to {} rounds", self.max_rounds)?;
        }
        let findings = [
            (self.flushes_subnormals, "flushes subnormals"),
            (self.arithmetic.scales_division, "large divisors are scaled"),
            (self.faulty_f64, "its f64 is faulty, and turned off"),
        ];
        findings.iter().filter(|(found, _)| *found).try_for_each(|(_, text)| write!(f, "; {text}"))
    }
}
