//! Buffers and shared memory, as a kernel sees them. Nothing checks an index.

use ogive_core::real::select;
use ogive_core::{DType, Num};

use super::VECTOR_BYTES;
use super::float::{Float, Origin, Recorded};
use super::int::{Int, Operand, word};
use super::ir::{Memory, Opcode, Shared, Statement, Value};
use super::record::{self, emit, fresh, push};

/// What an array holds, in the array's own type.
#[derive(Clone, Copy)]
pub(crate) struct Element(pub(super) Value);

impl Element {
    pub fn float(self, dtype: DType) -> Float {
        let number = convert(self.0, dtype);
        if !self.0.dtype.is_some_and(DType::is_float) {
            record::with(|recording| recording.integers.insert(number.id, self.0));
        }
        Num(Recorded::new(number, Origin::Opaque))
    }

    pub fn cast(self, dtype: DType) -> Self {
        Self(convert(self.0, dtype))
    }

    /// The bits, as a u32 or u64. A narrow float is widened first.
    pub fn bits(self) -> Int {
        match self.0.dtype.expect("elements have a type") {
            dtype if dtype.size() == 8 => Int(self.0.bitcast(DType::U64)),
            dtype if dtype.is_float() => Int(convert(self.0, DType::F32).bitcast(DType::U32)),
            _ => Int(convert(self.0, DType::U32)),
        }
    }
}

impl From<Float> for Element {
    fn from(number: Float) -> Self {
        Self(number.0.value)
    }
}

impl From<Int> for Element {
    fn from(int: Int) -> Self {
        Self(int.0)
    }
}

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

    /// A new array in the cube's shared memory.
    pub fn shared(dtype: DType, len: usize) -> Self {
        record::with(|recording| {
            recording.shared.push(Shared { dtype, len });
            Self { memory: Memory::Shared(recording.shared.len() - 1), dtype }
        })
    }

    /// The shared array that all callers get for this type, grown to at least `len` elements.
    pub fn scratch(dtype: DType, len: usize) -> Self {
        record::with(|recording| {
            let index = *recording.scratch.entry(dtype).or_insert_with(|| {
                recording.shared.push(Shared { dtype, len });
                recording.shared.len() - 1
            });
            recording.shared[index].len = len.max(recording.shared[index].len);
            Self { memory: Memory::Shared(index), dtype }
        })
    }

    pub fn get(self, index: impl Operand) -> Element {
        Element(emit(Opcode::Load(self.memory), Some(self.dtype), &[index.to_index().0]))
    }

    /// An element, converted to `dtype`.
    pub fn load(self, index: impl Operand, dtype: DType) -> Float {
        self.get(index).float(dtype)
    }

    /// An element as an index below `end`, or 0 if it is none. It goes by way of the float type `dtype`.
    pub fn load_index(self, index: Int, dtype: DType, end: Int) -> Int {
        let number = self.load(index, dtype);
        let inside = select(number.ge(0.0) & number.lt(end.to_float(dtype)), number, 0.0);
        Element::from(inside).cast(DType::U32).bits().min(end - 1)
    }

    /// Converts a number or an integer to this array's type, and stores it.
    pub fn store(self, index: impl Operand, element: impl Into<Element>) {
        let values = vec![convert(element.into().0, self.dtype)];
        push(Statement::Store { memory: self.memory, index: index.to_index().0, values });
    }

    /// Stores the element that has these [bits](Element::bits).
    pub fn store_bits(self, index: Int, bits: Int) {
        let is_float = self.dtype.is_float();
        self.store(index, Element(if is_float { bits.0.bitcast(self.dtype.computed_in()) } else { bits.0 }));
    }

    /// Converts two whole numbers to this array's integer type, and stores their sum.
    pub fn store_sum(self, index: Int, parts: [Float; 2]) {
        let parts = parts.map(|part| convert(part.0.value, self.dtype));
        self.store(index, Element(emit(Opcode::Add, Some(self.dtype), &parts)));
    }

    /// Adds to a u32 that other units may be adding to.
    pub fn add_atomically(self, index: Int, term: impl Operand) {
        // CubeCL's atomic types would make each plain store an exchange on CUDA, and each sum a slow generic one.
        if matches!(self.memory, Memory::Buffer(_)) || !record::features().ptx {
            record::with(|recording| recording.atomic.push(self.memory));
        }
        push(Statement::Add { memory: self.memory, index: index.0, term: term.to_index().0 });
    }

    /// The elements that one instruction moves, of those that lie in aligned runs of this length.
    fn vector(self, run: usize) -> usize {
        let has_vectors = record::features().ptx && self.dtype.size() >= 4;
        if has_vectors { run.min(VECTOR_BYTES / self.dtype.size()) } else { 1 }
    }

    /// `count` elements from `first` on. Both are multiples of `run`, a power of 2, as is the array's address.
    pub fn load_run(self, first: Int, count: usize, run: usize) -> Vec<Element> {
        let width = self.vector(run.min(count));
        let load = |at: usize| {
            if width == 1 {
                return vec![self.get(first + at)];
            }
            let (index, outs) = ((first + at).0, Vec::from_iter((0..width).map(|_| fresh(Some(self.dtype)))));
            push(Statement::LoadVector { outs: outs.clone(), memory: self.memory, index });
            outs.into_iter().map(Element).collect()
        };
        (0..count).step_by(width).flat_map(load).collect()
    }

    /// The opposite of [`load_run`](Self::load_run).
    pub fn store_run(self, first: Int, elements: &[impl Into<Element> + Copy], run: usize) {
        let width = self.vector(run.min(elements.len()));
        for (at, elements) in (0..).step_by(width).zip(elements.chunks(width)) {
            let values = elements.iter().map(|&element| convert(element.into().0, self.dtype)).collect();
            push(Statement::Store { memory: self.memory, index: (first + at).0, values });
        }
    }
}

impl Int {
    pub fn to_float(self, dtype: DType) -> Float {
        Num(Recorded::new(convert(self.0, dtype), Origin::Opaque))
    }

    /// The same integer as a u32 or u64.
    pub fn cast(self, dtype: DType) -> Self {
        Self(convert(self.0, dtype))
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

    /// `count` elements along the last axis. If `run` is above 1, they lie in aligned runs of that length.
    pub fn load_along(&self, index: &[Int], count: usize, run: usize) -> Vec<Element> {
        let (first, stride) = (self.position(index), self.strides[index.len() - 1]);
        if run > 1 {
            return self.slice.load_run(first, count, run);
        }
        (0..count).map(|at| self.slice.get(if at == 0 { first } else { first + stride * at })).collect()
    }

    /// The opposite of [`load_along`](Self::load_along).
    pub fn store_along(&self, index: &[Int], numbers: &[Float], run: usize) {
        let (first, stride) = (self.position(index), self.strides[index.len() - 1]);
        if run > 1 {
            return self.slice.store_run(first, numbers, run);
        }
        numbers.iter().enumerate().for_each(|(at, &number)| self.slice.store(first + stride * at, number));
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
