//! Loads, stores and atomics, each checked against its memory.

use std::ops::Range;
use std::slice;

use crate::arithmetic::{Value, map};
use crate::ptx::{Instruction, size_of};
use crate::races::{Access, History, Kind};
use crate::warp::{LANES, Step, Warp, lanes};

/// A generic address has its space above this bit. That of global memory is 0.
const SPACE_BIT: u32 = 56;
const SPACES: [&str; 4] = ["global", "shared", "param", "local"];
/// What shared and local memory hold before they are written: NaN, or a huge index.
pub const POISON: u8 = 0xFF;

pub struct Memory {
    global: Vec<Range<usize>>,
    shared: Vec<u8>,
    histories: Vec<History>,
    parameters: Vec<u8>,
    /// For each thread.
    local: Vec<Vec<u8>>,
    /// How many the blocks have passed, with one for each start.
    pub barriers: u32,
}

impl Memory {
    /// # Safety
    /// The `global` addresses must be allocated, and nothing else may use those that the kernel does.
    pub unsafe fn new(
        global: Vec<Range<usize>>,
        shared: usize,
        parameters: Vec<u8>,
        local: Vec<Vec<u8>>,
    ) -> Self {
        let histories = vec![History::default(); shared];
        Self { global, shared: vec![0; shared], histories, parameters, local, barriers: 0 }
    }

    pub fn start_block(&mut self) {
        self.shared.fill(POISON);
        self.barriers += 1;
    }

    fn bytes(&mut self, address: u64, len: usize, kind: Kind, warp: &Warp, lane: usize) -> &mut [u8] {
        let (space, start) = (SPACES[(address >> SPACE_BIT) as usize], address as usize % (1 << SPACE_BIT));
        assert!(start & (len - 1) == 0, "{len} bytes of {space} memory are misaligned");
        let bytes = match address >> SPACE_BIT {
            0 => {
                self.global.iter().any(|range| range.start <= start && start + len <= range.end).then(|| {
                    // SAFETY: they are inside an allocation, which the caller of `new` vouched for.
                    unsafe { slice::from_raw_parts_mut(start as *mut u8, len) }
                })
            }
            1 => {
                let (barriers, warp_barriers) = (self.barriers, warp.barriers);
                let access =
                    Access { warp: Some(warp.index as u8), lane: Some(lane as u8), barriers, warp_barriers };
                let histories = self.histories.get_mut(start..start + len).unwrap_or_default();
                histories.iter_mut().step_by(4).for_each(|history| history.record(kind, access));
                self.shared.get_mut(start..start + len)
            }
            2 => self.parameters.get_mut(start..start + len),
            _ => self.local[warp.index * LANES + lane].get_mut(start..start + len),
        };
        bytes.unwrap_or_else(|| panic!("{len} bytes at {start:#x} are outside {space} memory"))
    }
}

fn read(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn write(bytes: &mut [u8], bits: u64) {
    bytes.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, new)| *byte = new);
}

pub fn step(instruction: &Instruction) -> Step {
    let space = SPACES.iter().position(|space| instruction.has(space)).unwrap_or(0) as u64;
    let (window, offset, size) = (space << SPACE_BIT, instruction.offset, size_of(instruction.last_type()));
    // Within the smaller spaces, addresses have 32 bits.
    let generic = move |base: u64| {
        window | base.wrapping_add(offset) & if space == 0 { u64::MAX } else { u32::MAX.into() }
    };
    match (instruction.name, &instruction.operands[..]) {
        ("cvta", _) if instruction.has("to") => map(instruction, move |[address, ..]| address ^ window),
        ("cvta", _) => map(instruction, move |[address, ..]| generic(address)),
        ("ld", [outs @ .., base]) => {
            let (outs, base) = (outs.to_vec(), *base);
            let sign_shift = if instruction.last_type().starts_with('s') { 64 - 8 * size } else { 0 };
            Box::new(move |warp, memory, mask| {
                for lane in lanes(mask) {
                    let address = generic(warp.registers[base][lane]);
                    let bytes = memory.bytes(address, size * outs.len(), Kind::Read, warp, lane);
                    for (&out, part) in outs.iter().zip(bytes.chunks(size)) {
                        warp.registers[out][lane] = ((read(part) as i64) << sign_shift >> sign_shift) as u64;
                    }
                }
            })
        }
        ("st", [base, values @ ..]) => {
            let (values, base) = (values.to_vec(), *base);
            Box::new(move |warp, memory, mask| {
                for lane in lanes(mask) {
                    let address = generic(warp.registers[base][lane]);
                    let bytes = memory.bytes(address, size * values.len(), Kind::Write, warp, lane);
                    values
                        .iter()
                        .zip(bytes.chunks_mut(size))
                        .for_each(|(&value, part)| write(part, warp.registers[value][lane]));
                }
            })
        }
        ("atom" | "red", [out @ .., base, term]) if instruction.has("add") => {
            let add: fn(u64, u64) -> u64 = match instruction.last_type() {
                "u32" | "s32" | "u64" => u64::wrapping_add,
                "f32" => |a, b| (f32::of(a) + f32::of(b)).bits(),
                _ => instruction.unknown(),
            };
            let (out, base, term) = (out.first().copied(), *base, *term);
            Box::new(move |warp, memory, mask| {
                for lane in lanes(mask) {
                    let bytes =
                        memory.bytes(generic(warp.registers[base][lane]), size, Kind::Atomic, warp, lane);
                    let old = read(bytes);
                    write(bytes, add(old, warp.registers[term][lane]));
                    out.into_iter().for_each(|out| warp.registers[out][lane] = old);
                }
            })
        }
        _ => instruction.unknown(),
    }
}
