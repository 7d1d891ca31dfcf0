//! Kernels for NEON, encoded by dynasm-rs.
//!
//! | Registers | Use |
//! |---|---|
//! | `x0` to `x3` | The kernel's arguments: addresses, bytes, scratch and constants |
//! | `x4` | The loop's offset |
//! | `x5` to `x15` | The addresses of operands, with the offset added if they vary |
//! | `x16` | A temporary. `x18` belongs to the system on macOS |
//! | `v0` to `v29` | Values. The low halves of `v8` to `v15` are the caller's, and are saved |
//! | `v30` | The lanes in which all expectations have held so far |
//! | `v31` | A temporary |

#![allow(clippy::useless_conversion, reason = "dynasm converts the number of every register")]

use std::io;

pub(super) use dynasmrt::cache_control::synchronize_icache as flush_instruction_cache;
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler, aarch64::Aarch64Relocation};

use super::assembler::{
    Assembler, Binary, Capabilities, Fused, Memory, Pointers, Register, Signs, Source, Unary,
};
use crate::machine::registers::Group;
use crate::simd::Token;

pub(super) type Entry = unsafe extern "C" fn(*const usize, usize, *mut Group, *const Group);

const ADDRESSES: u8 = 0;
const SCRATCH: u8 = 2;
const CONSTANTS: u8 = 3;
const TEMPORARY: u8 = 16;
const VECTOR_BYTES: usize = 16;
/// The operation of `prfm` that fetches for a load into the second-level cache.
const PLDL2KEEP: u32 = 0b00010;
/// A load or a store can add less than this many of its own size to its base.
const REACH: usize = 1 << 12;

pub(super) fn assembler(token: Token, f64: bool) -> Option<Box<dyn Assembler>> {
    let Token::Neon(_) = token else { return None };
    let (code, pointers) = (VecAssembler::new(0), Pointers::new(5..=15));
    Some(Box::new(Neon { f64, code, pointers, streams: 0, expects: false }))
}

/// Makes this core drop what it has fetched ahead, since another one may have written the code.
pub(super) fn instruction_barrier() {
    dynasmrt::cache_control::prepare_for_execution(&[]);
}

struct Neon {
    f64: bool,
    code: VecAssembler<Aarch64Relocation>,
    pointers: Pointers<u8>,
    streams: usize,
    /// Whether the fast path at hand has expected anything.
    expects: bool,
}

macro_rules! asm {
    ($this:ident $($lines:tt)*) => { dynasmrt::dynasm!($this.code ; .arch aarch64 $($lines)*) };
}

/// An instruction on each lane of some registers, which an immediate may follow.
macro_rules! lanewise {
    ($this:ident; $mnemonic:ident $($register:ident),+ $(; $immediate:expr)?) => {
        if $this.f64 {
            asm!($this; $mnemonic $(V($register).D2),+ $(, $immediate)?)
        } else {
            asm!($this; $mnemonic $(V($register).S4),+ $(, $immediate)?)
        }
    };
}

/// An instruction on each bit of some registers.
macro_rules! bitwise {
    ($this:ident; $mnemonic:ident $($register:ident),+) => { asm!($this; $mnemonic $(V($register).B16),+) };
}

impl Neon {
    /// A base register and an offset in bytes that a load can hold, for the item at `index` from `base`.
    fn reach(&mut self, base: u8, index: usize, size: usize) -> (u8, u32) {
        let (far, near) = (index / REACH * REACH * size, index % REACH * size);
        if far == 0 {
            return (base, near as u32);
        }
        let far = u32::try_from(far).expect("a kernel's tables are below 4 GiB");
        asm!(self
            ; movz x16, far & 0xFFFF
            ; movk x16, far >> 16, lsl 16
            ; add x16, X(base), x16
        );
        (TEMPORARY, near as u32)
    }

    fn load_address(&mut self, to: u8, index: usize) {
        let (base, offset) = self.reach(ADDRESSES, index, size_of::<usize>());
        asm!(self; ldr X(to), [XSP(base), offset]);
    }

    fn address(&mut self, memory: Memory) -> (u8, u32) {
        let (base, vectors) = match memory {
            Memory::Constant(index) => (CONSTANTS, index),
            Memory::Scratch(index) => (SCRATCH, index),
            Memory::Uniform { operand } => (self.pointer(operand, false), 0),
            Memory::Varying { operand, vector } => (self.pointer(operand, true), vector),
        };
        self.reach(base, vectors, VECTOR_BYTES)
    }

    /// A general register that holds the address of an operand in this round.
    fn pointer(&mut self, operand: usize, varies: bool) -> u8 {
        let (register, is_new) = self.pointers.claim(operand);
        if is_new {
            self.load_address(register, self.streams + operand);
            if varies {
                asm!(self; add X(register), X(register), x4);
            }
        }
        register
    }

    /// `to = if greater > less { a } else { b }`. NEON's own `fmin` and `fmax` differ for NaN and zeros.
    fn choose(&mut self, to: Register, [greater, less]: [Register; 2], a: Register, b: Register) {
        let mask = if to == a || to == b { 31 } else { to };
        lanewise!(self; fcmgt mask, greater, less);
        if to == a {
            bitwise!(self; bif to, b, mask);
        } else if to == b {
            bitwise!(self; bit to, a, mask);
        } else {
            bitwise!(self; bsl mask, a, b);
        }
    }
}

fn in_register(source: Source) -> Register {
    let Source::Register(register) = source else { unreachable!("NEON has no memory operands") };
    register
}

impl Assembler for Neon {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            vector_bytes: VECTOR_BYTES,
            registers: 30,
            memory_operands: false,
            accumulates_only: true,
            select_overwrites_mask: true,
        }
    }

    fn begin_kernel(&mut self, streams: usize) -> usize {
        let entry = self.code.offset().0;
        asm!(self
            ; stp d8, d9, [sp, -64]!
            ; stp d10, d11, [sp, 16]
            ; stp d12, d13, [sp, 32]
            ; stp d14, d15, [sp, 48]
            ; mov x4, xzr
            ; round:
        );
        self.streams = streams;
        self.pointers.forget();
        for stream in 0..streams {
            self.load_address(TEMPORARY, stream);
            asm!(self; prfm PLDL2KEEP, [x16, x4]);
        }
        entry
    }

    fn end_fast_path(&mut self) -> bool {
        let (expects, step) = (std::mem::take(&mut self.expects), self.capabilities().round_bytes() as u32);
        // A mask takes long to reach a general register, so all expectations share one test.
        if expects {
            asm!(self
                ; uminv s31, v30.s4
                ; fmov w16, s31
                ; cbz w16, >slow
            );
        }
        asm!(self
            ; next:
            ; add x4, x4, step
            ; cmp x4, x1
            ; b.hs >done
            // Unlike a conditional branch, this one reaches over more than 1 MiB.
            ; b <round
            ; done:
            ; ldp d14, d15, [sp, 48]
            ; ldp d12, d13, [sp, 32]
            ; ldp d10, d11, [sp, 16]
            ; ldp d8, d9, [sp], 64
            ; ret
            ; slow:
        );
        self.pointers.forget();
        expects
    }

    fn end_slow_path(&mut self) {
        asm!(self; b <next);
    }

    fn expect(&mut self, mask: Register, _: Memory) {
        if std::mem::replace(&mut self.expects, true) {
            asm!(self; and v30.b16, v30.b16, V(mask).B16);
        } else {
            asm!(self; mov v30.b16, V(mask).B16);
        }
    }

    fn load(&mut self, to: Register, from: Source) {
        match from {
            Source::Register(from) => bitwise!(self; orr to, from, from),
            Source::Memory(memory) => {
                let (base, offset) = self.address(memory);
                asm!(self; ldr Q(to), [XSP(base), offset]);
            }
        }
    }

    fn store(&mut self, to: Memory, from: Register) {
        let (base, offset) = self.address(to);
        asm!(self; str Q(from), [XSP(base), offset]);
    }

    fn unary(&mut self, operation: Unary, to: Register, x: Register) {
        match operation {
            Unary::Sqrt => lanewise!(self; fsqrt to, x),
            Unary::Round => lanewise!(self; frintn to, x),
            Unary::Floor => lanewise!(self; frintm to, x),
            Unary::IsNan => {
                lanewise!(self; fcmeq to, x, x);
                bitwise!(self; not to, to);
            }
            Unary::ShiftLeft(bits) => lanewise!(self; shl to, x; u32::from(bits)),
            Unary::ShiftRight(bits) => lanewise!(self; ushr to, x; u32::from(bits)),
        }
    }

    fn binary(&mut self, operation: Binary, to: Register, a: Register, b: Source) {
        let b = in_register(b);
        match operation {
            Binary::Add => lanewise!(self; fadd to, a, b),
            Binary::Sub => lanewise!(self; fsub to, a, b),
            Binary::Mul => lanewise!(self; fmul to, a, b),
            Binary::Div => lanewise!(self; fdiv to, a, b),
            Binary::Min => self.choose(to, [b, a], a, b),
            Binary::Max => self.choose(to, [a, b], a, b),
            Binary::And => bitwise!(self; and to, a, b),
            Binary::AndNot => bitwise!(self; bic to, b, a),
            Binary::Or => bitwise!(self; orr to, a, b),
            Binary::Xor => bitwise!(self; eor to, a, b),
            Binary::IntAdd => lanewise!(self; add to, a, b),
            Binary::IntSub => lanewise!(self; sub to, a, b),
            Binary::Equal => lanewise!(self; fcmeq to, a, b),
            Binary::Less => lanewise!(self; fcmgt to, b, a),
            Binary::LessOrEqual => lanewise!(self; fcmge to, b, a),
        }
    }

    fn mul_add(&mut self, form: Fused, signs: Signs, to: Register, a: Register, b: Source) {
        assert!(form == Fused::Accumulate && !signs.minus_term, "NEON only accumulates");
        let b = in_register(b);
        if signs.minus_product {
            lanewise!(self; fmls to, a, b);
        } else {
            lanewise!(self; fmla to, a, b);
        }
    }

    fn select(&mut self, _: Register, mask: Register, then: Source, otherwise: Register) {
        let then = in_register(then);
        bitwise!(self; bsl mask, then, otherwise);
    }

    fn finish(self: Box<Self>) -> io::Result<Vec<u8>> {
        self.code.finalize().map_err(io::Error::other)
    }
}
