//! Turns a program's steps into instructions on registers.

use std::collections::{BTreeSet, HashMap};

use ogive_core::ir::{self, Operand, Primitive, Step, Var};

/// A program in two parts: what all elements share, and the rest.
pub(crate) struct Compiled {
    pub(super) vars: usize,
    pub(super) constants: Vec<(Var, Constant)>,
    pub(super) uniform_inputs: Vec<Var>,
    pub(super) varying_inputs: Vec<Var>,
    pub(super) prologue: Block,
    pub(super) main: Block,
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
    Branch { mask: Var, arms: [Block; 2], outs: Vec<Out> },
    Loop(Box<Loop>),
}

pub(super) struct Loop {
    pub cap: u32,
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
    pub kernel: Kernel,
    pub args: [Var; 3],
    pub outs: [Out; 2],
}

pub(super) enum Kernel {
    Primitive(Primitive),
    /// A ratio of polynomials, whose multiplications then overlap with the division.
    Rational([std::sync::Arc<[u64]>; 2]),
}

#[derive(Clone, Copy)]
pub(super) struct Out {
    pub var: Var,
    /// Among the block's own; none for a direct result.
    pub register: Option<u32>,
}

impl Compiled {
    pub fn new(code: &ir::Code, uniform: &[bool]) -> Self {
        let ir::Hoisted { first, rest } = ir::hoist(code, uniform);
        let mut compiler = Compiler { vars: code.vars, constants: HashMap::new() };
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
        }
    }
}

struct Compiler {
    vars: usize,
    constants: HashMap<Operand, Var>,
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
    fn var(&mut self, operand: Operand) -> Var {
        operand.var().unwrap_or_else(|| {
            *self.constants.entry(operand).or_insert_with(|| {
                self.vars += 1;
                self.vars as Var - 1
            })
        })
    }

    fn block(&mut self, block: &ir::Block) -> Block {
        let steps = fuse_rationals(block);
        let reads: Vec<_> = steps.iter().map(|(step, _)| step.free()).collect();
        let results: Vec<_> = block.results.iter().map(|&result| self.var(result)).collect();
        let mut last_read: HashMap<_, _> =
            reads.iter().enumerate().flat_map(|(at, vars)| vars.iter().map(move |&var| (var, at))).collect();
        last_read.extend(results.iter().map(|&var| (var, usize::MAX)));

        let (mut registers, mut parts) = (Registers::default(), Vec::new());
        let (mut inner_depth, mut cost) = (0, 0.0);
        for (at, (step, rational)) in steps.iter().enumerate() {
            let done = |var: &Var| last_read.get(var).is_none_or(|&last| last == at);
            // An instruction reads each group before it writes it, so it can reuse an argument's register.
            if matches!(step, Step::Apply { .. }) {
                registers.release(reads[at].iter().copied().filter(done));
            }
            let out =
                |&var: &Var| Out { var, register: (!results.contains(&var)).then(|| registers.take(var)) };
            let outs: Vec<_> = step.outs().iter().map(out).collect();
            registers.release(reads[at].iter().chain(step.outs()).copied().filter(done));

            match step {
                Step::Apply { primitive, args, .. } => {
                    let kernel =
                        rational.clone().map_or(Kernel::Primitive(primitive.clone()), Kernel::Rational);
                    cost += kernel.cost();
                    let args = std::array::from_fn(|index| self.var(args[index.min(args.len() - 1)]));
                    let instruction = Instruction { kernel, args, outs: [outs[0], outs[outs.len() - 1]] };
                    match parts.last_mut() {
                        Some(Part::Straight(run)) => run.push(instruction),
                        _ => parts.push(Part::Straight(vec![instruction])),
                    }
                }
                Step::Branch { mask, arms, .. } => {
                    let arms = arms.each_ref().map(|arm| self.block(arm));
                    cost += 1.0 + arms[0].cost.max(arms[1].cost);
                    let depth = arms.iter().map(|arm| arm.depth + arm.free.len()).max().unwrap_or(0);
                    inner_depth = inner_depth.max(depth + outs.len());
                    parts.push(Part::Branch { mask: *mask, arms, outs });
                }
                Step::Loop { cap, start, state, test, body } => {
                    let (test, body) = (self.block(test), self.block(body));
                    let free = test.free.iter().chain(&body.free).copied().filter(|var| !state.contains(var));
                    let free: Vec<_> = free.collect::<BTreeSet<_>>().into_iter().collect();
                    cost = f32::INFINITY;
                    let level = 2 * state.len() + free.len() + 1;
                    inner_depth =
                        inner_depth.max(super::control::LOOP_LEVELS * level + test.depth.max(body.depth));
                    let start = start.iter().map(|&operand| self.var(operand)).collect();
                    let kept = state.iter().map(|var| last_read.contains_key(var)).collect();
                    parts.push(Part::Loop(
                        Loop { cap: *cap, start, state: outs, kept, free, test, body }.into(),
                    ));
                }
            }
        }

        let own = |var: &Var| steps.iter().any(|(step, _)| step.outs().contains(var));
        let read =
            reads.iter().flatten().copied().chain(block.results.iter().filter_map(|result| result.var()));
        let result = |(at, &var): (usize, &Var)| BlockResult {
            var,
            direct: own(&var) && !results[..at].contains(&var),
        };
        Block {
            parts,
            results: results.iter().enumerate().map(result).collect(),
            free: read.filter(|var| !own(var)).collect::<BTreeSet<_>>().into_iter().collect(),
            registers: registers.count as usize,
            depth: registers.count as usize + inner_depth,
            cost,
        }
    }
}

type Coefficients = [std::sync::Arc<[u64]>; 2];

/// The steps, with each quotient of two polynomials in one variable as a single step on that variable.
fn fuse_rationals(block: &ir::Block) -> Vec<(Step, Option<Coefficients>)> {
    let mut uses = HashMap::<Var, usize>::new();
    block.reads(&mut |var| *uses.entry(var).or_default() += 1);
    let mut steps: Vec<(Step, Option<Coefficients>)> = Vec::new();
    for step in &block.steps {
        if let Step::Apply { primitive: Primitive::Div, args, outs } = step
            && let [
                ..,
                (Step::Apply { primitive: Primitive::Polynomial(p), args: x, outs: top }, None),
                (Step::Apply { primitive: Primitive::Polynomial(q), args: y, outs: bottom }, None),
            ] = &steps[..]
            && x == y
            && args[..] == [top[0], bottom[0]].map(Operand::Var)
            && uses[&top[0]] + uses[&bottom[0]] == 2
        {
            let fused = (
                Step::Apply { primitive: Primitive::Div, args: x.clone(), outs: outs.clone() },
                Some([p.clone(), q.clone()]),
            );
            steps.truncate(steps.len() - 2);
            steps.push(fused);
        } else {
            steps.push((step.clone(), None));
        }
    }
    steps
}

impl Kernel {
    fn cost(&self) -> f32 {
        use Primitive::*;
        match self {
            Self::Rational([p, q]) => 2.0 + 0.5 * (p.len() + q.len()) as f32,
            Self::Primitive(Polynomial(p)) => 1.0 + 0.5 * p.len() as f32,
            Self::Primitive(Div | Sqrt) => 4.5,
            Self::Primitive(Exp | ExpM1) => 11.0,
            Self::Primitive(Ln | Ln1p | Ln1pParts) => 16.0,
            Self::Primitive(_) => 1.3,
        }
    }
}
