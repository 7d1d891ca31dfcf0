//! Short lists of lengths or axes.

use std::fmt;
use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

/// A shape, an index or a list of axes. It derefs to a slice, and allocates nothing at the usual ranks.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Dims(SmallVec<[usize; 6]>);

impl Dims {
    /// The empty list, which is the shape of a number.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// A copy of `values`.
    #[inline]
    pub fn from_slice(values: &[usize]) -> Self {
        Self(SmallVec::from_slice(values))
    }

    /// `value`, `len` times.
    #[inline]
    #[doc(hidden)]
    pub fn from_elem(value: usize, len: usize) -> Self {
        Self(SmallVec::from_elem(value, len))
    }

    pub(crate) fn push(&mut self, value: usize) {
        self.0.push(value);
    }

    pub(crate) fn insert(&mut self, index: usize, value: usize) {
        self.0.insert(index, value);
    }

    pub(crate) fn remove(&mut self, index: usize) {
        self.0.remove(index);
    }
}

impl Clone for Dims {
    #[inline]
    fn clone(&self) -> Self {
        Self::from_slice(self)
    }
}

impl Deref for Dims {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl DerefMut for Dims {
    #[inline]
    fn deref_mut(&mut self) -> &mut [usize] {
        &mut self.0
    }
}

impl From<&[usize]> for Dims {
    #[inline]
    fn from(values: &[usize]) -> Self {
        Self::from_slice(values)
    }
}

impl From<Vec<usize>> for Dims {
    #[inline]
    fn from(values: Vec<usize>) -> Self {
        Self(values.into())
    }
}

impl FromIterator<usize> for Dims {
    fn from_iter<I: IntoIterator<Item = usize>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl Extend<usize> for Dims {
    fn extend<I: IntoIterator<Item = usize>>(&mut self, values: I) {
        self.0.extend(values);
    }
}

impl<'a> IntoIterator for &'a Dims {
    type Item = &'a usize;
    type IntoIter = std::slice::Iter<'a, usize>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Debug for Dims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}
