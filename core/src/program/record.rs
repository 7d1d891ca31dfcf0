//! Collects instructions while a formula runs, folding constants and sharing repeated work.
//!
//! Operators take no context, so the recording in progress is thread-local.

use std::{cell::RefCell, collections::HashMap, mem::replace};

use super::evaluate::{Value, apply};
use super::ir::{Block, Code, Operand, Operands, Primitive, Step, Var};
use crate::real::Float;

#[derive(Default)]
struct Recording {
    is_f64: bool,
    vars: Var,
    /// Whether the function of a [`derivative_of`](super::derivative_of) is running.
    has_local_variable: bool,
    /// In the first pass of second derivatives, the inputs that they are taken in.
    variables: Option<Vec<Operand>>,
    /// Those of them, by position, whose gradients give the mixed second derivatives.
    leading: Vec<usize>,
    /// The blocks that are open, outermost first.
    scopes: Vec<Scope>,
}

#[derive(Default)]
struct Scope {
    steps: Vec<Step>,
    known: HashMap<(Primitive, Operands), [Operand; 2]>,
}

thread_local!(static RECORDING: RefCell<Recording> = RefCell::default());

/// Any recording that is in progress is set aside meanwhile.
pub(super) fn code(is_f64: bool, inputs: usize, formula: impl FnOnce(&[Operand]) -> Vec<Operand>) -> Code {
    let outer = RECORDING.replace(Recording { is_f64, ..Recording::default() });
    let inputs: Vec<_> = (0..inputs).map(|_| fresh()).collect();
    let (steps, results) = scope(|| formula(&inputs.iter().copied().map(Operand::Var).collect::<Vec<_>>()));
    Code { inputs, body: Block { steps, results }, vars: RECORDING.replace(outer).vars as usize }
}

pub(super) fn is_f64() -> bool {
    RECORDING.with_borrow(|recording| recording.is_f64)
}

/// Makes this the first pass of second derivatives in `variables`, which records stated gradients.
pub(super) fn keep_statements(variables: Vec<Operand>) {
    RECORDING.with_borrow_mut(|recording| recording.variables = Some(variables));
}

pub(super) fn variables() -> Option<Vec<Operand>> {
    RECORDING.with_borrow(|recording| recording.variables.clone())
}

pub(super) fn lead(variables: impl Iterator<Item = usize>) {
    RECORDING.with_borrow_mut(|recording| recording.leading.extend(variables));
}

pub(super) fn leading() -> Vec<usize> {
    RECORDING.with_borrow(|recording| recording.leading.clone())
}

/// Runs `body` as the only user of the tangent in a local variable.
pub(super) fn with_local_variable<T>(body: impl FnOnce() -> T) -> T {
    let set = |to| RECORDING.with_borrow_mut(|recording| replace(&mut recording.has_local_variable, to));
    assert!(!set(true), "calls of derivative_of do not nest");
    let result = body();
    set(false);
    result
}

pub(super) fn number(value: f64) -> Operand {
    Operand::Number(if is_f64() { value } else { f64::from(value as f32) }.to_bits())
}

pub(super) fn fresh() -> Var {
    RECORDING.with_borrow_mut(|recording| {
        recording.vars += 1;
        recording.vars - 1
    })
}

/// Collects apart the steps that `body` records.
pub(super) fn scope<T>(body: impl FnOnce() -> T) -> (Vec<Step>, T) {
    RECORDING.with_borrow_mut(|recording| recording.scopes.push(Scope::default()));
    let result = body();
    (RECORDING.with_borrow_mut(|recording| recording.scopes.pop()).expect("pushed above").steps, result)
}

fn innermost<T>(change: impl FnOnce(&mut Scope) -> T) -> T {
    RECORDING
        .with_borrow_mut(|recording| change(recording.scopes.last_mut().expect("a formula is being traced")))
}

pub(super) fn push(step: Step) {
    innermost(|scope| scope.steps.push(step));
}

/// The results of a primitive. Where there is only one, it comes twice.
pub(super) fn emit(primitive: Primitive, args: &[Operand]) -> [Operand; 2] {
    if args.iter().all(|arg| arg.var().is_none()) {
        return if is_f64() { fold::<f64>(&primitive, args) } else { fold::<f32>(&primitive, args) };
    }
    if let Some(result) = identity(&primitive, args) {
        return [result; 2];
    }
    let key = (primitive, Operands::from(args));
    let known =
        |recording: &Recording| recording.scopes.iter().find_map(|scope| scope.known.get(&key).copied());
    RECORDING.with_borrow(known).unwrap_or_else(|| {
        let outs: smallvec::SmallVec<_> = (0..key.0.results()).map(|_| fresh()).collect();
        let results = [outs[0], outs[outs.len() - 1]].map(Operand::Var);
        push(Step::Apply { primitive: key.0.clone(), args: key.1.clone(), outs });
        innermost(|scope| scope.known.insert(key, results));
        results
    })
}

fn fold<F: Float>(primitive: &Primitive, args: &[Operand]) -> [Operand; 2] {
    let arg = |index: usize| Value::constant(args[index], F::zeroed()).expect("all are constants");
    apply(primitive, |index| arg(index).number(), |index| arg(index).mask()).map(|result| match result {
        Value::Number(number) => Operand::Number(number.to_f64().to_bits()),
        Value::Mask(truth) => Operand::Truth(truth),
    })
}

/// Simplifications that change no bit of any result.
fn identity(primitive: &Primitive, args: &[Operand]) -> Option<Operand> {
    use Operand::{Number, Truth};
    use Primitive::*;
    const ONE: Operand = Number(1_f64.to_bits());
    const MINUS_ONE: Operand = Number((-1_f64).to_bits());
    const MINUS_ZERO: Operand = Number((-0_f64).to_bits());
    Some(match (primitive, args) {
        (Add, &[x, MINUS_ZERO] | &[MINUS_ZERO, x]) => x,
        (Mul, &[x, ONE] | &[ONE, x]) | (Div, &[x, ONE]) | (Sub, &[x, Number(0)]) => x,
        (Mul, &[x, MINUS_ONE] | &[MINUS_ONE, x]) => emit(Neg, &[x])[0],
        (MulAdd, &[x, ONE, term] | &[ONE, x, term]) => emit(Add, &[x, term])[0],
        (MulAdd, &[x, MINUS_ONE, term] | &[MINUS_ONE, x, term]) => emit(Sub, &[term, x])[0],
        (Select, &[Truth(true), x, _] | &[Truth(false), _, x]) => x,
        (Select, &[_, then, otherwise]) if then == otherwise => then,
        (And, &[mask, Truth(truth)] | &[Truth(truth), mask]) => {
            if truth {
                mask
            } else {
                Truth(false)
            }
        }
        (Or, &[mask, Truth(truth)] | &[Truth(truth), mask]) => {
            if truth {
                Truth(true)
            } else {
                mask
            }
        }
        _ => return None,
    })
}
