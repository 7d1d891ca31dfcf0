//! The register file: the memory that holds each variable's values for a block of elements.

use bytemuck::{Pod, Zeroable};
use ogive_core::ir::Var;

/// The unit of storage and of work: a few vectors of any instruction set.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
pub(crate) struct Group(pub [u8; 128]);

// SAFETY: bytes with no padding, as the size equals the alignment.
unsafe impl Zeroable for Group {}
// SAFETY: as above.
unsafe impl Pod for Group {}

/// Groups in a block. Larger blocks dispatch less often, but push their registers out of the cache.
pub(super) const GROUPS: usize = 32;
/// Packing and unpacking may touch this many groups past a register's end.
pub(super) const SLACK: usize = 2;

/// The most elements that one run takes.
pub(crate) const fn block_len<F>() -> usize {
    GROUPS * size_of::<Group>() / size_of::<F>()
}

/// Where a variable is, counted in groups, and whether it has one group for all elements. One word, as it is
/// often read right after being written.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place(usize);

impl Place {
    pub fn at(start: usize) -> Self {
        Self(start << 1 | 1)
    }

    pub fn uniform(start: usize) -> Self {
        Self(start << 1)
    }

    pub fn start(self) -> usize {
        self.0 >> 1
    }

    /// From one group of elements to the next: 0 or 1.
    pub fn step(self) -> usize {
        self.0 & 1
    }
}

/// Where a result goes.
#[derive(Clone, Copy)]
pub(super) struct Out {
    pub var: Var,
    /// Among the region's own; none for a direct result.
    pub register: Option<u32>,
}

/// The registers of a running region, each of `groups` groups.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub start: usize,
    pub groups: usize,
}

impl Frame {
    /// Gives a result its register, unless the region's caller has placed it.
    #[inline(always)]
    pub fn bind(self, out: Out, places: &mut [Place]) -> Place {
        let place = &mut places[out.var as usize];
        if let Some(register) = out.register {
            *place = Place::at(self.start + register as usize * self.groups);
        }
        *place
    }
}
