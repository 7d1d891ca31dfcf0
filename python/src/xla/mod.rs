//! The function that XLA calls from a compiled JAX program. It runs no Python and takes no GIL.

mod abi;

use std::ffi::{CString, c_void};
use std::{ptr, slice};

use ogive_core::{DType, Dims, Layout, Result, Typed, View, with_element};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::call::Call;
use crate::error::{caught, fail};
use crate::threads;
use abi::{Buffer, Buffers, CallFrame, Header, NewError, Version};

/// The handler, for `jax.ffi.register_ffi_target`. Its one attribute is a call as JSON.
#[pyfunction]
pub fn xla_handler(py: Python<'_>) -> PyResult<Bound<'_, PyCapsule>> {
    let function = ptr::NonNull::new(handle as *mut c_void).expect("a function has an address");
    // SAFETY: Python never unloads an extension, so the function outlives the capsule.
    unsafe { PyCapsule::new_with_pointer(py, function, c"ogive.xla_handler") }
}

/// Returns an error, or null.
///
/// # Safety
/// `frame` must be one of XLA's.
unsafe extern "C" fn handle(frame: *const CallFrame) -> *mut c_void {
    // SAFETY: all that a frame points to is valid during the call, and an extension's kind says which fields it has.
    unsafe {
        let extension = (*frame).header.extension;
        // XLA asks for the version when the handler is registered.
        if !extension.is_null() && (*extension).kind == abi::METADATA_EXTENSION {
            let metadata = (*extension).metadata;
            (*metadata).version = Version { header: Header::of::<Version>(), numbers: abi::VERSION };
            (*metadata).traits = 0;
            return ptr::null_mut();
        }
        let Err(error) = caught(|| execute(&*frame)) else { return ptr::null_mut() };
        let message = CString::new(error.to_string()).unwrap_or_default();
        let (header, code) = (Header::of::<NewError>(), abi::INVALID_ARGUMENT);
        ((*(*frame).api).create_error)(&mut NewError { header, message: message.as_ptr(), code })
    }
}

/// # Safety
/// `frame` must be one of XLA's, for an execution.
unsafe fn execute(frame: &CallFrame) -> Result<()> {
    let attributes = &frame.attributes;
    // SAFETY: the kind of the one attribute is checked before its value is read as a text.
    let json = unsafe {
        if items(attributes.kinds, attributes.len as usize) != [abi::STRING_ATTRIBUTE] {
            fail!(Argument, "Ogive's handler takes one attribute, which is a text");
        }
        let text = &**attributes.values;
        String::from_utf8_lossy(items(text.bytes, text.len))
    };
    // SAFETY: these are the frame's own.
    let (inputs, targets) = unsafe { (arrays(&frame.inputs)?, arrays(&frame.outputs)?) };
    let views = inputs.iter().map(XlaArray::view).collect::<Result<Vec<_>>>()?;
    let outputs = Call::parse(&json)?.run(threads::cpu()?, &views)?;
    let expected = targets.iter().map(|target| (target.dtype, &target.shape[..]));
    if !expected.eq(outputs.iter().map(|output| (output.dtype(), output.shape()))) {
        fail!(Shape, "XLA's buffers do not have the types and shapes of the results");
    }
    for (output, target) in outputs.iter().zip(targets).filter(|(output, _)| !output.is_empty()) {
        with_element!(target.dtype, T => {
            // SAFETY: the target has this type and length, is aligned, and is for this call alone to write.
            unsafe { ptr::copy_nonoverlapping(output.values::<T>().as_ptr(), target.data.cast(), output.len()) }
        });
    }
    Ok(())
}

/// A buffer of the current call.
struct XlaArray {
    dtype: DType,
    shape: Dims,
    data: *mut u8,
}

impl XlaArray {
    fn view(&self) -> Result<View<'_>> {
        let layout = Layout::contiguous(&self.shape);
        if layout.is_empty() {
            return with_element!(self.dtype, T => View::from_slice::<T>(&[], &self.shape));
        }
        // SAFETY: a buffer holds all its elements, and nothing writes to an input during the call.
        View::new(unsafe { items(self.data, layout.len() * self.dtype.size()) }, self.dtype, layout)
    }
}

/// # Safety
/// `buffers` must be of a frame that outlives the result.
unsafe fn arrays(buffers: &Buffers) -> Result<Vec<XlaArray>> {
    let array = |&buffer: &*const Buffer| {
        // SAFETY: every input and output is a buffer, with a length for each axis.
        let (buffer, lengths) = unsafe { (&*buffer, items((*buffer).lengths, (*buffer).rank as usize)) };
        let Some(dtype) = abi::dtype(buffer.dtype) else {
            fail!(Argument, "an array has XLA's type {}, but must hold real numbers", buffer.dtype);
        };
        Ok(XlaArray {
            dtype,
            shape: lengths.iter().map(|&length| length as usize).collect(),
            data: buffer.data,
        })
    };
    // SAFETY: the list has `len` items.
    unsafe { items(buffers.items, buffers.len as usize) }.iter().map(array).collect()
}

/// A C array, whose pointer may be null if it is empty.
///
/// # Safety
/// Otherwise as for [`slice::from_raw_parts`].
unsafe fn items<'a, T>(first: *const T, len: usize) -> &'a [T] {
    // SAFETY: the caller vouches for it.
    if len == 0 { &[] } else { unsafe { slice::from_raw_parts(first, len) } }
}
