//! The recording in progress. Operators take no context, so it is thread-local.

use std::{cell::RefCell, collections::HashMap};

use ogive_core::DType;

use super::ir::{self, Code, Features, Memory, Opcode, Shared, Signature, Statement, Statements, Value};
use super::usual::Usual;

#[derive(Default)]
pub(super) struct Recording {
    pub signature: Signature,
    pub buffers_taken: usize,
    pub last_taken: bool,
    pub words_taken: usize,
    pub shared: Vec<Shared>,
    /// Which shared array is each type's scratch.
    pub scratch: HashMap<DType, usize>,
    pub atomic: Vec<Memory>,
    pub usual: Option<Usual>,
    /// The open blocks, outermost first. The very first holds what is computed once, ahead of the kernel's body.
    pub blocks: Vec<Statements>,
    /// The block that takes whatever depends only on fixed values.
    pub hoist_to: Option<usize>,
    /// The loaded integers, by the ids of the floats that they became.
    pub integers: HashMap<usize, Value>,
    values: usize,
    known: HashMap<(DType, Once), Value>,
}

/// Names a value that is computed once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Once {
    Constant(u64),
    HiddenConstant(u64),
    HiddenZero,
}

thread_local!(static RECORDING: RefCell<Recording> = RefCell::default());

pub(super) fn with<T>(change: impl FnOnce(&mut Recording) -> T) -> T {
    RECORDING.with_borrow_mut(change)
}

pub(super) fn features() -> Features {
    with(|recording| recording.signature.features)
}

/// Records what `kernel` does. It must take every buffer and word of the signature, in order.
pub(crate) fn record(signature: &Signature, kernel: impl FnOnce()) -> Code {
    let signature = signature.clone();
    RECORDING.set(Recording {
        signature,
        words_taken: 1,
        blocks: vec![Statements::new()],
        ..Recording::default()
    });
    let (rest, ()) = block(kernel);
    let Recording {
        signature, buffers_taken, last_taken, words_taken, shared, atomic, blocks, values, ..
    } = RECORDING.take();
    let taken = (buffers_taken + usize::from(last_taken), words_taken);
    assert_eq!(taken, (signature.buffers.len(), signature.words), "unused arguments");
    let mut body = blocks.into_iter().flatten().chain(rest).collect();
    ir::prune(&mut body, &mut vec![false; values]);
    Code { signature, shared, atomic, body, values }
}

/// Collects apart what `body` records.
pub(super) fn block<T>(body: impl FnOnce() -> T) -> (Statements, T) {
    with(|recording| recording.blocks.push(Statements::new()));
    let result = body();
    (with(|recording| recording.blocks.pop()).expect("pushed above"), result)
}

pub(super) fn push(statement: Statement) {
    with(|recording| recording.blocks.last_mut().expect("a kernel is being recorded").push(statement));
}

pub(super) fn fresh(dtype: Option<DType>) -> Value {
    with(|recording| {
        recording.values += 1;
        Value { id: recording.values - 1, dtype, fixed: false }
    })
}

pub(super) fn emit(op: Opcode, dtype: Option<DType>, args: &[Value]) -> Value {
    let movable =
        !matches!(op, Opcode::Load(_) | Opcode::Shuffle | Opcode::Ballot) && args.iter().all(|arg| arg.fixed);
    let hoist_to = with(|recording| recording.hoist_to).filter(|_| movable);
    let out = Value { fixed: hoist_to.is_some(), ..fresh(dtype) };
    let statement = Statement::Let { out, op, args: args.to_vec() };
    match hoist_to {
        Some(index) => with(|recording| recording.blocks[index].push(statement)),
        None => push(statement),
    }
    out
}

impl Value {
    pub(super) fn bitcast(self, to: DType) -> Self {
        if self.dtype == Some(to) { self } else { emit(Opcode::Bitcast, Some(to), &[self]) }
    }
}

/// What `make` gives, computed at the top of the kernel from constants and words alone.
pub(super) fn at_top(make: impl FnOnce() -> Value) -> Value {
    let outer = with(|recording| recording.hoist_to.replace(0));
    let value = make();
    with(|recording| recording.hoist_to = outer);
    value
}

/// Like [`at_top`], but `make` runs only the first time.
pub(super) fn once(dtype: DType, name: Once, make: impl FnOnce() -> Value) -> Value {
    with(|recording| recording.known.get(&(dtype, name)).copied()).unwrap_or_else(|| {
        let value = at_top(make);
        with(|recording| recording.known.insert((dtype, name), value));
        value
    })
}

pub(super) fn constant(dtype: DType, bits: u64) -> Value {
    once(dtype, Once::Constant(bits), || emit(Opcode::Constant(bits), Some(dtype), &[]))
}
