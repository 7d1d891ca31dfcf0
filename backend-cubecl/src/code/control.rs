//! Variables, branches and loops on the device.

use ogive_core::real::Values;
use ogive_core::{DType, Real};

use super::data::Data;
use super::float::Recorded;
use super::int::{Flag, Int, Operand};
use super::ir::{Guards, Opcode, Statement, Statements, Value};
use super::record::{self, block, emit, fresh, push};
use super::usual;

/// The only way for a value to leave a branch or to last through a loop.
#[derive(Clone, Copy)]
pub(crate) struct Variable<T> {
    like: T,
    /// The id of the place for its first value. The others follow.
    first: usize,
}

impl<T: Data> Variable<T> {
    pub fn new(start: T) -> Self {
        let variable = Self::like(start.clone());
        variable.set(start);
        variable
    }

    /// A variable with no value yet.
    fn like(like: T) -> Self {
        let places: Vec<_> = like.values().iter().map(|value| fresh(value.dtype)).collect();
        places.iter().for_each(|&variable| push(Statement::Declare { variable }));
        Self { like, first: places.first().map_or(0, |place| place.id) }
    }

    fn places(&self) -> impl Iterator<Item = Value> {
        self.like.values().into_iter().zip(self.first..).map(|(like, id)| Value { id, fixed: false, ..like })
    }

    pub fn get(&self) -> T {
        self.like.rebuilt(&mut self.places().map(|place| emit(Opcode::Get, place.dtype, &[place])))
    }

    pub fn set(&self, data: T) {
        self.assignments(&data).for_each(push);
    }

    pub fn update(&self, change: impl FnOnce(T) -> T) {
        self.set(change(self.get()));
    }

    fn assignments(&self, data: &T) -> impl Iterator<Item = Statement> {
        self.places().zip(data.values()).map(|(variable, value)| Statement::Set { variable, value })
    }
}

/// Runs one of two arms, and gives its result.
pub(crate) fn either<T: Data>(condition: Flag, then: impl FnOnce() -> T, otherwise: impl FnOnce() -> T) -> T {
    join(condition, [block(then), block(otherwise)])
}

fn join<T: Data>(condition: Flag, arms: [(Statements, T); 2]) -> T {
    let variable = Variable::like(arms[0].1.clone());
    let arms = arms.map(|(arm, result)| arm.into_iter().chain(variable.assignments(&result)).collect());
    push(Statement::If { condition: condition.0, arms });
    variable.get()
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

/// A [`barrier`] that also orders the cube's accesses to buffers, as CUDA's plain one does and WGSL's does not.
pub(crate) fn buffer_barrier() {
    push(if record::features().ptx { Statement::Barrier } else { Statement::BufferBarrier });
}

/// Records a loop and, if wanted, moves ahead of it whatever depends only on [fixed](super::Recorded::fixed) numbers.
pub(crate) fn hoisting(wanted: bool, body: impl FnOnce()) {
    record::with(|recording| recording.hoist_to = wanted.then_some(recording.blocks.len() - 1));
    let (statements, ()) = block(body);
    record::with(|recording| recording.hoist_to = None);
    statements.into_iter().for_each(push);
}

/// See [`Real::branch`].
pub(super) fn branch<V: Values<Recorded>>(
    mask: Flag,
    then: impl FnOnce() -> V,
    otherwise: impl FnOnce() -> V,
) -> V {
    if usual::assumes(mask) {
        return then();
    }
    let ((first, mut results), (second, mut others)) = (block(then), block(otherwise));
    // Arms that were hoisted whole leave a choice, which can be hoisted after them.
    if first.is_empty() && second.is_empty() || are_short(first.iter().chain(&second)) {
        first.into_iter().chain(second).for_each(push);
        let pairs = results.items().iter_mut().zip(others.items());
        pairs.for_each(|(result, other)| result.0 = Recorded::select(mask, result.0, other.0));
        return results;
    }
    let joined = join(mask, [(first, results.items().to_vec()), (second, others.items().to_vec())]);
    results.items().copy_from_slice(&joined);
    results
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
pub(super) fn iterate<V: Values<Recorded>>(
    cap: u32,
    mut start: V,
    test: impl Fn(V) -> Flag,
    body: impl Fn(V) -> V,
) -> V {
    let (state, rounds) = (Variable::new(start.items().to_vec()), Variable::new(Int::index(0)));
    let read = || {
        let mut values = start.clone();
        values.items().copy_from_slice(&state.get());
        values
    };
    // A hidden cap keeps compilers from unrolling the loop.
    let cap = Int::hidden(DType::U32, cap.into());
    repeat_while(
        || test(read()) & rounds.get().lt(cap),
        || {
            state.set(body(read()).items().to_vec());
            rounds.set(rounds.get() + 1);
        },
    );
    read()
}
