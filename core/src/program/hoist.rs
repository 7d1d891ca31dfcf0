//! Splits off the work that depends only on some inputs, so that it can be done once for many elements.

use super::ir::{Block, Code, Operand, Step, Var};

/// Two functions that together equal one.
#[derive(Debug)]
pub struct Hoisted {
    /// From the fixed inputs, in order, to whatever `rest` needs of them. Masks may be among its results.
    pub first: Code,
    /// From the other inputs, in order, and then the results of `first`, to the original results.
    pub rest: Code,
}

/// Hoists every step that depends only on the inputs marked in `fixed`.
///
/// Steps are taken out of branches too. That is safe, as they have no effects and every loop has a cap.
pub fn hoist(code: &Code, fixed: &[bool]) -> Hoisted {
    let inputs = |wanted: bool| -> Vec<Var> {
        code.inputs.iter().zip(fixed).filter(|&(_, &fixed)| fixed == wanted).map(|(&var, _)| var).collect()
    };
    let mut known = vec![false; code.vars];
    inputs(true).iter().for_each(|&var| known[var as usize] = true);
    let (mut body, mut steps) = (code.body.clone(), Vec::new());
    lift(&mut body, &mut known, &mut steps);

    let mut passed = Vec::new();
    body.reads(&mut |var| passed.extend(known[var as usize].then_some(var)));
    passed.sort_unstable();
    passed.dedup();
    let results = passed.iter().copied().map(Operand::Var).collect();
    Hoisted {
        first: Code { inputs: inputs(true), body: Block { steps, results }, vars: code.vars },
        rest: Code { inputs: [inputs(false), passed].concat(), body, vars: code.vars },
    }
}

fn lift(block: &mut Block, known: &mut [bool], lifted: &mut Vec<Step>) {
    for mut step in std::mem::take(&mut block.steps) {
        if step.free().iter().all(|&var| known[var as usize]) {
            step.outs().iter().for_each(|&var| known[var as usize] = true);
            lifted.push(step);
            continue;
        }
        if let Step::Branch { arms: [first, second], .. } | Step::Loop { test: first, body: second, .. } =
            &mut step
        {
            lift(first, known, lifted);
            lift(second, known, lifted);
        }
        block.steps.push(step);
    }
}
