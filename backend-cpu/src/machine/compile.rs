//! Turns a program's steps into instructions on registers.

use std::collections::{BTreeSet, HashMap};

use ogive_core::ir::{self, Operand, Step, Var};

use super::bytecode::{Bytecode, Constant, Instruction, LOOP_LEVELS, Loop, Part, Region, RegionResult};
use super::jit;
use super::registers::{GROUPS, Out};
use super::simplify::{Checks, cost, flatten, select};

impl Bytecode {
    /// Primitives are fused by `jit`. They are interpreted if there is none, or if its code cannot be run.
    pub(super) fn new(code: &ir::Code, uniform: &[bool], jit: Option<jit::Builder>) -> Self {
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
            checks: Checks::of(&code.body),
            jit,
        };
        if compiler.jit.is_some() {
            flatten(&mut first.body, &compiler.checks);
            flatten(&mut rest.body, &compiler.checks);
        }
        let (prologue, main) = (compiler.region(&first.body), compiler.region(&rest.body));
        let varying_inputs = rest.inputs[..rest.inputs.len() - first.body.results.len()].to_vec();
        let kernels_only = compiler.kernels_only(&rest.body, &main.results);
        let library = match compiler.jit.map(jit::Builder::finish) {
            Some(None) => return Self::new(code, uniform, None),
            library => library.flatten(),
        };
        let constant = |(operand, var): (Operand, Var)| {
            (var, operand.number().map_or(Constant::Truth(operand == Operand::Truth(true)), Constant::Number))
        };
        Self {
            vars: compiler.vars,
            constants: compiler.constants.into_iter().map(constant).collect(),
            varying_inputs,
            kernels_only,
            uniform_inputs: first.inputs,
            prologue,
            main,
            library,
        }
    }
}

struct Compiler {
    vars: usize,
    constants: HashMap<Operand, Var>,
    /// The variables that all elements share.
    uniform: BTreeSet<Var>,
    checks: Checks,
    jit: Option<jit::Builder>,
}

/// Hands out a region's registers, the most recently freed first, as it is likeliest to be in the cache.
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
    fn fuses(&self, step: &Step) -> bool {
        self.jit.is_some() && self.checks.fused_cost(std::slice::from_ref(step)).is_finite()
    }

    /// See [`Bytecode::kernels_only`].
    fn kernels_only(&self, main: &ir::Block, results: &[RegionResult]) -> Vec<bool> {
        let mut only = vec![true; self.vars];
        for step in main.steps.iter().filter(|step| !self.fuses(step)) {
            step.free().iter().chain(step.outs()).for_each(|&var| only[var as usize] = false);
        }
        results.iter().filter(|result| !result.direct).for_each(|copied| only[copied.var as usize] = false);
        only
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

    fn region(&mut self, region: &ir::Block) -> Region {
        // A unit is a run of steps that become one kernel, or else one step.
        let units: Vec<_> = region.steps.chunk_by(|a, b| self.fuses(a) && self.fuses(b)).collect();
        let defined = |steps: &[Step]| steps.iter().flat_map(Step::outs).copied().collect::<BTreeSet<_>>();
        let reads: Vec<_> =
            units.iter().map(|unit| &unit.iter().flat_map(Step::free).collect() - &defined(unit)).collect();
        let results: Vec<_> = region.results.iter().map(|&result| self.var(result)).collect();
        let mut last_read: HashMap<_, _> =
            reads.iter().enumerate().flat_map(|(at, vars)| vars.iter().map(move |&var| (var, at))).collect();
        last_read.extend(results.iter().map(|&var| (var, usize::MAX)));

        let mut registers = Registers::default();
        let mut compiled = Region {
            parts: Vec::new(),
            results: Vec::new(),
            free: Vec::new(),
            registers: 0,
            depth: 0,
            cost: 0.0,
        };
        for (at, unit) in units.into_iter().enumerate() {
            let (fused, done) =
                (self.fuses(&unit[0]), |var: &Var| last_read.get(var).is_none_or(|&last| last == at));
            // An instruction reads each group before it writes it, so it can reuse an argument's register.
            if !fused && matches!(unit[0], Step::Apply { .. }) {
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

        let own = defined(&region.steps);
        let read =
            reads.iter().flatten().copied().chain(region.results.iter().filter_map(|result| result.var()));
        let result = |(at, &var): (usize, &Var)| RegionResult {
            var,
            direct: own.contains(&var) && !results[..at].contains(&var),
        };
        Region {
            results: results.iter().enumerate().map(result).collect(),
            free: (&read.collect() - &own).into_iter().collect(),
            registers: registers.count as usize,
            depth: registers.count as usize + compiled.depth,
            ..compiled
        }
    }

    /// Appends one unit to `region`, and counts its cost and the registers that it needs for itself.
    fn unit(
        &mut self,
        steps: &[Step],
        reads: &BTreeSet<Var>,
        outs: Vec<Out>,
        is_read_later: &dyn Fn(&Var) -> bool,
        region: &mut Region,
    ) {
        if self.fuses(&steps[0])
            && let Some(builder) = &mut self.jit
        {
            let inputs =
                reads.iter().map(|&var| jit::Input { var, uniform: self.uniform.contains(&var) }).collect();
            let cost = outs.len() as f32 + self.checks.fused_cost(steps);
            // It prefetches from as many arrays as its arithmetic can hide the wait for.
            let streams = ((cost / 6.0) as usize).min(3);
            let kernel = builder.kernel(steps, inputs, outs.iter().map(|out| out.var).collect(), streams);
            region.cost += cost;
            region.depth = region.depth.max(kernel.scratch.div_ceil(GROUPS));
            return region.parts.push(Part::Native { kernel, outs });
        }
        match &steps[0] {
            Step::Apply { primitive, args, .. } => {
                region.cost += 1.0 + cost(primitive);
                let args = std::array::from_fn(|index| self.var(args[index.min(args.len() - 1)]));
                let instruction =
                    Instruction { primitive: primitive.clone(), args, outs: [outs[0], outs[outs.len() - 1]] };
                match region.parts.last_mut() {
                    Some(Part::Straight(run)) => run.push(instruction),
                    _ => region.parts.push(Part::Straight(vec![instruction])),
                }
            }
            Step::Branch { mask, arms, .. } => {
                let arms = arms.each_ref().map(|arm| self.region(arm));
                region.cost += 2.0 + arms[0].cost.max(arms[1].cost);
                let depth = arms.iter().map(|arm| arm.depth + arm.free.len()).max().unwrap_or(0);
                region.depth = region.depth.max(depth + outs.len());
                region.parts.push(Part::Branch { mask: *mask, arms, outs });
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
                let (test, body) = (self.region(test), self.region(&body));
                region.cost = f32::INFINITY;
                let level = 2 * state.len() + reads.len() + 1;
                region.depth = region.depth.max(LOOP_LEVELS * level + test.depth.max(body.depth));
                let is_free = |var: &&Var| test.free.contains(var) || body.free.contains(var);
                let free = reads.iter().filter(is_free).copied().collect();
                let (start, kept) = (
                    start.iter().map(|&operand| self.var(operand)).collect(),
                    state.iter().map(is_read_later).collect(),
                );
                region.parts.push(Part::Loop(
                    Loop { cap: *cap, active, start, state: outs, kept, free, test, body }.into(),
                ));
            }
        }
    }
}
