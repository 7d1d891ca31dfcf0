//! Rewrites steps into the form that the machine runs best. No result changes by a bit.

use std::collections::BTreeSet;

use ogive_core::ir::{Block, Operand, Primitive, Step, Var};

/// Computing both arms is faster than branching when neither costs more than this.
const CHEAP_ARM: f32 = 12.0;
/// The most that the second arm of a check may cost to be fused. The slow path computes it for every element.
const RARE_ARM: f32 = 40.0;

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

/// The masks that hold for nearly all data: those that find no overflow or underflow, such as `is_finite` and
/// `is_positive_normal`, and those without which all results are NaN, such as a density's test of its domain.
///
/// A branch on such a check stays inside a kernel, whose fast path has only its first arm.
#[derive(Default)]
pub(super) struct Checks(BTreeSet<Var>);

impl Checks {
    pub fn of(block: &Block) -> Self {
        let mut checks = Self::default();
        checks.collect(block);
        checks
    }

    fn collect(&mut self, block: &Block) {
        const LEAST: [f64; 2] = [f64::MIN_POSITIVE, f32::MIN_POSITIVE as f64];
        const GREATEST: [f64; 2] = [f64::MAX, f32::MAX as f64];
        let is_among = |limits: [f64; 2], arg: Operand| arg.number().is_some_and(|x| limits.contains(&x));
        for step in &block.steps {
            step.blocks().for_each(|inner| self.collect(inner));
            let check = match step {
                Step::Apply { primitive: Primitive::Le, args, outs } => {
                    (is_among(LEAST, args[0]) || is_among(GREATEST, args[1])).then_some(outs[0])
                }
                Step::Apply { primitive: Primitive::And, args, outs } => args
                    .iter()
                    .all(|arg| arg.var().is_some_and(|var| self.0.contains(&var)))
                    .then_some(outs[0]),
                Step::Branch { mask, arms: [_, second], .. } => second
                    .results
                    .iter()
                    .all(|result| result.number().is_some_and(f64::is_nan))
                    .then_some(*mask),
                _ => None,
            };
            self.0.extend(check);
        }
    }

    /// The cost of some steps on the fast path of a kernel. Infinite if they cannot all be in one.
    pub fn fused_cost(&self, steps: &[Step]) -> f32 {
        let of_step = |step: &Step| match step {
            Step::Apply { primitive, .. } => cost(primitive),
            Step::Branch { mask, arms: [usual, rare], .. }
                if self.0.contains(mask)
                    && total_cost(rare) <= RARE_ARM
                    && self.fused_cost(&rare.steps).is_finite() =>
            {
                cost(&Primitive::Select) + self.fused_cost(&usual.steps)
            }
            _ => f32::INFINITY,
        };
        steps.iter().map(of_step).sum()
    }
}

/// The cost of a block on the slow path, which computes both arms of each branch.
fn total_cost(block: &Block) -> f32 {
    let of_step = |step: &Step| match step {
        Step::Apply { primitive, .. } => cost(primitive),
        _ => step.blocks().map(total_cost).sum(),
    };
    block.steps.iter().map(of_step).sum()
}

/// The cost of a step with all its arms computed. Infinite unless all of them are cheap.
fn flat_cost(step: &Step) -> f32 {
    let of_arm = |arm: &Block| match arm.steps.iter().map(flat_cost).sum() {
        cost @ ..=CHEAP_ARM => cost,
        _ => f32::INFINITY,
    };
    match step {
        Step::Apply { primitive, .. } => cost(primitive),
        Step::Branch { arms, outs, .. } => {
            arms.iter().map(of_arm).sum::<f32>() + outs.len() as f32 * cost(&Primitive::Select)
        }
        Step::Loop { .. } => f32::INFINITY,
    }
}

/// Replaces each branch between two cheap arms by both arms and selects, unless it is on one of `checks`.
pub(super) fn flatten(block: &mut Block, checks: &Checks) {
    for mut step in std::mem::take(&mut block.steps) {
        let is_cheap = flat_cost(&step).is_finite();
        match step {
            Step::Branch { mask, mut arms, outs } if is_cheap && !checks.0.contains(&mask) => {
                // These arms will also see the elements that do not take them, for which a check may well fail.
                arms.iter_mut().for_each(|arm| flatten(arm, &Checks::default()));
                let [then, otherwise] = arms;
                block.steps.extend(then.steps.into_iter().chain(otherwise.steps));
                let results = then.results.into_iter().zip(otherwise.results).zip(outs);
                block
                    .steps
                    .extend(results.map(|((then, otherwise), out)| select(mask, then, otherwise, out)));
                continue;
            }
            Step::Branch { arms: [ref mut first, ref mut second], .. }
            | Step::Loop { test: ref mut first, body: ref mut second, .. } => {
                flatten(first, checks);
                flatten(second, checks);
            }
            Step::Apply { .. } => {}
        }
        block.steps.push(step);
    }
}
