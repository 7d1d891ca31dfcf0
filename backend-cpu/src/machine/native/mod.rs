//! Fuses a run of steps into one loop of x86-64 machine code, so that its values stay in registers.
//!
//! The code is straight-line vector arithmetic on the operands that it is handed: it has no address that
//! depends on data. It gives the same bits as [`Lanes`](crate::lanes::Lanes) does with fused products.

mod allocate;
mod encode;
mod graph;
mod permission;

use bytemuck::Zeroable;
use memmap2::{Mmap, MmapMut};
use ogive_core::DType;
use ogive_core::ir::{Step, Var};

use encode::{Assembler, Target};
use graph::Graph;
pub(crate) use permission::is_allowed;

use super::{Group, Place};
use crate::{InstructionSet, simd::Token};

/// A fused loop.
pub(super) struct Kernel {
    /// Its inputs, then its outputs, each with whether it is the same for all elements.
    operands: Vec<(Var, bool)>,
    entry: usize,
    constants: Vec<Group>,
    /// The groups that it needs for values that do not fit in registers.
    pub scratch: usize,
    /// How many addresses to prefetch from come before those of the operands.
    pub streams: usize,
}

/// Collects the kernels of one program.
pub(super) struct Builder(Assembler);

/// Those kernels, executable and no longer writable.
pub(super) struct Library(Mmap);

impl Builder {
    /// `None` for portable code.
    pub fn new(instruction_set: InstructionSet, dtype: DType) -> Option<Self> {
        let avx512 = match instruction_set.0 {
            Token::Avx512(_) => true,
            Token::Avx2(_) => false,
            Token::Portable(_) => return None,
        };
        Some(Self(Assembler::new(Target { avx512, f64: dtype == DType::F64 })))
    }

    /// `steps` are primitives only. No output may share memory with an input.
    pub fn kernel(
        &mut self,
        steps: &[Step],
        inputs: &[(Var, bool)],
        outputs: &[Var],
        streams: usize,
    ) -> Kernel {
        let (target, code) = (self.0.target, &mut self.0);
        let mut constants = Vec::new();
        let mut body = |code: &mut Assembler, hopeful| {
            allocate::emit(code, &Graph::of(steps, inputs, outputs, target.f64, hopeful), &mut constants)
        };
        // The usual body skips the edge cases of ln and exp, and leaves for the thorough one if it meets any.
        let entry = code.begin_loop(streams);
        let mut spilled = body(code, true);
        if let Some(resume) = code.end_loop(entry) {
            spilled = spilled.max(body(code, false));
            code.jump_to(resume);
        }

        let mut pool = vec![Group::zeroed(); (constants.len() * target.bytes()).div_ceil(size_of::<Group>())];
        let words = bytemuck::cast_slice_mut::<_, u64>(&mut pool).chunks_mut(target.bytes() / 8);
        words.zip(constants).for_each(|(vector, bits)| vector.fill(bits));
        let operands = inputs.iter().copied().chain(outputs.iter().map(|&var| (var, false))).collect();
        Kernel {
            operands,
            entry,
            streams,
            constants: pool,
            scratch: (spilled * target.bytes()).div_ceil(size_of::<Group>()),
        }
    }

    pub fn finish(self) -> Library {
        Library::new(&self.0.bytes).expect("there is memory for a few pages of code")
    }
}

impl Library {
    fn new(code: &[u8]) -> std::io::Result<Self> {
        let mut memory = MmapMut::map_anon(code.len().max(1))?;
        memory[..code.len()].copy_from_slice(code);
        memory.make_exec().map(Self)
    }

    /// Runs one of this library's kernels over `groups` groups. `addresses` starts with its streams.
    pub fn run(
        &self,
        kernel: &Kernel,
        file: &mut [Group],
        places: &[Place],
        groups: usize,
        scratch: usize,
        addresses: &mut Vec<usize>,
    ) {
        type Entry = unsafe extern "sysv64" fn(*const usize, usize, *mut Group, *const Group);
        let (len, base) = (file.len(), file.as_mut_ptr());
        let address = |start: usize, groups: usize| {
            assert!(start + groups <= len, "a register lies outside the file");
            base.wrapping_add(start)
        };
        assert!(groups > 0, "the loop tests at its end");
        assert_eq!(addresses.len(), kernel.streams);
        addresses.extend(kernel.operands.iter().map(|&(var, uniform)| {
            address(places[var as usize].start(), if uniform { 1 } else { groups }).expose_provenance()
        }));
        // SAFETY: the entry was assembled with this signature, for an instruction set that the processor has.
        // It touches `groups` groups of each varying operand, one group of each uniform one, its constants and
        // its scratch, all of which were just checked to lie in the file.
        unsafe {
            let entry = std::mem::transmute::<*const u8, Entry>(&raw const self.0[kernel.entry]);
            entry(
                addresses.as_ptr(),
                groups * size_of::<Group>(),
                address(scratch, kernel.scratch),
                kernel.constants.as_ptr(),
            );
        }
    }
}

#[cfg(test)]
mod tests;
