//! Holds the AVX-512 code to the AVX2 code on a processor that lacks it: a decoder reads the bytes, and each
//! instruction is carried out here as Intel's manual defines it.

use bytemuck::Zeroable;
use iced_x86::{Decoder, Instruction, Mnemonic, OpKind, Register};
use ogive_core::ir::{Operand, Primitive, Step, Var};

use super::{Width, X86};
use crate::lanes::Scalar;
use crate::machine::jit::{Builder, Input};
use crate::machine::registers::Group;
use crate::simd::{InstructionSet, Token};

const GROUPS: usize = 3;
const INPUTS: usize = 3;

/// Every primitive, on inputs and on earlier results, which all stay alive so that registers run out.
fn steps() -> Vec<Step> {
    use Primitive::*;
    let mut steps: Vec<Step> = Vec::new();
    let mut push = |primitive: Primitive, args: &[Operand]| {
        let first = steps.last().map_or(INPUTS as Var, |step| step.outs()[step.outs().len() - 1] + 1);
        let outs = (first..).take(primitive.results()).collect();
        steps.push(Step::Apply { primitive, args: args.into(), outs });
        Operand::Var(first)
    };
    let [a, b, c] = [0, 1, 2].map(Operand::Var);
    let polynomial = Polynomial([0.5_f64, -2.0, 3.0].map(f64::to_bits).into());
    let unary = [Neg, Abs, Sqrt, Round, Floor, Split, polynomial, Ln, Ln1p, Exp, ExpM1];
    let mut values: Vec<_> = unary.into_iter().map(|primitive| push(primitive, &[a])).collect();
    values
        .extend([Add, Sub, Mul, Div, Min, Max, CopySign, ExactProduct, Ln1pParts].map(|p| push(p, &[a, b])));
    values.extend(
        [[values[0], b, c], [a, b, values[0]], [values[0], c, values[0]]].map(|args| push(MulAdd, &args)),
    );
    let masks = [Lt, Le, Eq].map(|primitive| push(primitive, &[a, b]));
    let (nan, not) = (push(IsNan, &[values[2]]), push(Not, &masks[2..]));
    for mask in [push(And, &[masks[1], not]), push(Or, &[masks[0], nan]), not] {
        values.extend([[mask, b, c], [mask, Operand::Number(0), a]].map(|args| push(Select, &args)));
    }
    let doubled: Vec<_> = values.iter().map(|&value| push(Add, &[value, value])).collect();
    let scaled: Vec<_> = doubled.iter().map(|&value| push(Mul, &[value, c])).collect();
    scaled.iter().zip(&doubled).rev().for_each(|(&x, &y)| _ = push(MulAdd, &[x, b, y]));
    steps
}

/// Memory is `bytes`, and addresses count from its start.
struct Processor {
    bytes: Vec<u8>,
    general: [usize; 16],
    vectors: [[u8; 64]; 32],
    k1: u16,
}

impl Processor {
    fn address(&self, instruction: &Instruction) -> usize {
        let value =
            |register: Register| if register == Register::None { 0 } else { self.general[register.number()] };
        value(instruction.memory_base())
            + value(instruction.memory_index())
            + instruction.memory_displacement64() as usize
    }

    fn operand(&self, instruction: &Instruction, index: u32) -> [u8; 64] {
        match instruction.op_kind(index.min(instruction.op_count() - 1)) {
            OpKind::Memory => self.bytes[self.address(instruction)..][..64].try_into().unwrap(),
            OpKind::Register if instruction.op_register(index).is_zmm() => {
                self.vectors[instruction.op_register(index).number()]
            }
            _ => [0; 64],
        }
    }

    fn run<F: Scalar>(&mut self, code: &[u8], entry: usize) {
        let (mut next, mut below, mut zero) = (entry, false, false);
        assert_eq!(Decoder::new(64, &code[entry..], 0).decode().mnemonic(), Mnemonic::Endbr64);
        loop {
            let instruction = Decoder::with_ip(64, &code[next..], next as u64, 0).decode();
            next += instruction.len();
            let (first, target) =
                (instruction.op0_register().number(), instruction.near_branch_target() as usize);
            match instruction.mnemonic() {
                Mnemonic::Ret => return,
                Mnemonic::Endbr64 | Mnemonic::Vzeroupper | Mnemonic::Prefetcht1 => {}
                Mnemonic::Xor => self.general[first] = 0,
                Mnemonic::Add => self.general[first] += instruction.immediate(1) as usize,
                Mnemonic::Mov => {
                    self.general[first] =
                        bytemuck::pod_read_unaligned(&self.bytes[self.address(&instruction)..][..8])
                }
                Mnemonic::Cmp => {
                    below = self.general[first] < self.general[instruction.op1_register().number()]
                }
                Mnemonic::Kortestw => zero = self.k1 == 0,
                Mnemonic::Jb => next = if below { target } else { next },
                Mnemonic::Jne => next = if zero { next } else { target },
                Mnemonic::Jmp => next = target,
                _ => self.vector::<F>(&instruction),
            }
        }
    }

    fn vector<F: Scalar>(&mut self, instruction: &Instruction) {
        assert!(instruction.op_mask() == Register::None && !instruction.is_broadcast(), "{instruction:?}");
        let name = format!("{:?}", instruction.mnemonic()).to_lowercase();
        let (stem, width) = match name.as_str() {
            name if name.ends_with("ps") || name.ends_with("pd") => {
                (&name[..name.len() - 2], if name.ends_with('s') { 4 } else { 8 })
            }
            name => (&name[..name.len() - 1], if name.ends_with('d') { 4 } else { 8 }),
        };
        assert!(
            width == size_of::<F>() || matches!(stem, "vpternlog" | "vptestnm"),
            "{name} has the wrong width"
        );
        let (operands, immediate) =
            ([0, 1, 2].map(|index| self.operand(instruction, index)), instruction.immediate8());
        let (mut result, mut mask) = ([0; 64], 0);
        for lane in 0..64 / width {
            let place = lane * width..(lane + 1) * width;
            let [d, a, b] = operands
                .map(|bytes| bytes[place.clone()].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)));
            let float = |bits: u64| {
                if width == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
            };
            let rounded = |x: f64| if width == 4 { (x as f32).to_bits().into() } else { x.to_bits() };
            let (x, y) = (float(a), float(b));
            let bits = match (stem, immediate) {
                ("vmovu", _) => a,
                ("vadd", _) => rounded(x + y),
                ("vsub", _) => rounded(x - y),
                ("vmul", _) => rounded(x * y),
                ("vdiv", _) => rounded(x / y),
                ("vsqrt", _) => rounded(x.sqrt()),
                ("vrndscale", 8) => rounded(x.round_ties_even()),
                ("vrndscale", 9) => rounded(x.floor()),
                ("vmin", _) => {
                    if x < y {
                        a
                    } else {
                        b
                    }
                }
                ("vmax", _) => {
                    if x > y {
                        a
                    } else {
                        b
                    }
                }
                ("vand", _) => a & b,
                ("vandn", _) => !a & b,
                ("vor", _) => a | b,
                ("vxor", _) => a ^ b,
                ("vpadd", _) => a.wrapping_add(b),
                ("vpsub", _) => a.wrapping_sub(b),
                ("vpsll", _) => a << immediate,
                ("vpsrl", _) => a >> immediate,
                ("vcmp", 0x00) => (x == y).into(),
                ("vcmp", 0x03) => (x.is_nan() || y.is_nan()).into(),
                ("vcmp", 0x11) => (x < y).into(),
                ("vcmp", 0x12) => (x <= y).into(),
                ("vptestnm", _) => (a & b == 0).into(),
                ("vpmovm2", _) => 0_u64.wrapping_sub((self.k1 >> lane & 1).into()),
                ("vpternlog", _) => {
                    let entry = |bit: u64| (d >> bit & 1) << 2 | (a >> bit & 1) << 1 | b >> bit & 1;
                    (0..32).map(|bit| u64::from(immediate >> entry(bit) & 1) << bit).sum()
                }
                _ if stem.starts_with("vf") => {
                    let [p, q, r] = [3, 2, 1]
                        .map(|back| float([d, a, b][usize::from(stem.as_bytes()[stem.len() - back] - b'1')]));
                    let (p, r) = (
                        if stem.starts_with("vfn") { -p } else { p },
                        if stem.contains("sub") { -r } else { r },
                    );
                    rounded(if width == 4 {
                        (p as f32).mul_add(q as f32, r as f32).into()
                    } else {
                        p.mul_add(q, r)
                    })
                }
                _ => panic!("{name} is not expected"),
            };
            result[place].copy_from_slice(&bits.to_le_bytes()[..width]);
            mask |= (bits as u16 & 1) << lane;
        }
        let (address, register) = (self.address(instruction), instruction.op0_register());
        match instruction.op0_kind() {
            OpKind::Memory => self.bytes[address..][..64].copy_from_slice(&result),
            _ if register == Register::K1 => self.k1 = mask,
            _ if register.is_zmm() => self.vectors[register.number()] = result,
            _ => panic!("{name} writes {register:?}"),
        }
    }
}

fn compare<F: Scalar>() {
    let steps = steps();
    // What is no output has to be spilled when registers run out.
    let is_doubled = |step: &&Step| matches!(step, Step::Apply { primitive: Primitive::Add, args, .. } if args[0] == args[1]);
    let outputs = Vec::from_iter(steps.iter().filter(|step| !is_doubled(step)).flat_map(Step::outs).copied());
    let inputs = [0, 1, 2].map(|var| Input { var, uniform: var == 2 });
    let [narrow, wide] = [Width::Avx2, Width::Avx512].map(|width| {
        let f64 = size_of::<F>() == 8;
        let mut builder = Builder { assembler: Box::new(X86::new(width, f64)), f64 };
        (builder.kernel(&steps, inputs.into(), outputs.clone(), 1), builder)
    });
    let (operands, lanes) = (INPUTS + outputs.len(), size_of::<Group>() / size_of::<F>());
    let mut file = vec![Group::zeroed(); operands * GROUPS + narrow.0.scratch.max(wide.0.scratch)];
    // The first group is ordinary, and the others send ln and exp to their edge cases.
    let edges = [0.0, -0.0, -1.0, -0.75, 1e-40, 2.5, 800.0, -95.0, f64::INFINITY, 1e-310, 1.0];
    for (index, to) in bytemuck::cast_slice_mut::<_, F>(&mut file[..INPUTS * GROUPS]).iter_mut().enumerate() {
        *to = F::from_f64(match (index / (GROUPS * lanes), index % (GROUPS * lanes)) {
            (2, _) => 1.25,
            (input, lane) if lane < lanes => 0.3 + 0.37 * ((lane + 5 * input) % 7) as f64,
            (input, lane) => edges[lane * (input + 1) % edges.len()],
        });
    }

    let (bytes, register) = (size_of_val(&file[..]), GROUPS * size_of::<Group>());
    let table: Vec<_> = [0].into_iter().chain((0..operands).map(|operand| operand * register)).collect();
    let memory = [
        bytemuck::cast_slice(&file),
        bytemuck::cast_slice(&table),
        bytemuck::cast_slice::<_, u8>(&wide.0.constants),
    ];
    let mut processor = Processor { bytes: memory.concat(), general: [0; 16], vectors: [[0; 64]; 32], k1: 0 };
    for (name, value) in [
        (Register::RDI, bytes),
        (Register::RSI, register),
        (Register::RDX, operands * register),
        (Register::RCX, bytes + 8 * table.len()),
    ] {
        processor.general[name.number()] = value;
    }
    processor.run::<F>(&wide.1.assembler.finish().unwrap(), wide.0.entry);
    let base = file.as_mut_ptr();
    let addresses: Vec<_> = table.iter().map(|offset| base.expose_provenance() + offset).collect();
    // SAFETY: the file has room for each operand and then for the scratch.
    unsafe { narrow.1.finish().unwrap().run(&narrow.0, &addresses, GROUPS, base.add(operands * GROUPS)) };

    assert!(wide.0.scratch > 0, "the test is meant to run out of registers");
    let expected: &[F] = bytemuck::cast_slice(&file[..operands * GROUPS]);
    for (index, (bytes, &expected)) in processor.bytes.chunks(size_of::<F>()).zip(expected).enumerate() {
        let found: F = bytemuck::pod_read_unaligned(bytes);
        let both_nan = found.to_f64().is_nan() && expected.to_f64().is_nan();
        assert!(
            both_nan || bytes == bytemuck::bytes_of(&expected),
            "operand {}: {found:?}, not {expected:?}",
            index / (GROUPS * lanes)
        );
    }
}

#[test]
fn avx512_code_computes_what_avx2_code_does() {
    let avx2 = InstructionSet::available().into_iter().find(|set| matches!(set.0, Token::Avx2(_)));
    if avx2.and_then(|set| Builder::new(set, ogive_core::DType::F32)).is_none() {
        use std::io::Write;
        return writeln!(std::io::stderr(), "skipped: no AVX2 code can run here").unwrap();
    }
    compare::<f32>();
    compare::<f64>();
}
