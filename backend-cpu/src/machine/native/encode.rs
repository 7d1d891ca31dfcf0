//! The encodings of the few AVX2 and AVX-512 instructions that kernels use (Intel's manual, volume 2).
//!
//! A kernel takes its operands' addresses in `rdi`, their length in `rsi`, scratch in `rdx` and constants in
//! `rcx`, and counts bytes in `r8`.

/// The vectors that are computed side by side, to hide each other's latency, where a group has as many.
const UNROLL: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub avx512: bool,
    pub f64: bool,
}

impl Target {
    /// In a vector.
    pub fn bytes(self) -> usize {
        if self.avx512 { 64 } else { 32 }
    }

    pub fn registers(self) -> usize {
        if self.avx512 { 32 } else { 16 }
    }

    pub fn unroll(self) -> usize {
        UNROLL.min(size_of::<super::Group>() / self.bytes())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Unary {
    Sqrt,
    Round,
    Floor,
    ShiftLeft(u8),
    ShiftRight(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    And,
    /// `!a & b`
    AndNot,
    Or,
    Xor,
    IntAdd,
    IntSub,
    Compare(Comparison),
}

impl Binary {
    pub fn commutes(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::IntAdd)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Comparison {
    Equal = 0x00,
    Unordered = 0x03,
    Less = 0x11,
    LessOrEqual = 0x12,
}

/// Which operand of a fused product is also its destination, and which of the others may be in memory.
#[derive(Clone, Copy)]
pub(super) enum Fused {
    FactorWithFactorLast = 0x98,
    FactorWithTermLast = 0xA8,
    Term = 0xB8,
}

pub(super) type Register = u8;

/// A vector in memory, at a count of vectors from its base.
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

/// The opcode map, the implied prefix (none, 66 or F3), the opcode and the W bit.
#[derive(Clone, Copy)]
struct Opcode(u8, u8, u8, bool);

const RCX: u8 = 1;
const RDX: u8 = 2;
/// `rax` and `r9` to `r11`, which hold the addresses of the operands that were used last.
const POINTERS: [u8; 4] = [0, 9, 10, 11];
/// The AVX-512 mask register that comparisons pass through.
const K1: Register = 1;

pub(super) struct Assembler {
    pub target: Target,
    pub bytes: Vec<u8>,
    /// Each of [`POINTERS`] with its operand, the least recently used first.
    pointers: [(u8, Option<usize>); 4],
    /// The ends of the jumps to the thorough body.
    exits: Vec<usize>,
    streams: usize,
}

/// `endbr64`, which a system that tracks indirect branches demands of their targets, and `xor r8d, r8d`.
const PROLOGUE: [u8; 7] = [0xF3, 0x0F, 0x1E, 0xFA, 0x45, 0x31, 0xC0];

impl Assembler {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            bytes: Vec::new(),
            pointers: POINTERS.map(|register| (register, None)),
            exits: Vec::new(),
            streams: 0,
        }
    }

    /// Starts a loop that prefetches from its first `streams` addresses, and returns its entry.
    pub fn begin_loop(&mut self, streams: usize) -> usize {
        let entry = (self.bytes.len() + PROLOGUE.len()).next_multiple_of(64) - PROLOGUE.len();
        self.bytes.resize(entry, 0xCC);
        self.bytes.extend(PROLOGUE);
        self.forget_pointers();
        self.streams = streams;
        for stream in 0..streams {
            self.bytes.extend([0x48, 0x8B, 0x47, 8 * stream as u8]); // mov rax, [rdi + ..]
            for line in (0..self.target.unroll() * self.target.bytes()).step_by(64) {
                self.bytes.extend([0x42, 0x0F, 0x18, 0x54, 0x00, line as u8]); // prefetcht1 [rax + r8 + ..]
            }
        }
        entry
    }

    /// Ends the loop and the function. If its body had exits, they lead here, and this returns where to resume.
    pub fn end_loop(&mut self, entry: usize) -> Option<usize> {
        let resume = self.bytes.len();
        self.bytes.extend([0x49, 0x81, 0xC0]); // add r8, ..
        self.number(self.target.unroll() * self.target.bytes());
        self.bytes.extend([0x49, 0x39, 0xF0, 0x0F, 0x82]); // cmp r8, rsi; jb ..
        self.number((entry + PROLOGUE.len()).wrapping_sub(self.bytes.len() + 4));
        self.bytes.extend([0xC5, 0xF8, 0x77, 0xC3]); // vzeroupper; ret
        self.forget_pointers();
        let (here, exits) = (self.bytes.len(), std::mem::take(&mut self.exits));
        exits
            .iter()
            .for_each(|&end| self.bytes[end - 4..end].copy_from_slice(&((here - end) as u32).to_le_bytes()));
        (!exits.is_empty()).then_some(resume)
    }

    pub fn jump_to(&mut self, position: usize) {
        self.bytes.push(0xE9);
        self.number(position.wrapping_sub(self.bytes.len() + 4));
    }

    /// Jumps to the thorough body unless all bits of `mask` are set. `ones` has them all.
    pub fn exit_unless(&mut self, mask: Register, ones: Memory) {
        if self.target.avx512 {
            self.vector(Opcode(2, 2, 0x27, false), K1, mask, Source::Register(mask)); // vptestnmd
            self.bytes.extend([0xC5, 0xF8, 0x98, 0xC9, 0x0F, 0x85]); // kortestw k1, k1; jnz ..
        } else {
            self.vector(Opcode(2, 1, 0x0E, false), mask, 0, Source::Memory(ones)); // vtestps
            self.bytes.extend([0x0F, 0x83]); // jnc ..
        }
        self.number(0);
        self.exits.push(self.bytes.len());
    }

    pub fn load(&mut self, to: Register, from: Source) {
        self.vector(self.float(0x10), to, 0, from);
    }

    pub fn store(&mut self, to: Memory, from: Register) {
        self.vector(self.float(0x11), from, 0, Source::Memory(to));
    }

    pub fn unary(&mut self, operation: Unary, to: Register, from: Register) {
        let (f64, from) = (self.target.f64, Source::Register(from));
        let (round, shift) =
            (Opcode(3, 1, 0x08 + u8::from(f64), f64), Opcode(1, 1, 0x72 + u8::from(f64), f64));
        // A shift has an extension of its opcode where the others have their destination.
        let (opcode, first, second, immediate) = match operation {
            Unary::Sqrt => (self.float(0x51), to, 0, None),
            Unary::Round => (round, to, 0, Some(8)),
            Unary::Floor => (round, to, 0, Some(9)),
            Unary::ShiftLeft(bits) => (shift, 6, to, Some(bits)),
            Unary::ShiftRight(bits) => (shift, 2, to, Some(bits)),
        };
        self.vector(opcode, first, second, from);
        self.bytes.extend(immediate);
    }

    pub fn binary(&mut self, operation: Binary, to: Register, a: Register, b: Source) {
        let Target { avx512, f64 } = self.target;
        let opcode = match operation {
            Binary::Add => self.float(0x58),
            Binary::Sub => self.float(0x5C),
            Binary::Mul => self.float(0x59),
            Binary::Div => self.float(0x5E),
            Binary::Min => self.float(0x5D),
            Binary::Max => self.float(0x5F),
            Binary::And => self.float(0x54),
            Binary::AndNot => self.float(0x55),
            Binary::Or => self.float(0x56),
            Binary::Xor => self.float(0x57),
            Binary::IntAdd => Opcode(1, 1, if f64 { 0xD4 } else { 0xFE }, f64),
            Binary::IntSub => Opcode(1, 1, if f64 { 0xFB } else { 0xFA }, f64),
            Binary::Compare(comparison) => {
                self.vector(self.float(0xC2), if avx512 { K1 } else { to }, a, b);
                self.bytes.push(comparison as u8);
                if avx512 {
                    self.vector(Opcode(2, 2, 0x38, f64), to, 0, Source::Register(K1)); // vpmovm2d, vpmovm2q
                }
                return;
            }
        };
        self.vector(opcode, to, a, b);
    }

    pub fn mul_add(
        &mut self,
        form: Fused,
        [minus_product, minus_term]: [bool; 2],
        to: Register,
        second: Register,
        last: Source,
    ) {
        let opcode = form as u8 + 4 * u8::from(minus_product) + 2 * u8::from(minus_term);
        self.vector(Opcode(2, 1, opcode, self.target.f64), to, second, last);
    }

    /// With AVX-512, `to` must be `mask`.
    pub fn select(&mut self, to: Register, mask: Register, then: Source, otherwise: Register) {
        if self.target.avx512 {
            self.vector(Opcode(3, 1, 0x25, false), mask, otherwise, then); // vpternlogd
            self.bytes.push(0xAC); // first ? third : second
        } else {
            self.vector(Opcode(3, 1, 0x4A + u8::from(self.target.f64), false), to, otherwise, then); // vblendv
            self.bytes.push(mask << 4);
        }
    }

    fn float(&self, opcode: u8) -> Opcode {
        Opcode(1, self.target.f64.into(), opcode, self.target.f64)
    }

    fn number(&mut self, value: usize) {
        self.bytes.extend((value as u32).to_le_bytes());
    }

    fn forget_pointers(&mut self) {
        self.pointers = POINTERS.map(|register| (register, None));
    }

    /// A general register that holds the address of an operand.
    fn pointer(&mut self, operand: usize) -> u8 {
        let held = self.pointers.iter().position(|&(_, held)| held == Some(operand));
        let register = self.pointers[held.unwrap_or(0)].0;
        self.pointers[held.unwrap_or(0)..].rotate_left(1);
        self.pointers[POINTERS.len() - 1].1 = Some(operand);
        if held.is_none() {
            self.bytes.extend([0x48 | (register >> 3) << 2, 0x8B, 0x87 | (register & 7) << 3]); // mov .., [rdi + ..]
            self.number(8 * (self.streams + operand));
        }
        register
    }

    /// A VEX or EVEX instruction on full vectors. An unused `second` is 0.
    fn vector(
        &mut self,
        Opcode(map, prefix, opcode, w): Opcode,
        first: Register,
        second: Register,
        last: Source,
    ) {
        let (base, indexed, vectors) = match last {
            Source::Register(register) => (register, register >= 16, None),
            Source::Memory(Memory::Constant(index)) => (RCX, false, Some(index)),
            Source::Memory(Memory::Scratch(index)) => (RDX, false, Some(index)),
            Source::Memory(Memory::Uniform { operand }) => (self.pointer(operand), false, Some(0)),
            Source::Memory(Memory::Varying { operand, vector }) => {
                (self.pointer(operand), true, Some(vector))
            }
        };
        // The high bits of register numbers are stored inverted. X extends the index r8, or a vector register.
        let inverted = |register: u8, bit: u8| !register >> bit & 1;
        let rxb = inverted(first, 3) << 7 | u8::from(!indexed) << 6 | inverted(base, 3) << 5;
        let middle = u8::from(w) << 7 | (!second & 15) << 3 | 4 | prefix;
        if self.target.avx512 {
            self.bytes.extend([
                0x62,
                rxb | inverted(first, 4) << 4 | map,
                middle,
                0x40 | inverted(second, 4) << 3,
                opcode,
            ]);
        } else {
            self.bytes.extend([0xC4, rxb | map, middle, opcode]);
        }
        let Some(vectors) = vectors else { return self.bytes.push(0xC0 | (first & 7) << 3 | base & 7) };
        self.bytes.extend([0x84 | (first & 7) << 3, if indexed { 0 } else { 4 << 3 } | base & 7]);
        self.number(vectors * self.target.bytes());
    }
}
