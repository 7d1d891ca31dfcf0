//! The integer arithmetic that the rank rule is written in.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Shl, Shr, Sub};

/// An unsigned integer: a number, or a value in recorded code.
pub trait Word: Copy {
    /// The width: 32 or 64.
    const BITS: u32;
    /// `value`, in the type of `like`.
    fn lit(like: Self, value: u32) -> Self;
    /// `a op b`. Nothing overflows, divides by 0 or shifts by the width or more.
    fn apply(op: WordOp, a: Self, b: Self) -> Self;
}

/// The operations on a [`Word`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum WordOp {
    Add,
    Sub,
    Mul,
    Div,
    And,
    Or,
    Shl,
    Shr,
    Min,
}

macro_rules! words {
    ($($type:ty),*) => {$(
        impl Word for $type {
            const BITS: u32 = <$type>::BITS;
            #[inline(always)]
            fn lit(_: Self, value: u32) -> Self {
                value.into()
            }
            #[inline(always)]
            fn apply(op: WordOp, a: Self, b: Self) -> Self {
                match op {
                    WordOp::Add => a + b,
                    WordOp::Sub => a - b,
                    WordOp::Mul => a * b,
                    WordOp::Div => a / b,
                    WordOp::And => a & b,
                    WordOp::Or => a | b,
                    WordOp::Shl => a << b,
                    WordOp::Shr => a >> b,
                    WordOp::Min => a.min(b),
                }
            }
        }
    )*};
}
words!(u32, u64);

/// Gives a [`Word`] operators, which also take `u32` literals.
#[derive(Clone, Copy)]
pub(super) struct Int<W>(pub W);

impl<W: Word> Int<W> {
    pub fn lit(self, value: u32) -> Self {
        Self(W::lit(self.0, value))
    }

    pub fn min(self, other: Self) -> Self {
        Self(W::apply(WordOp::Min, self.0, other.0))
    }

    /// 0 for 0, else 1.
    pub fn any(self) -> Self {
        self.min(self.lit(1))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl<W: Word> $trait for Int<W> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                Self(W::apply(WordOp::$op, self.0, other.0))
            }
        }
        impl<W: Word> $trait<u32> for Int<W> {
            type Output = Self;
            fn $method(self, other: u32) -> Self {
                self.$method(self.lit(other))
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div);
operators!(BitAnd bitand And, BitOr bitor Or, Shl shl Shl, Shr shr Shr);
