//! Variables, branches and loops on the device.

use std::marker::PhantomData;

use ogive_core::real::Values;
use ogive_core::{DType, Num, Real};

use super::int::{Flag, Int, Operand};
use super::ir::{Guards, Opcode, Statement, Value};
use super::record::{self, block, emit, fresh, push};

/// What a [`Variable`] can hold.
#[expect(private_interfaces)]
pub(crate) trait Scalar: Copy {
    fn value(self) -> Value;
    fn from_variable(value: Value) -> Self;
}

#[expect(private_interfaces)]
impl Scalar for Int {
    fn value(self) -> Value {
        self.0
    }

    fn from_variable(value: Value) -> Self {
        Self(value)
    }
}

/// The only way for a value to leave a branch or to last through a loop.
#[derive(Clone, Copy)]
pub(crate) struct Variable<T>(Value, PhantomData<T>);

impl<T: Scalar> Variable<T> {
    pub fn new(start: T) -> Self {
        let variable = Self::like(start);
        variable.set(start);
        variable
    }

    /// A variable with no value yet.
    fn like(other: T) -> Self {
        let variable = fresh(other.value().dtype);
        push(Statement::Declare { variable });
        Self(variable, PhantomData)
    }

    pub fn get(self) -> T {
        T::from_variable(emit(Opcode::Get, self.0.dtype, &[self.0]))
    }

    pub fn set(self, value: T) {
        push(self.assignment(value));
    }

    fn assignment(self, value: T) -> Statement {
        Statement::Set { variable: self.0, value: value.value() }
    }
}

/// Runs `body` where the condition holds.
pub(crate) fn when(condition: Flag, body: impl FnOnce()) {
    push(Statement::If { condition: condition.0, arms: [block(body).0, Vec::new()] });
}

/// Runs `body` while `test` holds.
pub(crate) fn repeat_while(test: impl FnOnce() -> Flag, body: impl FnOnce()) {
    let (test, Flag(condition)) = block(test);
    push(Statement::While { test, condition, body: block(body).0 });
}

/// Runs `body` on `start`, `start + step` and so on, below `end`.
pub(crate) fn for_range(start: impl Operand, end: impl Operand, step: impl Operand, body: impl FnOnce(Int)) {
    let counter = Variable::new(start.to_index());
    repeat_while(
        || counter.get().lt(end),
        || {
            let index = counter.get();
            body(index);
            counter.set(index + step);
        },
    );
}

/// Waits for the whole cube, and shows each unit what the others have written to shared memory.
pub(crate) fn barrier() {
    push(Statement::Barrier);
}

/// Records a loop and, if wanted, moves ahead of it whatever depends only on [fixed](super::Recorded::fixed) numbers.
pub(crate) fn hoisting(wanted: bool, body: impl FnOnce()) {
    record::with(|recording| recording.hoist_to = wanted.then_some(recording.blocks.len() - 1));
    let (statements, ()) = block(body);
    record::with(|recording| recording.hoist_to = None);
    statements.into_iter().for_each(push);
}

/// See [`Real::branch`].
pub(super) fn branch<R: Real<Mask = Flag>, V: Values<R>>(
    mask: Flag,
    then: impl FnOnce() -> V,
    otherwise: impl FnOnce() -> V,
) -> V
where
    Num<R>: Scalar,
{
    let ((mut first, mut results), (mut second, mut others)) = (block(then), block(otherwise));
    let pairs = results.items().iter_mut().zip(others.items());
    // Arms that were hoisted whole leave a choice, which can be hoisted after them.
    if first.is_empty() && second.is_empty() || are_short(first.iter().chain(&second)) {
        first.into_iter().chain(second).for_each(push);
        pairs.for_each(|(result, other)| result.0 = R::select(mask, result.0, other.0));
        return results;
    }
    let mut variables = Vec::new();
    for (&mut result, &mut other) in pairs {
        let variable = Variable::like(result);
        first.push(variable.assignment(result));
        second.push(variable.assignment(other));
        variables.push(variable);
    }
    push(Statement::If { condition: mask.0, arms: [first, second] });
    read(&variables, results)
}

/// Whether a shader should compute both arms and choose, as it does for the edge cases of a logarithm.
///
/// SwiftShader's compiler takes twice as long for each further branch in a loop's body.
fn are_short<'a>(mut arms: impl Iterator<Item = &'a Statement>) -> bool {
    const MOST_OPERATIONS: usize = 32;
    let mut operations = 0;
    let is_shader = record::with(|recording| recording.signature.arithmetic.guards != Guards::None);
    is_shader
        && arms.all(|statement| match statement {
            Statement::Let { op: Opcode::Bitcast | Opcode::Xor, .. } => true,
            Statement::Let { op, .. } => {
                operations += 1;
                operations <= MOST_OPERATIONS && !matches!(op, Opcode::Load(_))
            }
            _ => false,
        })
}

/// See [`Real::repeat_while`].
pub(super) fn iterate<R: Real, V: Values<R>>(
    cap: u32,
    mut state: V,
    test: impl Fn(V) -> Flag,
    body: impl Fn(V) -> V,
) -> V
where
    Num<R>: Scalar,
{
    let variables: Vec<_> = state.items().iter().map(|&start| Variable::new(start)).collect();
    let rounds = Variable::new(Int::constant(DType::U32, 0));
    // A hidden cap keeps compilers from unrolling the loop.
    let cap = Int::hidden(DType::U32, cap.into());
    repeat_while(
        || test(read(&variables, state.clone())) & rounds.get().lt(cap),
        || {
            let mut next = body(read(&variables, state.clone()));
            variables.iter().zip(next.items()).for_each(|(variable, &mut value)| variable.set(value));
            rounds.set(rounds.get() + 1);
        },
    );
    read(&variables, state)
}

fn read<R, V: Values<R>>(variables: &[Variable<Num<R>>], mut into: V) -> V
where
    Num<R>: Scalar,
{
    into.items().iter_mut().zip(variables).for_each(|(item, variable)| *item = variable.get());
    into
}
