//! Turns a program's steps into instructions on registers.

use std::collections::{BTreeSet, HashMap};

use ogive_core::DType;
use ogive_core::ir::{self, Operand, Primitive, Step, Var};

#[cfg(target_arch = "x86_64")]
use super::native;
use super::simplify::{cost, flatten, select};
use crate::InstructionSet;

/// A program in two parts: what all elements share, and the rest.
pub(crate) struct Compiled {
    pub(super) vars: usize,
    pub(super) constants: Vec<(Var, Constant)>,
    pub(super) uniform_inputs: Vec<Var>,
    pub(super) varying_inputs: Vec<Var>,
    pub(super) prologue: Block,
    pub(super) main: Block,
    #[cfg(target_arch = "x86_64")]
    pub(super) library: Option<native::Library>,
}

#[derive(Clone, Copy)]
pub(super) enum Constant {
    Number(f64),
    Truth(bool),
}

pub(super) struct Block {
    pub parts: Vec<Part>,
    pub results: Vec<BlockResult>,
    /// The variables from outside that it reads, constants aside.
    pub free: Vec<Var>,
    /// Its own registers.
    pub registers: usize,
    /// A bound on the registers in use at once, those of inner blocks included.
    pub depth: usize,
    /// About the cycles for one vector. Infinite if there is a loop, which idle lanes could prolong.
    pub cost: f32,
}

pub(super) struct BlockResult {
    pub var: Var,
    /// Whether the block computes it straight into the place that the caller has given to `var`.
    pub direct: bool,
}

pub(super) enum Part {
    Straight(Vec<Instruction>),
    #[cfg(target_arch = "x86_64")]
    Native {
        kernel: native::Kernel,
        outs: Vec<Out>,
    },
    Branch {
        mask: Var,
        arms: [Block; 2],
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
    pub test: Block,
    pub body: Block,
}

pub(super) struct Instruction {
    pub primitive: Primitive,
    pub args: [Var; 3],
    pub outs: [Out; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Out {
    pub var: Var,
    /// Among the block's own; none for a direct result.
    pub register: Option<u32>,
}

impl Compiled {
    pub fn new(code: &ir::Code, uniform: &[bool], dtype: DType, instruction_set: InstructionSet) -> Self {
        let ir::Hoisted { mut first, mut rest } = ir::hoist(code, uniform);
        let mut compiler = Compiler {
            vars: code.vars,
            constants: HashMap::new(),
            uniform: first
                .inputs
                .iter()
                .copied()
                .chain(first.body.results.iter().filter_map(|result| result.var()))
                .collect(),
            #[cfg(target_arch = "x86_64")]
            native: native::Builder::new(instruction_set, dtype),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let _ = (dtype, instruction_set);
        if compiler.fuses() {
            flatten(&mut first.body);
            flatten(&mut rest.body);
        }
        let (prologue, main) = (compiler.block(&first.body), compiler.block(&rest.body));
        let constant = |(operand, var): (Operand, Var)| {
            (var, operand.number().map_or(Constant::Truth(operand == Operand::Truth(true)), Constant::Number))
        };
        Self {
            vars: compiler.vars,
            constants: compiler.constants.into_iter().map(constant).collect(),
            varying_inputs: rest.inputs[..rest.inputs.len() - first.body.results.len()].to_vec(),
            uniform_inputs: first.inputs,
            prologue,
            main,
            #[cfg(target_arch = "x86_64")]
            library: compiler.native.map(native::Builder::finish),
        }
    }
}

struct Compiler {
    vars: usize,
    constants: HashMap<Operand, Var>,
    /// The variables that all elements share.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    uniform: BTreeSet<Var>,
    #[cfg(target_arch = "x86_64")]
    native: Option<native::Builder>,
}

/// Hands out a block's registers, the most recently freed first, as it is likeliest to be in the cache.
#[derive(Default)]
struct Registers {
    count: u32,
    spare: Vec<u32>,
    held: HashMap<Var, u32>,
}

impl Registers {
    fn take(&mut self, var: Var) -> u32 {
        let register = self.spare.pop().unwrap_or(self.count);
        self.count = self.count.max(register + 1);
        self.held.insert(var, register);
        register
    }

    fn release(&mut self, vars: impl Iterator<Item = Var>) {
        self.spare.extend(vars.filter_map(|var| self.held.remove(&var)));
    }
}

impl Compiler {
    fn fuses(&self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.native.is_some();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    fn fresh(&mut self) -> Var {
        self.vars += 1;
        self.vars as Var - 1
    }

    fn var(&mut self, operand: Operand) -> Var {
        operand.var().or(self.constants.get(&operand).copied()).unwrap_or_else(|| {
            let var = self.fresh();
            self.constants.insert(operand, var);
            var
        })
    }

    fn block(&mut self, block: &ir::Block) -> Block {
        let (fuses, is_apply) = (self.fuses(), |step: &Step| matches!(step, Step::Apply { .. }));
        // A unit is a run of primitives that become one kernel, or else one step.
        let units: Vec<_> = block.steps.chunk_by(|a, b| fuses && is_apply(a) && is_apply(b)).collect();
        let defined = |steps: &[Step]| steps.iter().flat_map(Step::outs).copied().collect::<BTreeSet<_>>();
        let reads: Vec<_> =
            units.iter().map(|unit| &unit.iter().flat_map(Step::free).collect() - &defined(unit)).collect();
        let results: Vec<_> = block.results.iter().map(|&result| self.var(result)).collect();
        let mut last_read: HashMap<_, _> =
            reads.iter().enumerate().flat_map(|(at, vars)| vars.iter().map(move |&var| (var, at))).collect();
        last_read.extend(results.iter().map(|&var| (var, usize::MAX)));

        let mut registers = Registers::default();
        let mut compiled = Block {
            parts: Vec::new(),
            results: Vec::new(),
            free: Vec::new(),
            registers: 0,
            depth: 0,
            cost: 0.0,
        };
        for (at, unit) in units.into_iter().enumerate() {
            let (fused, done) =
                (fuses && is_apply(&unit[0]), |var: &Var| last_read.get(var).is_none_or(|&last| last == at));
            // An instruction reads each group before it writes it, so it can reuse an argument's register.
            if !fused && is_apply(&unit[0]) {
                registers.release(reads[at].iter().copied().filter(done));
            }
            let vars: Vec<_> =
                unit.iter().flat_map(Step::outs).copied().filter(|var| !fused || !done(var)).collect();
            let out =
                |&var: &Var| Out { var, register: (!results.contains(&var)).then(|| registers.take(var)) };
            let outs: Vec<_> = vars.iter().map(out).collect();
            registers.release(reads[at].iter().chain(&vars).copied().filter(done));
            self.unit(unit, &reads[at], outs, &|var| !done(var), &mut compiled);
        }

        let own = defined(&block.steps);
        let read =
            reads.iter().flatten().copied().chain(block.results.iter().filter_map(|result| result.var()));
        let result = |(at, &var): (usize, &Var)| BlockResult {
            var,
            direct: own.contains(&var) && !results[..at].contains(&var),
        };
        Block {
            results: results.iter().enumerate().map(result).collect(),
            free: (&read.collect() - &own).into_iter().collect(),
            registers: registers.count as usize,
            depth: registers.count as usize + compiled.depth,
            ..compiled
        }
    }

    /// Appends one unit to `block`, and counts its cost and the registers that it needs for itself.
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    fn unit(
        &mut self,
        steps: &[Step],
        reads: &BTreeSet<Var>,
        outs: Vec<Out>,
        is_read_later: &dyn Fn(&Var) -> bool,
        block: &mut Block,
    ) {
        #[cfg(target_arch = "x86_64")]
        if let (Some(builder), Step::Apply { .. }) = (&mut self.native, &steps[0]) {
            let inputs: Vec<_> = reads.iter().map(|&var| (var, self.uniform.contains(&var))).collect();
            let of_step =
                |step: &Step| if let Step::Apply { primitive, .. } = step { cost(primitive) } else { 0.0 };
            let cost = outs.len() as f32 + steps.iter().map(of_step).sum::<f32>();
            // As many as the arithmetic can hide.
            let streams = ((cost / 6.0) as usize).min(3);
            let kernel =
                builder.kernel(steps, &inputs, &outs.iter().map(|out| out.var).collect::<Vec<_>>(), streams);
            block.cost += cost;
            block.depth = block.depth.max(kernel.scratch.div_ceil(super::GROUPS));
            return block.parts.push(Part::Native { kernel, outs });
        }
        match &steps[0] {
            Step::Apply { primitive, args, .. } => {
                block.cost += 1.0 + cost(primitive);
                let args = std::array::from_fn(|index| self.var(args[index.min(args.len() - 1)]));
                let instruction =
                    Instruction { primitive: primitive.clone(), args, outs: [outs[0], outs[outs.len() - 1]] };
                match block.parts.last_mut() {
                    Some(Part::Straight(run)) => run.push(instruction),
                    _ => block.parts.push(Part::Straight(vec![instruction])),
                }
            }
            Step::Branch { mask, arms, .. } => {
                let arms = arms.each_ref().map(|arm| self.block(arm));
                block.cost += 2.0 + arms[0].cost.max(arms[1].cost);
                let depth = arms.iter().map(|arm| arm.depth + arm.free.len()).max().unwrap_or(0);
                block.depth = block.depth.max(depth + outs.len());
                block.parts.push(Part::Branch { mask: *mask, arms, outs });
            }
            Step::Loop { cap, start, state, test, body } => {
                let (active, mut body) = (self.fresh(), body.clone());
                for (result, &old) in body.results.iter_mut().zip(state) {
                    let new = self.fresh();
                    body.steps.push(select(
                        active,
                        std::mem::replace(result, Operand::Var(new)),
                        Operand::Var(old),
                        new,
                    ));
                }
                let (test, body) = (self.block(test), self.block(&body));
                block.cost = f32::INFINITY;
                let level = 2 * state.len() + reads.len() + 1;
                block.depth =
                    block.depth.max(super::control::LOOP_LEVELS * level + test.depth.max(body.depth));
                let is_free = |var: &&Var| test.free.contains(var) || body.free.contains(var);
                let free = reads.iter().filter(is_free).copied().collect();
                let (start, kept) = (
                    start.iter().map(|&operand| self.var(operand)).collect(),
                    state.iter().map(is_read_later).collect(),
                );
                block.parts.push(Part::Loop(
                    Loop { cap: *cap, active, start, state: outs, kept, free, test, body }.into(),
                ));
            }
        }
    }
}
