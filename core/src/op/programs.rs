//! Keeps the programs that have been traced.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{PoisonError, RwLock};

use crate::Program;

/// Programs by everything that changes them. They last as long as the process.
pub(super) struct Programs<Key>(RwLock<HashMap<Key, &'static Program>>);

impl<Key> Default for Programs<Key> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<Key: Clone + Eq + Hash> Programs<Key> {
    pub fn get(&self, key: &Key, trace: impl FnOnce() -> Program) -> &'static Program {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(key).copied();
        known.unwrap_or_else(|| {
            let program = trace();
            let mut programs = self.0.write().unwrap_or_else(PoisonError::into_inner);
            programs.entry(key.clone()).or_insert_with(|| Box::leak(program.into()))
        })
    }
}
