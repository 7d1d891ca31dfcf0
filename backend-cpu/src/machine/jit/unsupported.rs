//! Stands in on the architectures that have no assembler, where every program is interpreted.

use super::assembler::Assembler;
use crate::machine::registers::Group;
use crate::simd::Token;

pub(super) type Entry = unsafe extern "C" fn(*const usize, usize, *mut Group, *const Group);

pub(super) fn assembler(_: Token, _: bool) -> Option<Box<dyn Assembler>> {
    None
}

pub(super) fn flush_instruction_cache(_: &[u8]) {}

pub(super) fn instruction_barrier() {}
