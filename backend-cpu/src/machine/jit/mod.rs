//! Fuses a run of primitives into one loop of machine code, so that its values stay in registers.
//!
//! [`graph`] lowers the primitives to vector operations, [`allocate`] gives their values registers, and an
//! [`Assembler`] encodes them. The code is straight-line arithmetic on the operands that it is handed: no address in
//! it depends on data. It gives the same bits as the interpreter does on the same instruction set.

mod allocate;
#[cfg_attr(target_arch = "x86_64", path = "x86/mod.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), path = "unsupported.rs")]
mod arch;
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(dead_code))]
mod assembler;
mod executable;
mod graph;
mod permission;

use bytemuck::Zeroable;
use ogive_core::DType;
use ogive_core::ir::{Step, Var};

use assembler::Assembler;
use executable::Executable;
use graph::{Graph, Lowering};

use super::registers::Group;
use crate::simd::{InstructionSet, Token};

/// How programs run on an instruction set, in words.
pub(crate) fn describe(instruction_set: InstructionSet) -> String {
    match (instruction_set.0, permission::refusal(), permission::first_failure()) {
        (Token::Portable(_), ..) => instruction_set.to_string(),
        (_, Some(why), _) => format!("{instruction_set} (interpreted: {why})"),
        (_, _, Some(why)) => format!("{instruction_set} (partly interpreted: {why})"),
        _ => format!("{instruction_set} (generated code)"),
    }
}

/// An input of a kernel.
#[derive(Clone, Copy)]
pub(super) struct Input {
    pub var: Var,
    /// Whether it is the same for all elements.
    pub uniform: bool,
}

/// A fused loop.
pub(super) struct Kernel {
    pub inputs: Vec<Input>,
    pub outputs: Vec<Var>,
    /// Its offset in the library.
    entry: usize,
    constants: Vec<Group>,
    /// The groups that it needs for values that do not fit in registers.
    pub scratch: usize,
    /// How many addresses to prefetch from come before those of the operands.
    pub streams: usize,
}

/// Collects the kernels of one program.
pub(super) struct Builder {
    assembler: Box<dyn Assembler>,
    f64: bool,
}

/// Those kernels, ready to run.
pub(super) struct Library(Executable);

impl Builder {
    /// `None` if the instruction set has no assembler, or this process may not generate code.
    pub fn new(instruction_set: InstructionSet, dtype: DType) -> Option<Self> {
        let f64 = dtype == DType::F64;
        let assembler =
            arch::assembler(instruction_set.0, f64).filter(|_| permission::refusal().is_none())?;
        Some(Self { assembler, f64 })
    }

    /// `steps` have no loop, and branches only where the second arm is rare.
    ///
    /// No output may share memory with an input, which the slow path reads again.
    pub fn kernel(
        &mut self,
        steps: &[Step],
        inputs: Vec<Input>,
        outputs: Vec<Var>,
        streams: usize,
    ) -> Kernel {
        let (assembler, f64) = (&mut *self.assembler, self.f64);
        let (capabilities, mut constants) = (assembler.capabilities(), Vec::new());
        let mut path = |assembler: &mut dyn Assembler, fast_path| {
            let lowering = Lowering { f64, fast_path, accumulates_only: capabilities.accumulates_only };
            let inputs = inputs.iter().map(|input| (input.var, input.uniform));
            allocate::emit(assembler, &Graph::of(steps, inputs, &outputs, lowering), &mut constants)
        };
        // The fast path skips those arms and the edge cases of ln and exp, and leaves for the slow one if it meets any.
        let entry = assembler.begin_kernel(streams);
        let mut spilled = path(assembler, true);
        if assembler.end_fast_path() {
            spilled = spilled.max(path(assembler, false));
            assembler.end_slow_path();
        }

        let groups = |vectors: usize| (vectors * capabilities.vector_bytes).div_ceil(size_of::<Group>());
        let mut pool = vec![Group::zeroed(); groups(constants.len())];
        let vectors = bytemuck::cast_slice_mut::<_, u64>(&mut pool).chunks_mut(capabilities.vector_bytes / 8);
        vectors.zip(constants).for_each(|(vector, bits)| vector.fill(bits));
        Kernel { inputs, outputs, entry, streams, constants: pool, scratch: groups(spilled) }
    }

    /// `None` if the code cannot be made executable after all. [`describe`] then says why.
    pub fn finish(self) -> Option<Library> {
        let code = self.assembler.finish().and_then(|code| Executable::new(&code));
        code.inspect_err(permission::note_failure).ok().map(Library)
    }
}

impl Library {
    /// A thread calls this before it runs kernels that another may have written.
    pub fn enter(&self) {
        arch::instruction_barrier();
    }

    /// Runs a kernel over `groups` groups. `addresses` holds its streams, its inputs and its outputs.
    ///
    /// # Safety
    /// The kernel must be one of this library's. A uniform input must be readable for one group, and any other for
    /// `groups`. An output must be writable for `groups`, and `scratch` for [`Kernel::scratch`]. A stream may be anything.
    pub unsafe fn run(&self, kernel: &Kernel, addresses: &[usize], groups: usize, scratch: *mut Group) {
        assert!(groups > 0, "the loop tests at its end");
        assert_eq!(addresses.len(), kernel.streams + kernel.inputs.len() + kernel.outputs.len());
        // SAFETY: the entry was assembled with this signature, for an instruction set that the processor has. Besides
        // its constants, it touches only what the caller vouches for.
        unsafe {
            let entry = std::mem::transmute::<*const u8, arch::Entry>(&raw const self.0.code()[kernel.entry]);
            entry(addresses.as_ptr(), groups * size_of::<Group>(), scratch, kernel.constants.as_ptr());
        }
    }
}
