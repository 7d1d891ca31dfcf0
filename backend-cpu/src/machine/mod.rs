//! Runs a program on a block of elements.
//!
//! The arithmetic between branches becomes one loop of machine code, or one SIMD loop for each primitive where no
//! code may be generated. Where elements take different arms or leave a loop, the remaining ones are packed
//! together, so that no lane idles. An element's result never depends on its neighbours.

mod arrays;
mod bytecode;
mod call;
mod compile;
mod control;
mod jit;
mod registers;
mod simd_loops;
mod simplify;
mod table;

use std::sync::Arc;

use bytemuck::Zeroable;
use ogive_core::ir::Var;

use bytecode::{Bytecode, Constant};
pub(crate) use call::{InPlace, Upcoming};
pub(crate) use jit::describe;
pub(crate) use registers::block_len;
use registers::{GROUPS, Group, Place, SLACK};
use simd_loops::SimdLoops;
pub(crate) use table::{CompiledProgram, Evaluator, Role, look_up};

use crate::InstructionSet;
use crate::lanes::Scalar;

/// The registers of one thread for one program.
#[derive(Clone)]
pub(crate) struct Machine {
    code: &'static Bytecode,
    loops: Arc<dyn SimdLoops>,
    /// Elements in a group.
    lanes: usize,
    /// Constants, inputs and outputs, then a stack of registers up to `top`.
    file: Vec<Group>,
    top: usize,
    places: Vec<Place>,
    /// The places of variables that a packed copy stands in for.
    saved: Vec<Place>,
    /// Working space for calls of kernels.
    addresses: Vec<usize>,
    /// The variables that the run at hand has outside the file, and their addresses.
    in_place: Vec<(Var, usize)>,
    /// The addresses of the next block's arrays, for kernels to prefetch as they go.
    pub upcoming: Upcoming,
    /// Working space for packing: from where to where.
    moves: Vec<[Place; 2]>,
}

impl Machine {
    pub fn new<F: Scalar>(code: &'static Bytecode, instruction_set: InstructionSet) -> Self {
        let mut machine = Self {
            code,
            loops: simd_loops::of::<F>(instruction_set),
            lanes: size_of::<Group>() / size_of::<F>(),
            file: Vec::new(),
            top: 0,
            places: vec![Place::default(); code.vars],
            saved: Vec::new(),
            addresses: Vec::new(),
            in_place: Vec::new(),
            upcoming: Upcoming::default(),
            moves: Vec::new(),
        };
        let uniform = code.constants.iter().map(|&(var, _)| var).chain(code.uniform_inputs.iter().copied());
        for var in uniform.chain(code.prologue.results.iter().map(|result| result.var)) {
            machine.places[var as usize] = Place::uniform(machine.push(1));
        }
        for &(var, constant) in &code.constants {
            let group = &mut machine.file[machine.places[var as usize].start()];
            match constant {
                Constant::Number(value) => bytemuck::cast_slice_mut(&mut group.0).fill(F::from_f64(value)),
                Constant::Truth(truth) => group.0.fill(if truth { !0 } else { 0 }),
            }
        }
        for &var in &code.varying_inputs {
            machine.places[var as usize] = Place::at(machine.push(GROUPS));
        }
        machine.push(GROUPS * code.main.results.len());
        machine
    }

    /// Takes all the memory that any later run can need.
    pub fn reserve(&mut self) {
        let registers = self.code.prologue.depth.max(self.code.main.depth);
        self.file.reserve(registers * (GROUPS + SLACK) + SLACK);
        self.saved.reserve(registers * GROUPS);
        self.addresses.reserve(self.code.vars + 2);
        self.moves.reserve(self.code.vars);
    }

    /// Sets the inputs that all elements share, and computes what depends only on them.
    pub fn set_uniform<F: Scalar>(&mut self, values: impl IntoIterator<Item = F>) {
        for (&var, value) in self.code.uniform_inputs.iter().zip(values) {
            self.register(self.places[var as usize].start(), 1).fill(value);
        }
        self.begin(self.lanes, &mut InPlace::<F>::default());
        self.region(&self.code.prologue, self.lanes);
    }

    /// The register of the varying input at `index`.
    pub fn input<F: Scalar>(&mut self, index: usize) -> &mut [F] {
        self.register(self.places[self.code.varying_inputs[index] as usize].start(), GROUPS)
    }

    /// Runs the program on the first `len` elements of the inputs.
    pub fn run<F: Scalar>(&mut self, len: usize, arrays: &mut InPlace<'_, F>) {
        self.begin(len, arrays);
        let main = &self.code.main;
        let first = self.top - GROUPS * main.results.len();
        self.region_into(main, len, |_, index| Place::at(first + GROUPS * index));
        self.upcoming.clear();
    }

    pub fn output<F: Scalar>(&self, index: usize) -> &[F] {
        let start = self.top - GROUPS * (self.code.main.results.len() - index);
        bytemuck::cast_slice(&self.file[start..start + GROUPS])
    }

    fn register<F: Scalar>(&mut self, start: usize, groups: usize) -> &mut [F] {
        bytemuck::cast_slice_mut(&mut self.file[start..start + groups])
    }

    fn place(&self, var: Var) -> Place {
        self.places[var as usize]
    }

    fn groups(&self, len: usize) -> usize {
        (len + self.lanes - 1) >> self.lanes.trailing_zeros()
    }

    /// Takes groups from the stack, and returns the first.
    fn push(&mut self, groups: usize) -> usize {
        self.top += groups;
        if self.file.len() < self.top + SLACK {
            self.file.resize(self.top + SLACK, Group::zeroed());
        }
        self.top - groups
    }
}

#[cfg(test)]
mod tests;
