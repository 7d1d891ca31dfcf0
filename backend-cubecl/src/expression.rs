//! What a kernel computes for each element.

use std::hash::{Hash, Hasher};

use ogive_core::ir::{Block, Step};
use ogive_core::real::select;
use ogive_core::{DType, Interner, Num, Program};

use crate::code::{Float, digits, usual_first};

/// Above this many steps, what is hoisted out of a program takes more registers than it is worth.
const HOISTED_STEPS: usize = 1000;

/// Above this many steps, a second copy of a program would take too long to compile.
const TWICE_STEPS: usize = 1500;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Expression {
    Program(&'static Program),
    /// `a`
    Copy(DType),
    /// `a * b`
    Product(DType),
    /// `a * b`, but 0 wherever `b` is.
    MaskedProduct(DType),
}

/// What planning needs to know of an expression.
#[derive(Clone, Copy, Default)]
pub(crate) struct Profile {
    /// The most rounds that its loops can make. Neighbouring units take both arms of a branch between them.
    pub rounds: usize,
    /// Whether work on broadcast inputs should be done ahead of a unit's loop.
    pub hoists: bool,
    /// Its steps, in all arms.
    pub size: usize,
}

impl Expression {
    pub fn name(&self) -> &str {
        match self {
            Self::Program(program) => program.name(),
            Self::Copy(_) => "copy",
            Self::Product(_) => "product",
            Self::MaskedProduct(_) => "masked_product",
        }
    }

    /// The type to compute in.
    pub fn dtype(&self) -> DType {
        match *self {
            Self::Program(program) => program.dtype(),
            Self::Copy(dtype) | Self::Product(dtype) | Self::MaskedProduct(dtype) => dtype,
        }
    }

    /// The inputs that must stay integers until they are loaded.
    pub fn split_inputs(&self) -> &[usize] {
        if let Self::Program(program) = self { program.split_inputs() } else { &[] }
    }

    pub fn evaluate(&self, inputs: &[Float]) -> Vec<Float> {
        match self {
            Self::Program(program) => {
                let split = program.split_inputs().iter().flat_map(|&index| digits(inputs[index]));
                let inputs: Vec<_> = inputs.iter().copied().chain(split).map(|input| input.0).collect();
                let formula = || program.evaluate(&inputs).into_iter().map(Num).collect();
                if self.profile().size <= TWICE_STEPS { usual_first(formula) } else { formula() }
            }
            Self::Copy(_) => inputs.to_vec(),
            Self::Product(_) => vec![inputs[0] * inputs[1]],
            Self::MaskedProduct(_) => vec![select(inputs[1].eq(0.0), 0.0, inputs[0] * inputs[1])],
        }
    }

    pub fn profile(&self) -> Profile {
        static KNOWN: Interner<u128, Profile> = Interner::new();
        let Self::Program(program) = self else { return Profile::default() };
        *KNOWN.get(&program.fingerprint(), || {
            let body = &program.code().body;
            Profile { rounds: rounds(body), hoists: body.size() <= HOISTED_STEPS, size: body.size() }
        })
    }

    fn key(&self) -> (u128, &str, DType) {
        let fingerprint = if let Self::Program(program) = self { program.fingerprint() } else { 0 };
        (fingerprint, self.name(), self.dtype())
    }
}

fn rounds(block: &Block) -> usize {
    let of_step = |step: &Step| {
        let inner = step.blocks().map(rounds).fold(0, usize::saturating_add);
        match step {
            Step::Loop { cap, .. } => inner.saturating_add(1).saturating_mul(*cap as usize + 1),
            _ => inner,
        }
    };
    block.steps.iter().map(of_step).fold(0, usize::saturating_add).min(u32::MAX as usize / 2)
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Expression {}

impl Hash for Expression {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
