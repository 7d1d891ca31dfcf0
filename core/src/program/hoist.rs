//! Splits off the work that depends only on some inputs, so that it can be done once for many elements.

use super::ir::{Block, Code, Operand, Primitive, Step, Var};
use super::prune::prune;

/// Two functions that together equal one.
#[derive(Debug)]
pub struct Hoisted {
    /// From the fixed inputs, in order, to what `rest` needs of them. Masks may be among its results.
    pub first: Code,
    /// From inputs, in order, and then the results of `first`, to the original results.
    pub rest: Code,
}

/// Hoists every step that depends only on the inputs marked in `fixed`, which `rest` then does not take.
///
/// Steps are taken out of branches too. That is safe, as they have no effects and every loop has a cap.
pub fn hoist(code: &Code, fixed: &[bool]) -> Hoisted {
    let origins = fixed.iter().map(|&fixed| if fixed { Origin::Hoisted } else { Origin::Varying });
    split(code, origins.collect(), true)
}

/// Hoists the costly steps that depend on `repeated` inputs and on no others but `uniform` ones.
///
/// Passing a value from an array costs more than a little arithmetic, so `rest` takes all inputs and redoes that.
/// Nothing is taken from the second arm of a branch, which by convention is the rare one.
pub fn hoist_costly(code: &Code, uniform: &[bool], repeated: &[bool]) -> Hoisted {
    let origins = uniform.iter().zip(repeated).map(|flags| match flags {
        (true, _) => Origin::Uniform,
        (_, true) => Origin::Repeated,
        _ => Origin::Varying,
    });
    split(code, origins.collect(), false)
}

/// What a variable depends on. A step has the latest origin among its arguments.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Uniform,
    Repeated,
    /// Computed in `first` alone.
    Hoisted,
    Varying,
}

fn split(code: &Code, of_inputs: Vec<Origin>, both_arms: bool) -> Hoisted {
    let mut origins = vec![Origin::Varying; code.vars];
    code.inputs.iter().zip(of_inputs).for_each(|(&var, origin)| origins[var as usize] = origin);
    let (mut body, mut steps) = (code.body.clone(), Vec::new());
    lift(&mut body, &mut origins, &mut steps, both_arms);

    let inputs_but = |origin: Origin| -> Vec<Var> {
        code.inputs.iter().copied().filter(|&var| origins[var as usize] != origin).collect()
    };
    let mut rest = Code { inputs: inputs_but(Origin::Hoisted), body, vars: code.vars };
    prune(&mut rest);
    let mut passed = std::collections::BTreeSet::new();
    rest.body.reads(&mut |var| passed.extend((origins[var as usize] == Origin::Hoisted).then_some(var)));
    rest.inputs.extend(&passed);
    let results = passed.into_iter().map(Operand::Var).collect();
    let mut first =
        Code { inputs: inputs_but(Origin::Varying), body: Block { steps, results }, vars: code.vars };
    prune(&mut first);
    Hoisted { first, rest }
}

fn lift(block: &mut Block, origins: &mut [Origin], lifted: &mut Vec<Step>, both_arms: bool) {
    for mut step in std::mem::take(&mut block.steps) {
        let origin = match step.free().iter().map(|&var| origins[var as usize]).max() {
            Some(Origin::Repeated) if is_costly(&step) => Origin::Hoisted,
            origin => origin.unwrap_or(Origin::Varying),
        };
        step.outs().iter().for_each(|&var| origins[var as usize] = origin);
        let in_second = both_arms || matches!(step, Step::Loop { .. });
        if origin != Origin::Varying {
            lifted.push(step.clone());
        } else if let Step::Branch { arms: [first, second], .. }
        | Step::Loop { test: first, body: second, .. } = &mut step
        {
            lift(first, origins, lifted, both_arms);
            if in_second {
                lift(second, origins, lifted, both_arms);
            }
        }
        if origin != Origin::Hoisted {
            block.steps.push(step);
        }
    }
}

fn is_costly(step: &Step) -> bool {
    use Primitive::*;
    match step {
        Step::Apply { primitive, .. } => {
            matches!(primitive, Polynomial(_) | Ln | Ln1p | Ln1pParts | Exp | ExpM1)
        }
        _ => true,
    }
}
