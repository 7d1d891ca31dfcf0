//! Keeps the programs that have been traced.

use std::hash::Hash;

use crate::{Interner, Program};

/// Programs by everything that may change them. Keys that give the same program share one copy of it.
pub(super) struct Programs<Key>(Interner<Key, &'static Program>);

impl<Key> Default for Programs<Key> {
    fn default() -> Self {
        Self(Interner::new())
    }
}

impl<Key: Clone + Eq + Hash> Programs<Key> {
    pub fn get(&self, key: &Key, trace: impl FnOnce() -> Program) -> &'static Program {
        self.0.get(key, || shared(trace()))
    }
}

fn shared(program: Program) -> &'static Program {
    static DISTINCT: Interner<(u128, String), Program> = Interner::new();
    DISTINCT.get(&(program.fingerprint(), program.name().to_owned()), || program)
}
