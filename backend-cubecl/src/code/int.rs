//! Recorded integers and truth values.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Rem, Shl, Shr, Sub};

use ogive_core::DType;

use super::ir::{Opcode, Value};
use super::record::{self, Once, at_top, emit, once};

/// An unsigned integer that wraps around: a u32 index, or the bits of a float.
#[derive(Clone, Copy)]
pub(crate) struct Int(pub(super) Value);

/// The result of a comparison.
#[derive(Clone, Copy)]
pub(crate) struct Flag(pub(super) Value);

/// An [`Int`] or a literal.
pub(crate) trait Operand: Copy {
    fn of_type(self, dtype: Option<DType>) -> Int;

    fn to_index(self) -> Int {
        self.of_type(Some(DType::U32))
    }
}

impl Operand for Int {
    fn of_type(self, _: Option<DType>) -> Int {
        self
    }
}

impl Operand for usize {
    fn of_type(self, dtype: Option<DType>) -> Int {
        Int::constant(dtype.expect("integers have a type"), self as u64)
    }
}

/// The position of this unit in its cube.
pub(crate) fn unit() -> Int {
    Int(at_top(|| emit(Opcode::Unit, Some(DType::U32), &[])))
}

/// The position of this cube in the launch.
pub(crate) fn cube() -> Int {
    Int(at_top(|| emit(Opcode::Cube, Some(DType::U32), &[])))
}

/// The kernel's next u32 argument.
pub(crate) fn word() -> Int {
    let index = record::with(|recording| {
        recording.words_taken += 1;
        recording.words_taken - 1
    });
    Int(at_top(|| emit(Opcode::Word(index), Some(DType::U32), &[])))
}

/// The kernel's next u32 arguments.
pub(crate) fn words<const N: usize>() -> [Int; N] {
    std::array::from_fn(|_| word())
}

impl Int {
    pub fn index(value: usize) -> Self {
        value.to_index()
    }

    pub fn constant(dtype: DType, value: u64) -> Self {
        Self(record::constant(dtype, value))
    }

    /// A zero that the compiler cannot see through.
    pub(super) fn hidden_zero(dtype: DType) -> Self {
        Self(once(dtype, Once::HiddenZero, || match dtype {
            DType::U32 => emit(Opcode::Word(0), Some(dtype), &[]),
            _ => emit(Opcode::Cast, Some(dtype), &[Self::hidden_zero(DType::U32).0]),
        }))
    }

    /// A constant that the compiler cannot see.
    pub(super) fn hidden(dtype: DType, value: u64) -> Self {
        Self::constant(dtype, value) ^ Self::hidden_zero(dtype)
    }

    pub fn dtype(self) -> DType {
        self.0.dtype.expect("integers have a type")
    }

    /// The low and the high word of a u64.
    pub fn halves(self) -> [Self; 2] {
        [self, self >> 32].map(|half| half.cast(DType::U32))
    }

    pub fn from_halves([low, high]: [Self; 2]) -> Self {
        (high.cast(DType::U64) << 32) | low
    }

    /// The other operand is converted to this one's type.
    fn with(self, op: Opcode, other: impl Operand) -> Self {
        Self(emit(op, self.0.dtype, &[self.0, other.of_type(self.0.dtype).cast(self.dtype()).0]))
    }

    fn compare(self, op: Opcode, other: impl Operand) -> Flag {
        Flag(emit(op, None, &[self.0, other.of_type(self.0.dtype).0]))
    }

    pub fn min(self, other: impl Operand) -> Self {
        self.with(Opcode::Min, other)
    }

    pub fn max(self, other: impl Operand) -> Self {
        self.with(Opcode::Max, other)
    }

    pub fn count_ones(self) -> Self {
        Self(emit(Opcode::CountOnes, Some(DType::U32), &[self.0]))
    }

    pub fn trailing_zeros(self) -> Self {
        Self(emit(Opcode::TrailingZeros, Some(DType::U32), &[self.0]))
    }

    pub fn lt(self, other: impl Operand) -> Flag {
        self.compare(Opcode::Lt, other)
    }

    pub fn eq(self, other: impl Operand) -> Flag {
        self.compare(Opcode::Eq, other)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl<T: Operand> $trait<T> for Int {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.with(Opcode::$op, other)
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Rem);
operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr Shr);

impl Not for Int {
    type Output = Self;
    fn not(self) -> Self {
        self ^ Self::constant(self.dtype(), u64::MAX >> (64 - 8 * self.dtype().size()))
    }
}

impl Flag {
    /// `then` where this holds, else `otherwise`.
    pub fn select(self, then: impl Operand, otherwise: impl Operand) -> Int {
        let (then, otherwise) = (then.to_index().0, otherwise.to_index().0);
        Int(emit(Opcode::Select, then.dtype, &[self.0, then, otherwise]))
    }
}

impl BitAnd for Flag {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(emit(Opcode::And, None, &[self.0, other.0]))
    }
}

impl BitOr for Flag {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(emit(Opcode::Or, None, &[self.0, other.0]))
    }
}

impl Not for Flag {
    type Output = Self;
    fn not(self) -> Self {
        Self(emit(Opcode::Not, None, &[self.0]))
    }
}
