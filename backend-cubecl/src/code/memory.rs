//! Buffers and shared memory, as a kernel sees them. Nothing checks an index.

use ogive_core::real::select;
use ogive_core::{DType, Num};

use super::float::{Float, Origin, Recorded};
use super::int::{Int, Operand, word};
use super::ir::{Memory, Opcode, Statement, Value};
use super::record::{self, emit, push};

/// A flat array.
#[derive(Clone, Copy)]
pub(crate) struct Slice {
    memory: Memory,
    dtype: DType,
}

impl Slice {
    /// The kernel's next buffer.
    pub fn next() -> Self {
        record::with(|recording| {
            let index = recording.buffers_taken;
            recording.buffers_taken += 1;
            Self { memory: Memory::Buffer(index), dtype: recording.signature.buffers[index] }
        })
    }

    /// The kernel's last buffer, out of turn.
    pub fn last() -> Self {
        record::with(|recording| {
            let index = recording.signature.buffers.len() - 1;
            recording.last_taken = true;
            Self { memory: Memory::Buffer(index), dtype: recording.signature.buffers[index] }
        })
    }

    /// The cube's shared memory, grown to at least `len` elements. All callers get the same.
    pub fn shared(dtype: DType, len: usize) -> Self {
        record::with(|recording| {
            let (held, reserved) = recording.shared.get_or_insert((dtype, len));
            assert_eq!(*held, dtype, "shared memory has one type");
            *reserved = len.max(*reserved);
        });
        Self { memory: Memory::Shared, dtype }
    }

    /// An element, converted to `dtype`.
    pub fn load(self, index: impl Operand, dtype: DType) -> Float {
        let element = emit(Opcode::Load(self.memory), Some(self.dtype), &[index.to_index().0]);
        let number = convert(element, dtype);
        if !self.dtype.is_float() {
            record::with(|recording| recording.integers.insert(number.id, element));
        }
        Num(Recorded::new(number, Origin::Opaque))
    }

    /// An element as an index below `end`, or 0 if it is none. It goes by way of the float type `dtype`.
    pub fn load_index(self, index: Int, dtype: DType, end: Int) -> Int {
        let (number, limit) = (self.load(index, dtype), Recorded::new(convert(end.0, dtype), Origin::Opaque));
        let inside = select(number.ge(0.0) & number.lt(Num(limit)), number, 0.0);
        Int(convert(inside.0.value, DType::U32)).min(end - 1)
    }

    pub fn store(self, index: impl Operand, number: Float) {
        let value = convert(number.0.value, self.dtype);
        push(Statement::Store { memory: self.memory, index: index.to_index().0, value });
    }

    /// Converts two whole numbers to this array's integer type, and stores their sum.
    pub fn store_sum(self, index: Int, parts: [Float; 2]) {
        let value = emit(Opcode::Add, Some(self.dtype), &parts.map(|part| convert(part.0.value, self.dtype)));
        push(Statement::Store { memory: self.memory, index: index.0, value });
    }
}

impl Int {
    pub fn to_float(self, dtype: DType) -> Float {
        Num(Recorded::new(convert(self.0, dtype), Origin::Opaque))
    }
}

fn convert(value: Value, to: DType) -> Value {
    let narrow = |dtype| matches!(dtype, Some(DType::F16 | DType::BF16));
    match value.dtype {
        from if from == Some(to) => value,
        // Not every device converts between these and f64 in one step.
        from if (narrow(from) || narrow(Some(to))) && from != Some(DType::F32) && to != DType::F32 => {
            convert(convert(value, DType::F32), to)
        }
        _ => emit(Opcode::Cast, Some(to), &[value]),
    }
}

/// An array with an offset and strides, which are known only at run time.
pub(crate) struct Strided {
    pub slice: Slice,
    pub offset: Int,
    pub strides: Vec<Int>,
}

impl Strided {
    /// The kernel's next buffer, with the layout that follows in its words.
    pub fn next(rank: usize) -> Self {
        Self::within(Slice::next(), rank)
    }

    /// The layout that comes next in the kernel's words.
    pub fn within(slice: Slice, rank: usize) -> Self {
        Self { slice, offset: word(), strides: (0..rank).map(|_| word()).collect() }
    }

    /// Axes left off the end of `index` stay at 0. Terms are added in order, so that a compiler can lift all but
    /// the last out of a loop.
    pub fn position(&self, index: &[Int]) -> Int {
        index.iter().zip(&self.strides).fold(self.offset, |position, (&at, &stride)| position + at * stride)
    }

    pub fn load(&self, index: &[Int], dtype: DType) -> Float {
        self.slice.load(self.position(index), dtype)
    }

    pub fn store(&self, index: &[Int], number: Float) {
        self.slice.store(self.position(index), number);
    }
}

/// The index that comes at `place` in row-major order, in the shape that comes next in the kernel's words.
pub(crate) fn unravel(mut place: Int, rank: usize) -> Vec<Int> {
    let mut index: Vec<_> = (0..rank).map(|_| word()).collect();
    for length in index.iter_mut().skip(1).rev() {
        let rest = place / *length;
        (*length, place) = (place - rest * *length, rest);
    }
    index[0] = place;
    index
}
