//! Second derivatives: the recorded gradient of a formula, differentiated again.
//!
//! `detach` leaves no instruction, so the second pass differentiates stated partials like any other arithmetic. But a
//! value whose gradient was stated may come from a fit or an iteration that has a poor derivative, or none. So the first
//! pass records each statement as a [`Primitive::Stated`], and the second follows it.

use std::collections::HashSet;

use super::{FIRST_ARG, Traced, chain_slot};
use crate::program::ir::{Block, Operand, Primitive, Step};
use crate::program::{evaluate, prune::prune, record};
use crate::{Num, Real};

type X = Num<Traced>;

/// A value with its first and second derivatives in some variables. None of them carries a gradient.
pub(crate) struct Expansion {
    pub value: X,
    pub gradient: Vec<X>,
    /// Symmetric, to the bit.
    pub hessian: Vec<Vec<X>>,
}

/// The expansion of `formula` in the inputs at the positions `variables`.
pub(crate) fn expand(inputs: &[X], variables: &[usize], formula: impl FnOnce(&[X]) -> X) -> Expansion {
    let tracked = |inputs: &[Operand]| {
        let mut inputs: Vec<_> = inputs.iter().map(|&input| Traced::constant(input)).collect();
        variables.iter().enumerate().for_each(|(slot, &at)| inputs[at] = inputs[at].tracked(slot));
        inputs
    };
    let slots = || 0..variables.len();
    let mut leading = Vec::new();
    let mut first = record::code(record::is_f64(), inputs.len(), |inputs| {
        record::keep_statements(variables.iter().map(|&at| inputs[at]).collect());
        let Num(value) = formula(&tracked(inputs).into_iter().map(Num).collect::<Vec<_>>());
        leading = record::leading();
        [value].into_iter().chain(slots().map(|slot| value.derivative(slot))).map(Traced::value).collect()
    });
    prune(&mut first);
    revisit(&mut first.body);
    let inputs = tracked(&inputs.iter().map(|input| input.0.value).collect::<Vec<_>>());
    let results = evaluate::code_with(&first, &inputs, follow);
    let (value, gradient) = (results[0], &results[1..]);
    let second = |a: usize, b: usize| {
        let mut pair = [a, b];
        pair.sort_by_key(|slot| (!leading.contains(slot), *slot));
        Num(gradient[pair[0]].derivative(pair[1]))
    };
    Expansion {
        value: Num(value).detach(),
        gradient: gradient.iter().map(|&slope| Num(slope).detach()).collect(),
        hessian: slots().map(|a| slots().map(|b| second(a, b)).collect()).collect(),
    }
}

impl Traced {
    /// In a first pass, records that this value has these partials, as `[argument, partial]`.
    pub(super) fn stated(self, partials: impl IntoIterator<Item = [Operand; 2]>) -> Self {
        if record::variables().is_none() || self.value.var().is_none() {
            return self;
        }
        let args: Vec<_> = [self.value].into_iter().chain(partials.into_iter().flatten()).collect();
        // A value among its own arguments adds to a gradient that lacks something.
        if args[1..].iter().step_by(2).any(|&argument| argument == self.value) {
            return self;
        }
        Self { value: record::emit(Primitive::Stated, &args)[0], ..self }
    }

    /// In a first pass, records that this value's tangents are its derivatives.
    pub(super) fn stated_by_tangents(self) -> Self {
        let variables = record::variables().unwrap_or_default().into_iter();
        let tangents = variables.zip(&self.tangents[FIRST_ARG..]);
        let partials: Vec<_> =
            tangents.filter_map(|(variable, &tangent)| Some([variable, tangent?])).collect();
        if partials.is_empty() { self } else { self.stated(partials) }
    }
}

/// The result of a [`Primitive::Stated`]. In a variable that reaches none of its arguments, the value keeps its own
/// derivative, unless it has no arguments at all.
fn follow(args: &[Traced]) -> Traced {
    let (mut value, partials) = (args[0], args[1..].chunks(2));
    for (slot, tangent) in value.tangents.iter_mut().enumerate() {
        *tangent = chain_slot(slot, partials.clone().map(|pair| (pair[0], pair[1].value))).or(*tangent);
    }
    if args.len() == 1 { Traced::detach(value) } else { value }
}

/// Lets partials that are computed from the value itself, as those of an inverse are, see its stated derivative.
///
/// The statement is assigned to the value's own variable, and the steps that have read it since are run again.
fn revisit(block: &mut Block) {
    for mut step in std::mem::take(&mut block.steps) {
        match &mut step {
            Step::Branch { arms: [first, second], .. } | Step::Loop { test: first, body: second, .. } => {
                [first, second].into_iter().for_each(revisit);
            }
            Step::Apply { primitive: Primitive::Stated, args, .. } if args.len() > 1 => {
                let value = args[0].var().expect("a constant has no statement");
                if let Some(origin) = block.steps.iter().rposition(|step| step.outs().contains(&value)) {
                    let mut changed = HashSet::from([value]);
                    let mut is_changed = |step: &&Step| {
                        let mut reads = false;
                        step.reads(&mut |var| reads |= changed.contains(&var));
                        changed.extend(step.outs().iter().filter(|_| reads));
                        reads
                    };
                    let readers: Vec<_> =
                        block.steps[origin + 1..].iter().filter(&mut is_changed).cloned().collect();
                    let outs = [value].into_iter().collect();
                    block.steps.push(Step::Apply { primitive: Primitive::Stated, args: args.clone(), outs });
                    block.steps.extend(readers);
                }
            }
            Step::Apply { .. } => {}
        }
        block.steps.push(step);
    }
}
