//! What the machine runs: instructions and kernels on registers, within branches and loops.

use ogive_core::ir::{Primitive, Var};

use super::jit;
use super::registers::Out;

/// A loop packs when a third of its groups have finished, so all its levels together fit in this many blocks.
pub(super) const LOOP_LEVELS: usize = 4;

/// A program in two parts: what all elements share, and the rest.
pub(crate) struct Bytecode {
    pub(super) vars: usize,
    pub(super) constants: Vec<(Var, Constant)>,
    pub(super) uniform_inputs: Vec<Var>,
    pub(super) varying_inputs: Vec<Var>,
    /// For each variable, whether nothing but the kernels of `main` itself touches it. An input or a result of that
    /// kind need not be in the register file.
    pub(super) kernels_only: Vec<bool>,
    pub(super) prologue: Region,
    pub(super) main: Region,
    /// The code of its kernels. Without one, it has none.
    pub(super) library: Option<jit::Library>,
}

#[derive(Clone, Copy)]
pub(super) enum Constant {
    Number(f64),
    Truth(bool),
}

/// The whole program, an arm of a branch, or the test or the body of a loop.
pub(super) struct Region {
    pub parts: Vec<Part>,
    pub results: Vec<RegionResult>,
    /// The variables from outside that it reads, constants aside.
    pub free: Vec<Var>,
    /// Its own registers.
    pub registers: usize,
    /// A bound on the registers in use at once, those of inner regions included.
    pub depth: usize,
    /// About the cycles for one vector. Infinite if there is a loop, which idle lanes could prolong.
    pub cost: f32,
}

pub(super) struct RegionResult {
    pub var: Var,
    /// Whether the region computes it straight into the place that the caller has given to `var`.
    pub direct: bool,
}

pub(super) enum Part {
    /// Primitives that are interpreted one by one.
    Straight(Vec<Instruction>),
    /// Primitives that are fused into machine code.
    Native {
        kernel: jit::Kernel,
        outs: Vec<Out>,
    },
    Branch {
        mask: Var,
        arms: [Region; 2],
        outs: Vec<Out>,
    },
    Loop(Box<Loop>),
}

pub(super) struct Loop {
    pub cap: u32,
    /// The test's result, by which the body leaves the state of finished elements as it is.
    pub active: Var,
    pub start: Vec<Var>,
    pub state: Vec<Out>,
    /// For each part of the state, whether anything reads it after the loop.
    pub kept: Vec<bool>,
    /// What the test and the body read from outside, the state aside.
    pub free: Vec<Var>,
    pub test: Region,
    pub body: Region,
}

pub(super) struct Instruction {
    pub primitive: Primitive,
    pub args: [Var; 3],
    pub outs: [Out; 2],
}

impl Bytecode {
    pub fn outputs(&self) -> usize {
        self.main.results.len()
    }
}
