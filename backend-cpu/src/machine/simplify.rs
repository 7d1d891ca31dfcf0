//! Rewrites steps into the form that the machine runs best. No result changes by a bit.

use ogive_core::ir::{Block, Operand, Primitive, Step, Var};

/// Computing both arms is faster than branching when neither costs more than this.
const CHEAP_ARM: f32 = 12.0;

/// About the cycles that a primitive takes for one vector, within a fused loop.
pub(super) fn cost(primitive: &Primitive) -> f32 {
    use Primitive::*;
    match primitive {
        Polynomial(coefficients) => 0.5 * coefficients.len() as f32,
        Div | Sqrt => 2.0,
        Exp | ExpM1 | Ln | Ln1p | Ln1pParts => 13.0,
        _ => 0.4,
    }
}

pub(super) fn select(mask: Var, then: Operand, otherwise: Operand, out: Var) -> Step {
    Step::Apply {
        primitive: Primitive::Select,
        args: [Operand::Var(mask), then, otherwise].into(),
        outs: [out][..].into(),
    }
}

/// Replaces each branch between two cheap arms by both arms and selects.
pub(super) fn flatten(block: &mut Block) {
    let is_cheap = |arm: &Block| {
        let of_step = |step: &Step| {
            if let Step::Apply { primitive, .. } = step { cost(primitive) } else { f32::INFINITY }
        };
        arm.steps.iter().map(of_step).sum::<f32>() <= CHEAP_ARM
    };
    for mut step in std::mem::take(&mut block.steps) {
        if let Step::Branch { arms: [first, second], .. } | Step::Loop { test: first, body: second, .. } =
            &mut step
        {
            flatten(first);
            flatten(second);
        }
        match step {
            Step::Branch { mask, arms, outs } if arms.iter().all(is_cheap) => {
                let [then, otherwise] = arms;
                block.steps.extend(then.steps.into_iter().chain(otherwise.steps));
                let results = then.results.into_iter().zip(otherwise.results).zip(outs);
                block
                    .steps
                    .extend(results.map(|((then, otherwise), out)| select(mask, then, otherwise, out)));
            }
            step => block.steps.push(step),
        }
    }
}
