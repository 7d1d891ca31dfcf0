//! The name and the arguments of a family that adds to another's, worked out at compile time.

use std::array::from_fn;

use crate::op::Arg;

/// `N` arguments of a family and `M` more.
#[derive(Clone, Copy, Debug)]
pub enum Arity<const N: usize, const M: usize> {}

/// Says that an [`Arity`] comes to `K`, which Rust cannot yet write as `N + M`. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a family may have at most 8 arguments, with its bounds and bijections"
)]
pub trait Total<const K: usize>: sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
    impl<const N: usize, const M: usize> Sealed for super::Arity<N, M> {}
}

macro_rules! totals {
    ($($N:literal: $($M:literal)*;)*) => {$($(
        #[doc(hidden)]
        impl Total<{ $N + $M }> for Arity<$N, $M> {}
    )*)*};
}

// The op of an interval has two arguments more than its family.
totals! {
    1: 0 1 2 3 4 5 6 7;
    2: 0 1 2 3 4 5 6;
    3: 0 1 2 3 4 5;
    4: 0 1 2 3 4;
    5: 0 1 2 3;
    6: 0 1 2;
    7: 0 1;
    8: 0;
}

/// A family's arguments, then those that were added.
pub(super) const fn joined<const K: usize>(own: &[Arg], added: &[Arg]) -> [Arg; K] {
    let mut args = [own[0]; K];
    let (first, rest) = args.split_at_mut(own.len());
    first.copy_from_slice(own);
    rest.copy_from_slice(added);
    args
}

/// The inverse of [`joined`].
pub(super) fn split<T: Copy, const N: usize, const M: usize>(args: &[T]) -> ([T; N], [T; M]) {
    (from_fn(|index| args[index]), from_fn(|index| args[N + index]))
}

/// Some texts, one after another.
pub(super) struct Text {
    bytes: [u8; 256],
    len: usize,
}

impl Text {
    pub const fn new(mut parts: &[&str]) -> Self {
        let (mut bytes, mut len) = ([0; 256], 0);
        while let [part, rest @ ..] = parts {
            bytes.split_at_mut(len).1.split_at_mut(part.len()).0.copy_from_slice(part.as_bytes());
            (len, parts) = (len + part.len(), rest);
        }
        Self { bytes, len }
    }

    pub const fn as_str(&self) -> &str {
        let Ok(name) = str::from_utf8(self.bytes.split_at(self.len).0) else { unreachable!() };
        name
    }
}
