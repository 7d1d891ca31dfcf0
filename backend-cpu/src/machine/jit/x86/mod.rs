//! Kernels for AVX2 and AVX-512, encoded by iced-x86.

// Each line of its tables holds one float type.
#[rustfmt::skip]
mod opcodes;

use std::io;

use iced_x86::Register::{self as Reg, K1, R8, R8D, R9, R10, R11, RAX, RCX, RDI, RDX, RSI, YMM0, ZMM0};
use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand};

use super::assembler::{
    Assembler, Binary, Capabilities, Fused, Memory, Pointers, Register, Signs, Source, Unary,
};
use crate::machine::registers::Group;
use crate::simd::Token;

/// With this convention on every system, kernels use no register that they would have to save.
pub(super) type Entry = unsafe extern "sysv64" fn(*const usize, usize, *mut Group, *const Group);

// The arguments of a kernel, and its loop's counter.
const ADDRESSES: Reg = RDI;
const BYTES: Reg = RSI;
const SCRATCH: Reg = RDX;
const CONSTANTS: Reg = RCX;
const OFFSET: Reg = R8;

const CACHE_LINE: usize = 64;
/// The length of what comes before the loop, whose start is aligned to a cache line.
const PROLOGUE_BYTES: usize = 7;

// The predicates of `vcmp`, by Intel's names.
const EQ_OQ: i32 = 0x00;
const UNORD_Q: i32 = 0x03;
const LT_OQ: i32 = 0x11;
const LE_OQ: i32 = 0x12;
// The modes of `vround` and `vrndscale`, with no exception for an inexact result.
const TO_NEAREST: i32 = 8;
const DOWNWARD: i32 = 9;
/// The truth table of `if first { third } else { second }`, for `vpternlog`.
const THIRD_OR_SECOND: i32 = 0xAC;

pub(super) fn assembler(token: Token, f64: bool) -> Option<Box<dyn Assembler>> {
    match token {
        Token::Avx512(_) => Some(Box::new(X86::new(Width::Avx512, f64))),
        Token::Avx2(_) => Some(Box::new(X86::new(Width::Avx2, f64))),
        Token::Portable(_) => None,
    }
}

/// These processors keep their instruction caches coherent by themselves.
pub(super) fn flush_instruction_cache(_: &[u8]) {}

/// See [`flush_instruction_cache`].
pub(super) fn instruction_barrier() {}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Width {
    Avx2,
    Avx512,
}

struct X86 {
    width: Width,
    f64: bool,
    encoder: Encoder,
    bytes: Vec<u8>,
    /// The first instruction that could not be encoded.
    error: Option<IcedError>,
    pointers: Pointers<Reg>,
    streams: usize,
    /// The offsets of the labels `round` and `next` of the kernel at hand.
    round: usize,
    next: usize,
    /// The offsets of its jumps to the slow path, whose own offset is not yet known.
    exits: Vec<(usize, Code)>,
}

/// The instruction `$code` on some operands and a [`Source`], which an immediate or a register may follow.
macro_rules! emit_vector {
    ($this:ident, $with:ident, $code:expr, $($first:expr),+; $source:expr $(; $last:expr)?) => {{
        let instruction = match $source {
            Source::Register(register) => Instruction::$with($code, $($first,)+ $this.vector(register) $(, $last)?),
            Source::Memory(memory) => {
                let memory = $this.address(memory);
                Instruction::$with($code, $($first,)+ memory $(, $last)?)
            }
        };
        $this.emit(instruction)
    }};
}

impl X86 {
    fn new(width: Width, f64: bool) -> Self {
        Self {
            width,
            f64,
            encoder: Encoder::new(64),
            bytes: Vec::new(),
            error: None,
            pointers: Pointers::new([RAX, R9, R10, R11]),
            streams: 0,
            round: 0,
            next: 0,
            exits: Vec::new(),
        }
    }

    fn emit(&mut self, instruction: Result<Instruction, IcedError>) {
        self.emit_at(self.bytes.len(), instruction);
    }

    /// Appends an instruction, encoded as if it stood at `offset`.
    fn emit_at(&mut self, offset: usize, instruction: Result<Instruction, IcedError>) {
        self.encoder.set_buffer(std::mem::take(&mut self.bytes));
        if let Err(error) =
            instruction.and_then(|instruction| self.encoder.encode(&instruction, offset as u64))
        {
            self.error.get_or_insert(error);
        }
        self.bytes = self.encoder.take_buffer();
    }

    fn emit_bare(&mut self, code: Code) {
        self.emit(Ok(Instruction::with(code)));
    }

    fn jump(&mut self, code: Code, target: usize) {
        self.emit(Instruction::with_branch(code, target as u64));
    }

    /// Encodes the jump at `offset` again, with another target.
    fn redirect(&mut self, offset: usize, code: Code, target: usize) {
        let end = self.bytes.len();
        self.emit_at(offset, Instruction::with_branch(code, target as u64));
        self.bytes.copy_within(end.., offset);
        self.bytes.truncate(end);
    }

    fn pick(&self, variants: opcodes::Variants) -> Code {
        variants[2 * usize::from(self.f64) + usize::from(self.width == Width::Avx512)]
    }

    fn vector(&self, register: Register) -> Reg {
        (if self.width == Width::Avx512 { ZMM0 } else { YMM0 }) + u32::from(register)
    }

    fn address(&mut self, memory: Memory) -> MemoryOperand {
        let (base, index, vectors) = match memory {
            Memory::Constant(index) => (CONSTANTS, Reg::None, index),
            Memory::Scratch(index) => (SCRATCH, Reg::None, index),
            Memory::Uniform { operand } => (self.pointer(operand), Reg::None, 0),
            Memory::Varying { operand, vector } => (self.pointer(operand), OFFSET, vector),
        };
        at(base, index, vectors * self.capabilities().vector_bytes)
    }

    /// A general register that holds the address of an operand.
    fn pointer(&mut self, operand: usize) -> Reg {
        let (register, is_new) = self.pointers.claim(operand);
        if is_new {
            self.load_address(register, self.streams + operand);
        }
        register
    }

    fn load_address(&mut self, to: Reg, index: usize) {
        let entry = at(ADDRESSES, Reg::None, index * size_of::<usize>());
        self.emit(Instruction::with2(Code::Mov_r64_rm64, to, entry));
    }

    fn compare(&mut self, predicate: i32, to: Reg, a: Reg, b: Source) {
        let vcmp = self.pick(opcodes::COMPARE);
        if self.width == Width::Avx2 {
            return emit_vector!(self, with4, vcmp, to, a; b; predicate);
        }
        // AVX-512 compares into a mask register, and masks are kept as vectors.
        emit_vector!(self, with4, vcmp, K1, a; b; predicate);
        let widen = if self.f64 { Code::EVEX_Vpmovm2q_zmm_kr } else { Code::EVEX_Vpmovm2d_zmm_kr };
        self.emit(Instruction::with2(widen, to, K1));
    }
}

/// `[base + index + bytes]`, with the shortest displacement that holds `bytes`.
fn at(base: Reg, index: Reg, bytes: usize) -> MemoryOperand {
    MemoryOperand::with_base_index_scale_displ_size(base, index, 1, bytes as i64, u32::from(bytes != 0))
}

impl Assembler for X86 {
    fn capabilities(&self) -> Capabilities {
        let avx512 = self.width == Width::Avx512;
        Capabilities {
            vector_bytes: if avx512 { 64 } else { 32 },
            registers: if avx512 { 32 } else { 16 },
            memory_operands: true,
            accumulates_only: false,
            select_overwrites_mask: avx512,
        }
    }

    fn begin_kernel(&mut self, streams: usize) -> usize {
        let entry = (self.bytes.len() + PROLOGUE_BYTES).next_multiple_of(CACHE_LINE) - PROLOGUE_BYTES;
        (self.bytes.len()..entry).for_each(|_| self.emit_bare(Code::Int3));
        // A system that tracks indirect branches demands this of their targets.
        self.emit_bare(Code::Endbr64);
        self.emit(Instruction::with2(Code::Xor_rm32_r32, R8D, R8D));
        (self.round, self.streams) = (self.bytes.len(), streams);
        self.pointers.forget();
        for stream in 0..streams {
            self.load_address(RAX, stream);
            for line in (0..self.capabilities().round_bytes()).step_by(CACHE_LINE) {
                self.emit(Instruction::with1(Code::Prefetcht1_m8, at(RAX, OFFSET, line)));
            }
        }
        entry
    }

    fn end_fast_path(&mut self) -> bool {
        self.next = self.bytes.len();
        self.emit(Instruction::with2(Code::Add_rm64_imm32, OFFSET, self.capabilities().round_bytes() as i32));
        self.emit(Instruction::with2(Code::Cmp_rm64_r64, OFFSET, BYTES));
        self.jump(Code::Jb_rel32_64, self.round);
        self.emit_bare(Code::VEX_Vzeroupper);
        self.emit_bare(Code::Retnq);
        self.pointers.forget();
        let (slow, exits) = (self.bytes.len(), std::mem::take(&mut self.exits));
        exits.iter().for_each(|&(offset, code)| self.redirect(offset, code, slow));
        !exits.is_empty()
    }

    fn end_slow_path(&mut self) {
        self.jump(Code::Jmp_rel32_64, self.next);
    }

    fn expect(&mut self, mask: Register, ones: Memory) {
        let mask = self.vector(mask);
        let exit = if self.width == Width::Avx512 {
            self.emit(Instruction::with3(Code::EVEX_Vptestnmd_kr_k1_zmm_zmmm512b32, K1, mask, mask));
            self.emit(Instruction::with2(Code::VEX_Kortestw_kr_kr, K1, K1));
            Code::Jne_rel32_64
        } else {
            let ones = self.address(ones);
            self.emit(Instruction::with2(Code::VEX_Vtestps_ymm_ymmm256, mask, ones));
            Code::Jae_rel32_64
        };
        self.exits.push((self.bytes.len(), exit));
        self.jump(exit, self.bytes.len());
    }

    fn load(&mut self, to: Register, from: Source) {
        emit_vector!(self, with2, self.pick(opcodes::LOAD), self.vector(to); from);
    }

    fn store(&mut self, to: Memory, from: Register) {
        let to = self.address(to);
        self.emit(Instruction::with2(self.pick(opcodes::STORE), to, self.vector(from)));
    }

    fn unary(&mut self, operation: Unary, to: Register, from: Register) {
        let (code, to, x) = (self.pick(opcodes::unary(operation)), self.vector(to), self.vector(from));
        match operation {
            Unary::Sqrt => self.emit(Instruction::with2(code, to, x)),
            Unary::Round => self.emit(Instruction::with3(code, to, x, TO_NEAREST)),
            Unary::Floor => self.emit(Instruction::with3(code, to, x, DOWNWARD)),
            Unary::IsNan => self.compare(UNORD_Q, to, x, Source::Register(from)),
            Unary::ShiftLeft(bits) | Unary::ShiftRight(bits) => {
                self.emit(Instruction::with3(code, to, x, i32::from(bits)));
            }
        }
    }

    fn binary(&mut self, operation: Binary, to: Register, a: Register, b: Source) {
        let (to, a) = (self.vector(to), self.vector(a));
        match operation {
            Binary::Equal => self.compare(EQ_OQ, to, a, b),
            Binary::Less => self.compare(LT_OQ, to, a, b),
            Binary::LessOrEqual => self.compare(LE_OQ, to, a, b),
            _ => emit_vector!(self, with3, self.pick(opcodes::binary(operation)), to, a; b),
        }
    }

    fn mul_add(&mut self, form: Fused, signs: Signs, to: Register, a: Register, b: Source) {
        emit_vector!(self, with3, self.pick(opcodes::mul_add(form, signs)), self.vector(to), self.vector(a); b);
    }

    fn select(&mut self, to: Register, mask: Register, then: Source, otherwise: Register) {
        let (to, mask, otherwise) = (self.vector(to), self.vector(mask), self.vector(otherwise));
        if self.width == Width::Avx512 {
            let vpternlog = Code::EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8;
            emit_vector!(self, with4, vpternlog, mask, otherwise; then; THIRD_OR_SECOND);
        } else {
            let vblendv = if self.f64 {
                Code::VEX_Vblendvpd_ymm_ymm_ymmm256_ymm
            } else {
                Code::VEX_Vblendvps_ymm_ymm_ymmm256_ymm
            };
            emit_vector!(self, with4, vblendv, to, otherwise; then; mask);
        }
    }

    fn finish(self: Box<Self>) -> io::Result<Vec<u8>> {
        self.error.map_or(Ok(self.bytes), |error| Err(io::Error::other(error)))
    }
}

#[cfg(test)]
mod tests;
