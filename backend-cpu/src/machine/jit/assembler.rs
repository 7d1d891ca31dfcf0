//! What the register allocator asks of an architecture: a few vector instructions, and a loop around them.

use std::io;

use crate::machine::registers::Group;

/// The most vectors that are computed side by side, to hide each other's latency.
const UNROLL: usize = 4;

/// What lowering and register allocation need to know about an instruction set.
#[derive(Clone, Copy, Debug)]
pub(super) struct Capabilities {
    pub vector_bytes: usize,
    /// The vector registers that the allocator may use, numbered from 0.
    pub registers: usize,
    /// Whether arithmetic can read its last operand from memory. If not, that [`Source`] is a register.
    pub memory_operands: bool,
    /// Whether the only fused products are `c += a b` and `c -= a b`.
    pub accumulates_only: bool,
    /// Whether a select puts its result in the register of its mask.
    pub select_overwrites_mask: bool,
}

impl Capabilities {
    /// The vectors of each operand in one round of the loop. They never pass the end of a group.
    pub fn unroll(self) -> usize {
        UNROLL.min(size_of::<Group>() / self.vector_bytes)
    }

    /// The bytes of each operand in one round of the loop.
    pub fn round_bytes(self) -> usize {
        self.unroll() * self.vector_bytes
    }
}

/// Emits kernels of one float type. A kernel is a function of
/// `(addresses: *const usize, bytes: usize, scratch: *mut Group, constants: *const Group)`:
///
/// ```text
/// offset = 0
/// round:   prefetch; the fast path, which leaves for `slow` if an expectation fails
/// next:    offset += round_bytes; if offset < bytes, go to `round`; return
/// slow:    the slow path; go to `next`
/// ```
///
/// `addresses` holds those to prefetch from, and then those of the operands. A mask has all or no bits set in each
/// lane. A destination may be the register of an argument.
pub(super) trait Assembler {
    fn capabilities(&self) -> Capabilities;

    /// Starts a kernel that prefetches from its first `streams` addresses, and returns the offset of its entry.
    fn begin_kernel(&mut self, streams: usize) -> usize;
    /// Ends the fast path. Returns whether it expects anything, in which case the slow path must follow.
    fn end_fast_path(&mut self) -> bool;
    fn end_slow_path(&mut self);
    /// Sends this round to the slow path, now or later, unless `mask` holds in every lane. `ones` is such a mask.
    fn expect(&mut self, mask: Register, ones: Memory);

    fn load(&mut self, to: Register, from: Source);
    fn store(&mut self, to: Memory, from: Register);
    fn unary(&mut self, operation: Unary, to: Register, from: Register);
    fn binary(&mut self, operation: Binary, to: Register, a: Register, b: Source);
    fn mul_add(&mut self, form: Fused, signs: Signs, to: Register, a: Register, b: Source);
    fn select(&mut self, to: Register, mask: Register, then: Source, otherwise: Register);

    /// The machine code of all kernels.
    fn finish(self: Box<Self>) -> io::Result<Vec<u8>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Unary {
    Sqrt,
    /// To the nearest whole number, with ties to even.
    Round,
    Floor,
    IsNan,
    ShiftLeft(u8),
    /// It shifts in zeros.
    ShiftRight(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    /// `if a < b { a } else { b }`
    Min,
    /// `if a > b { a } else { b }`
    Max,
    And,
    /// `!a & b`
    AndNot,
    Or,
    Xor,
    IntAdd,
    IntSub,
    Equal,
    Less,
    LessOrEqual,
}

impl Binary {
    pub fn commutes(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::IntAdd)
    }
}

/// The roles of the operands of a fused product, whose destination is also an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fused {
    /// `to = a b + to`
    Accumulate,
    /// `to = to a + b`
    TermLast,
    /// `to = to b + a`
    FactorLast,
}

/// Which parts of a fused product are negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Signs {
    pub minus_product: bool,
    pub minus_term: bool,
}

pub(super) type Register = u8;

/// A vector in memory, at a count of vectors from its base. That of a varying operand moves with the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Memory {
    Constant(usize),
    Scratch(usize),
    Uniform { operand: usize },
    Varying { operand: usize, vector: usize },
}

/// The one operand of an instruction that may be in memory.
#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    Register(Register),
    Memory(Memory),
}

/// General registers, each with the operand whose address it holds. The least recently used comes first.
pub(super) struct Pointers<R>(Vec<(R, Option<usize>)>);

impl<R: Copy + Ord> Pointers<R> {
    pub fn new(registers: impl IntoIterator<Item = R>) -> Self {
        Self(registers.into_iter().map(|register| (register, None)).collect())
    }

    /// Call this at the target of a jump.
    pub fn forget(&mut self) {
        self.0.iter_mut().for_each(|(_, operand)| *operand = None);
        // So the code that follows does not depend on the code before.
        self.0.sort_unstable();
    }

    /// The register for an operand's address, and whether the caller has yet to load it.
    pub fn claim(&mut self, operand: usize) -> (R, bool) {
        let held = self.0.iter().position(|&(_, held)| held == Some(operand));
        let (register, _) = self.0.remove(held.unwrap_or(0));
        self.0.push((register, Some(operand)));
        (register, held.is_none())
    }
}
