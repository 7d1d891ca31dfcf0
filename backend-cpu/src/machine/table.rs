//! Avoids repeating work for elements that share some of their inputs.

use std::mem::{Discriminant, discriminant};

use ogive_core::{Interner, Program, ir};
use smallvec::SmallVec;

use super::bytecode::Bytecode;
use super::registers::block_len;
use super::{InPlace, Machine, jit};
use crate::InstructionSet;
use crate::lanes::Scalar;
use crate::simd::Token;

/// How an input varies among the elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Uniform,
    /// It has few distinct values, by being broadcast or by holding counts.
    Repeated,
    Varying,
}

/// A program compiled for the roles of its inputs.
pub(crate) struct CompiledProgram {
    /// The costly terms of the repeated inputs, if there are any.
    pub shared: Option<Bytecode>,
    /// Takes the inputs that are not uniform, then the results of `shared`.
    pub main: Bytecode,
}

impl CompiledProgram {
    pub fn of(program: &Program, roles: &[Role], instruction_set: InstructionSet) -> &'static Self {
        type Key = (u128, Discriminant<Token>, SmallVec<[Role; 12]>);
        static COMPILED: Interner<Key, CompiledProgram> = Interner::new();
        let key = (program.fingerprint(), discriminant(&instruction_set.0), roles.into());
        COMPILED.get(&key, || Self::new(program, roles, instruction_set))
    }

    fn new(program: &Program, roles: &[Role], instruction_set: InstructionSet) -> Self {
        let are = |wanted: Role| roles.iter().map(|&role| role == wanted).collect::<Vec<_>>();
        let mut uniform = are(Role::Uniform);
        let ir::Hoisted { first, rest } = ir::hoist_costly(program.code(), &uniform, &are(Role::Repeated));
        let among_fixed: Vec<_> =
            roles.iter().filter(|&&role| role != Role::Varying).map(|&role| role == Role::Uniform).collect();
        uniform.resize(rest.inputs.len(), false);
        let compile = |code, uniform: &[bool]| {
            Bytecode::new(code, uniform, jit::Builder::new(instruction_set, program.dtype()))
        };
        let shared = (!first.body.results.is_empty()).then(|| compile(&first, &among_fixed));
        Self { shared, main: compile(&rest, &uniform) }
    }
}

/// A machine that, given one input of small counts, looks the costly terms of a count up in a table.
#[derive(Clone)]
pub(crate) struct Evaluator<F> {
    pub machine: Machine,
    table: Option<Table<F>>,
}

#[derive(Clone)]
struct Table<F> {
    machine: Machine,
    /// The position of the counts among the varying inputs.
    input: usize,
    len: usize,
    /// `len` values for each term.
    terms: Vec<F>,
}

impl<F: Scalar> Evaluator<F> {
    pub fn new(code: &'static Bytecode, instruction_set: InstructionSet) -> Self {
        Self { machine: Machine::new::<F>(code, instruction_set), table: None }
    }

    /// With a table of the counts below `len`, which the one input of [`Role::Repeated`] holds.
    pub fn with_table(
        program: &Program,
        roles: &[Role],
        len: usize,
        instruction_set: InstructionSet,
    ) -> Self {
        let compiled = CompiledProgram::of(program, roles, instruction_set);
        let input =
            roles.iter().filter(|&&role| role != Role::Uniform).position(|&role| role == Role::Repeated);
        let table = compiled.shared.as_ref().zip(input).map(|(shared, input)| Table {
            machine: Machine::new::<F>(shared, instruction_set),
            input,
            len,
            terms: vec![F::zeroed(); len * shared.outputs()],
        });
        Self { table, ..Self::new(&compiled.main, instruction_set) }
    }

    /// See [`Machine::reserve`].
    pub fn reserve(&mut self) {
        self.machine.reserve();
        self.table.iter_mut().for_each(|table| table.machine.reserve());
    }

    /// Makes any table just long enough for these counts, as far as that is worth it. `set_uniform` must follow.
    pub fn fit_table(&mut self, counts: &[F]) {
        let Some(Table { len, terms, .. }) = &mut self.table else { return };
        // Only the low bits are looked at. That is safe, as a count past the table is computed.
        let highest = counts.iter().fold(0, |highest, count| count.low_bits().max(highest)) as usize;
        let (columns, fitting) =
            (terms.len() / *len, if highest < counts.len() { highest + 1 } else { counts.len() / 8 + 1 });
        terms.resize(columns * fitting, F::zeroed());
        *len = fitting;
    }

    /// See [`Machine::set_uniform`].
    pub fn set_uniform(&mut self, values: &[F]) {
        self.machine.set_uniform(values.iter().copied());
        let Some(Table { machine, len, terms, .. }) = &mut self.table else { return };
        machine.set_uniform(values.iter().copied());
        for start in (0..*len).step_by(block_len::<F>()) {
            let counts = block_len::<F>().min(*len - start);
            (start as i32..)
                .zip(&mut machine.input::<F>(0)[..counts])
                .for_each(|(count, to)| *to = F::from_f64(count.into()));
            machine.run(counts, &mut InPlace::<F>::default());
            for (term, column) in terms.chunks_exact_mut(*len).enumerate() {
                column[start..][..counts].copy_from_slice(&machine.output(term)[..counts]);
            }
        }
    }

    /// See [`Machine::run`].
    pub fn run(&mut self, len: usize) {
        self.run_in_place(len, &mut InPlace::default());
    }

    /// The counts of a table cannot be among `arrays`, as they are not floats.
    pub fn run_in_place(&mut self, len: usize, arrays: &mut InPlace<'_, F>) {
        if let Some(table) = &mut self.table {
            table.look_up(&mut self.machine, len);
        }
        self.machine.run(len, arrays);
    }
}

impl<F: Scalar> Table<F> {
    /// Fills the inputs of `main` that hold the terms. A block with a count past the table computes them.
    fn look_up(&mut self, main: &mut Machine, len: usize) {
        let terms = self.terms.chunks_exact(self.len);
        let first = main.code.varying_inputs.len() - terms.len();
        let (mut indices, mut inside) = ([0_u32; block_len::<f32>()], true);
        for (index, &count) in indices.iter_mut().zip(&main.input::<F>(self.input)[..len]) {
            *index = count.low_bits();
            inside &= (count >= F::zeroed()) & (count < F::from_f64(self.len as f64));
        }
        if !inside {
            self.machine.input::<F>(0)[..len].copy_from_slice(&main.input(self.input)[..len]);
            self.machine.run(len, &mut InPlace::<F>::default());
        }
        for (term, column) in terms.enumerate() {
            let target = &mut main.input::<F>(first + term)[..len];
            if inside {
                look_up(column, &indices, target);
            } else {
                target.copy_from_slice(&self.machine.output(term)[..len]);
            }
        }
    }
}

/// Sets each value to the entry at its index, or to the last one.
pub(crate) fn look_up<F: Scalar>(entries: &[F], indices: &[u32], values: &mut [F]) {
    let last = entries.len().checked_sub(1).expect("a table is not empty");
    values.iter_mut().zip(indices).for_each(|(to, &index)| *to = entries[last.min(index as usize)]);
}
