//! Variables, branches and loops on the device.

use std::marker::PhantomData;

use super::int::{Flag, Int, Operand};
use super::ir::{Op, Statement, Value};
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
    pub(super) fn like(other: T) -> Self {
        let variable = fresh(other.value().dtype);
        push(Statement::Declare { variable });
        Self(variable, PhantomData)
    }

    pub fn get(self) -> T {
        T::from_variable(emit(Op::Get, self.0.dtype, &[self.0]))
    }

    pub fn set(self, value: T) {
        push(self.assignment(value));
    }

    pub(super) fn assignment(self, value: T) -> Statement {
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
