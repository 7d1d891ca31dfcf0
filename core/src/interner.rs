//! The one cache behind ops, programs and compiled kernels. No part of the public API.

use std::collections::HashMap;
use std::convert::Infallible;
use std::hash::{BuildHasherDefault, DefaultHasher, Hash};
use std::sync::{PoisonError, RwLock};

/// One value for each key, made on first use and kept for the life of the process.
pub struct Interner<K, V: 'static>(RwLock<HashMap<K, &'static V, BuildHasherDefault<DefaultHasher>>>);

impl<K, V> Interner<K, V> {
    /// An empty one, which can be a `static`.
    pub const fn new() -> Self {
        Self(RwLock::new(HashMap::with_hasher(BuildHasherDefault::new())))
    }
}

impl<K, V> Default for Interner<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Clone + Eq + Hash, V> Interner<K, V> {
    /// The value of `key`, from `make` if there is none yet.
    ///
    /// No lock is held during `make`, so it may wait or use this interner. Threads that race may each make a value,
    /// but all of them get the same one.
    pub fn get(&self, key: &K, make: impl FnOnce() -> V) -> &'static V {
        let Ok(value) = self.try_get(key, || Ok::<_, Infallible>(make()));
        value
    }

    /// Like [`get`](Self::get). An error is not kept, so the next call tries again.
    pub fn try_get<E>(&self, key: &K, make: impl FnOnce() -> Result<V, E>) -> Result<&'static V, E> {
        if let Some(&known) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(key) {
            return Ok(known);
        }
        let value = make()?;
        let mut values = self.0.write().unwrap_or_else(PoisonError::into_inner);
        Ok(*values.entry(key.clone()).or_insert_with(|| Box::leak(Box::new(value))))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::Interner;

    #[test]
    fn a_value_is_kept_and_an_error_is_not() {
        let interner = Interner::new();
        assert_eq!(interner.try_get(&1, || Err("busy")), Err("busy"));
        assert_eq!(*interner.get(&1, || interner.get(&2, || 20) + 1), 21);
        assert_eq!([1, 2].map(|key| *interner.get(&key, || unreachable!())), [21, 20]);
    }

    #[test]
    fn threads_that_race_get_the_same_value() {
        let (interner, both_are_making) = (Interner::new(), Barrier::new(2));
        let get = |value| {
            interner.get(&(), || {
                both_are_making.wait();
                value
            })
        };
        std::thread::scope(|scope| {
            let other = scope.spawn(|| get(1));
            assert!(std::ptr::eq(get(2), other.join().unwrap()));
        });
    }
}
