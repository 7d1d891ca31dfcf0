//! The instructions of a [`Program`](super::Program).
//!
//! Shared with the CPU backend, which is released together with this crate. It is no part of the public API:
//! other backends use [`Program::evaluate`](super::Program::evaluate).
#![allow(missing_docs)]

use std::sync::Arc;

use smallvec::SmallVec;

/// The bits of an integer in each of its digits, the highest first. A digit keeps its place, so their sum is the integer.
pub const DIGITS: [u64; 3] = [!0 << 44, (1 << 44) - (1 << 22), (1 << 22) - 1];

/// A value, assigned once. The program's inputs come first.
pub type Var = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Var(Var),
    /// The bits of an f64 that is exact in the program's type.
    Number(u64),
    Truth(bool),
}

impl Operand {
    pub fn var(self) -> Option<Var> {
        if let Self::Var(var) = self { Some(var) } else { None }
    }

    pub fn number(self) -> Option<f64> {
        if let Self::Number(bits) = self { Some(f64::from_bits(bits)) } else { None }
    }
}

/// The method of [`Real`](crate::Real) of the same name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Add,
    Sub,
    Mul,
    Div,
    MulAdd,
    ExactProduct,
    Neg,
    Abs,
    CopySign,
    Sqrt,
    Round,
    Floor,
    Split,
    Pow2,
    Lt,
    Le,
    Eq,
    IsNan,
    And,
    Or,
    Not,
    Select,
    Min,
    Max,
    /// The bits of the coefficients.
    Polynomial(Arc<[u64]>),
    Ln,
    Ln1p,
    Ln1pParts,
    Exp,
    ExpM1,
    /// The first argument, whose derivatives are stated by the rest: each is an argument and then the partial in it.
    /// It exists only between the two passes of second derivatives, so no backend meets it.
    Stated,
}

impl Primitive {
    pub fn results(&self) -> usize {
        if matches!(self, Self::ExactProduct | Self::Split | Self::Ln1pParts) { 2 } else { 1 }
    }
}

pub type Operands = SmallVec<[Operand; 3]>;

#[derive(Clone, Debug, Hash)]
pub enum Step {
    Apply {
        primitive: Primitive,
        args: Operands,
        outs: SmallVec<[Var; 2]>,
    },
    /// `outs` take the results of the first arm where the mask holds, else of the second.
    Branch {
        mask: Var,
        arms: [Block; 2],
        outs: Vec<Var>,
    },
    /// `state` starts as `start`, takes the body's results each round, and stays readable afterwards.
    Loop {
        cap: u32,
        start: Vec<Operand>,
        state: Vec<Var>,
        test: Block,
        body: Block,
    },
}

/// Steps in order. They may read what enclosing blocks have defined before.
#[derive(Clone, Debug, Default, Hash)]
pub struct Block {
    pub steps: Vec<Step>,
    pub results: Vec<Operand>,
}

impl Step {
    /// The variables that later steps can read.
    pub fn outs(&self) -> &[Var] {
        match self {
            Self::Apply { outs, .. } => outs,
            Self::Branch { outs, .. } | Self::Loop { state: outs, .. } => outs,
        }
    }

    /// Visits every variable that the step or its blocks read, their own included.
    pub fn reads(&self, visit: &mut dyn FnMut(Var)) {
        match self {
            Self::Apply { args, .. } => args.iter().filter_map(|arg| arg.var()).for_each(visit),
            Self::Branch { mask, arms, .. } => {
                visit(*mask);
                arms.iter().for_each(|arm| arm.reads(visit));
            }
            Self::Loop { start, test, body, .. } => {
                start.iter().filter_map(|arg| arg.var()).for_each(&mut *visit);
                test.reads(visit);
                body.reads(visit);
            }
        }
    }

    /// Visits every variable that the step or its blocks define.
    pub fn defines(&self, visit: &mut dyn FnMut(Var)) {
        self.outs().iter().copied().for_each(&mut *visit);
        self.blocks().flat_map(|block| &block.steps).for_each(|step| step.defines(visit));
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let blocks = match self {
            Self::Apply { .. } => None,
            Self::Branch { arms: [first, second], .. } | Self::Loop { test: first, body: second, .. } => {
                Some([first, second])
            }
        };
        blocks.into_iter().flatten()
    }

    /// The variables from outside that the step reads, in rising order.
    pub fn free(&self) -> Vec<Var> {
        let mut free = std::collections::BTreeSet::new();
        self.reads(&mut |var| _ = free.insert(var));
        self.defines(&mut |var| _ = free.remove(&var));
        free.into_iter().collect()
    }
}

impl Block {
    /// Visits every variable that the steps and results read.
    pub fn reads(&self, visit: &mut dyn FnMut(Var)) {
        self.steps.iter().for_each(|step| step.reads(visit));
        self.results.iter().filter_map(|result| result.var()).for_each(visit);
    }

    /// The number of steps, those of inner blocks included.
    pub fn size(&self) -> usize {
        self.steps.iter().map(|step| 1 + step.blocks().map(Self::size).sum::<usize>()).sum()
    }
}

/// A function from numbers to numbers.
#[derive(Clone, Debug, Hash)]
pub struct Code {
    /// The variables that the arguments are bound to.
    pub inputs: Vec<Var>,
    pub body: Block,
    /// Every variable is below this.
    pub vars: usize,
}
