//! The parts of XLA's C interface for foreign functions that a handler needs, from `xla/ffi/api/c_api.h`.
//!
//! XLA adds fields only at the end of a struct, so one that is reached by a pointer stops at the last field in use.

use std::ffi::{c_char, c_int, c_void};

use ogive_core::DType;

/// The major and minor version of the interface. XLA refuses a handler whose version it cannot serve.
pub const VERSION: [c_int; 2] = [0, 3];

pub const METADATA_EXTENSION: c_int = 1;
pub const STRING_ATTRIBUTE: c_int = 4;
pub const INVALID_ARGUMENT: c_int = 3;

/// The start of most structs.
#[repr(C)]
pub struct Header {
    size: usize,
    pub extension: *mut Extension,
}

impl Header {
    pub fn of<T>() -> Self {
        Self { size: size_of::<T>(), extension: std::ptr::null_mut() }
    }
}

#[repr(C)]
pub struct Extension {
    size: usize,
    pub kind: c_int,
    next: *mut Extension,
    /// Only where `kind` is [`METADATA_EXTENSION`].
    pub metadata: *mut Metadata,
}

#[repr(C)]
pub struct Metadata {
    size: usize,
    pub version: Version,
    pub traits: u32,
}

#[repr(C)]
pub struct Version {
    pub header: Header,
    pub numbers: [c_int; 2],
}

#[repr(C)]
pub struct CallFrame {
    pub header: Header,
    pub api: *const Api,
    context: *mut c_void,
    stage: c_int,
    pub inputs: Buffers,
    pub outputs: Buffers,
    pub attributes: Attributes,
}

#[repr(C)]
pub struct Api {
    header: Header,
    version: Version,
    internal: *const c_void,
    pub create_error: unsafe extern "C" fn(*mut NewError) -> *mut c_void,
}

#[repr(C)]
pub struct NewError {
    pub header: Header,
    pub message: *const c_char,
    pub code: c_int,
}

#[repr(C)]
pub struct Buffers {
    header: Header,
    pub len: i64,
    kinds: *const c_int,
    pub items: *const *const Buffer,
}

/// A row-major array.
#[repr(C)]
pub struct Buffer {
    header: Header,
    pub dtype: c_int,
    pub data: *mut u8,
    pub rank: i64,
    pub lengths: *const i64,
}

#[repr(C)]
pub struct Attributes {
    header: Header,
    pub len: i64,
    pub kinds: *const c_int,
    names: *const *const Text,
    /// Texts where their kind is [`STRING_ATTRIBUTE`].
    pub values: *const *const Text,
}

#[repr(C)]
pub struct Text {
    pub bytes: *const u8,
    pub len: usize,
}

/// The type with this number. A boolean is a byte that holds 0 or 1.
pub fn dtype(number: c_int) -> Option<DType> {
    use DType::*;
    Some(match number {
        1 | 2 => I8,
        3 => I16,
        4 => I32,
        5 => I64,
        6 => U8,
        7 => U16,
        8 => U32,
        9 => U64,
        10 => F16,
        11 => F32,
        12 => F64,
        16 => BF16,
        _ => return None,
    })
}
