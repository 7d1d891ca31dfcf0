//! Conversions between the types of arrays and the types that kernels work in.

use half::{bf16, f16, slice::HalfFloatSliceExt};
use ogive_core::{DType, Element, with_element};

/// Whether converting leaves the bits as they are.
#[inline]
pub(super) fn is_same(a: DType, b: DType) -> bool {
    a == b || (a.size() == b.size() && !a.is_float() && !b.is_float())
}

/// Converts as `as` does, and to f32 by way of f64. Equal types keep their bits, as hoisted masks travel as floats.
///
/// # Safety
/// `to` must be aligned, have room for as many elements as `values` has, and not be in other use.
pub(super) unsafe fn convert(from_type: DType, values: &[u8], to_type: DType, to: *mut u8) {
    use DType::*;
    macro_rules! each {
        ($from:ty, $convert:expr) => {
            // SAFETY: each closure returns the type `to_type`, or an integer of its size.
            unsafe { map::<$from, _>(values, to, $convert) }
        };
    }
    match (from_type, to_type) {
        // SAFETY: passed on to the caller.
        _ if is_same(from_type, to_type) => unsafe {
            to.copy_from_nonoverlapping(values.as_ptr(), values.len())
        },
        (F16, F32) => {
            // SAFETY: passed on to the caller; the floats are zeroed before they are borrowed.
            let floats = unsafe {
                to.write_bytes(0, 2 * values.len());
                std::slice::from_raw_parts_mut(to.cast(), values.len() / 2)
            };
            bytemuck::cast_slice::<_, f16>(values).convert_to_f32_slice(floats);
        }
        (BF16, F32) => each!(u16, |bits| u32::from(bits) << 16),
        (_, F64) => with_element!(from_type, T => each!(T, Element::to_f64)),
        (_, F32) => with_element!(from_type, T => each!(T, |x| Element::to_f64(x) as f32)),
        (F64, F16) => each!(f64, f16::from_f64),
        (F64, BF16) => each!(f64, bf16::from_f64),
        (F32, F16) => each!(f32, f16::from_f32),
        (F32, BF16) => each!(f32, bf16::from_f32),
        (I8, I32) => each!(i8, i32::from),
        (U8, I32) => each!(u8, i32::from),
        (I16, I32) => each!(i16, i32::from),
        (U16, I32) => each!(u16, i32::from),
        (I8, I64) => each!(i8, i64::from),
        (U8, I64) => each!(u8, i64::from),
        (I16, I64) => each!(i16, i64::from),
        (U16, I64) => each!(u16, i64::from),
        (I32, I64) => each!(i32, i64::from),
        (U32, I64) => each!(u32, i64::from),
        (I32, I8 | U8) => each!(i32, |x| x as u8),
        (I32, I16 | U16) => each!(i32, |x| x as u16),
        (I64, I32 | U32) => each!(i64, |x| x as u32),
        _ => unreachable!("no kernel converts {from_type} to {to_type}"),
    }
}

/// # Safety
/// As for [`convert`], with `B` as the type of `to`.
#[inline(always)]
unsafe fn map<A: Element, B>(values: &[u8], to: *mut u8, convert: impl Fn(A) -> B) {
    for (index, &value) in bytemuck::cast_slice(values).iter().enumerate() {
        // SAFETY: the caller gave room for every element.
        unsafe { to.cast::<B>().wrapping_add(index).write(convert(value)) };
    }
}
