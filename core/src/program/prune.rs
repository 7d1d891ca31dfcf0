//! Removes what no result needs, which is how unwanted gradients come to cost nothing.

use super::ir::{Block, Code, Operand, Step, Var};

pub(super) fn prune(code: &mut Code) {
    block(&mut code.body, &mut Needed(vec![false; code.vars]));
}

struct Needed(Vec<bool>);

impl Needed {
    fn add(&mut self, operands: &[Operand]) {
        operands.iter().filter_map(|operand| operand.var()).for_each(|var| self.0[var as usize] = true);
    }

    fn which(&self, vars: &[Var]) -> Vec<bool> {
        vars.iter().map(|&var| self.0[var as usize]).collect()
    }
}

fn keep<T>(items: &mut Vec<T>, flags: &[bool]) {
    let mut flags = flags.iter();
    items.retain(|_| flags.next() == Some(&true));
}

fn block(block: &mut Block, needed: &mut Needed) {
    needed.add(&block.results);
    block.steps.reverse();
    block.steps.retain_mut(|candidate| step(candidate, needed));
    block.steps.reverse();
}

/// Trims a step to its needed results and marks what they read. False if it has none.
fn step(step: &mut Step, needed: &mut Needed) -> bool {
    let mut flags = needed.which(step.outs());
    if !flags.contains(&true) {
        return false;
    }
    match step {
        Step::Apply { args, .. } => needed.add(args),
        Step::Branch { mask, arms, outs } => {
            keep(outs, &flags);
            for arm in arms {
                keep(&mut arm.results, &flags);
                block(arm, needed);
            }
            needed.add(&[Operand::Var(*mask)]);
        }
        Step::Loop { start, state, test, body, .. } => {
            block(test, needed);
            // What a needed part of the state is computed from is needed in turn.
            *body = loop {
                flags = needed.which(state);
                let mut trimmed = body.clone();
                keep(&mut trimmed.results, &flags);
                block(&mut trimmed, needed);
                if needed.which(state) == flags {
                    break trimmed;
                }
            };
            keep(start, &flags);
            keep(state, &flags);
            needed.add(start);
        }
    }
    true
}
