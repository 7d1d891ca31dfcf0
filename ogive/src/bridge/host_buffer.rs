//! An Ogive array as the memory of a Burn tensor. Dropping the tensor drops the array, so its buffer can be reused.

use std::mem::MaybeUninit;

use cubecl_environment::bytes::{AccessError, AccessPolicy, AllocationController, AllocationProperty, Bytes};
use ogive_core::{Array, Typed, with_element};

struct HostBuffer(Array);

pub(super) fn bytes(mut array: Array) -> Bytes {
    let len = contents(&mut array).len();
    // SAFETY: the controller gives these same bytes, which are initialised.
    unsafe { Bytes::from_controller(Box::new(HostBuffer(array)), len) }
}

fn contents(array: &mut Array) -> &mut [u8] {
    with_element!(array.dtype(), T => bytemuck::cast_slice_mut(array.values_mut::<T>()))
}

impl AllocationController for HostBuffer {
    fn alloc_align(&self) -> usize {
        with_element!(self.0.dtype(), T => align_of::<T>())
    }

    fn property(&self) -> AllocationProperty {
        AllocationProperty::Native
    }

    unsafe fn memory_mut(&mut self, _: AccessPolicy) -> Result<&mut [MaybeUninit<u8>], AccessError> {
        // SAFETY: the layout is the same, and the caller promises to write only initialised bytes.
        Ok(unsafe { &mut *(std::ptr::from_mut(contents(&mut self.0)) as *mut [MaybeUninit<u8>]) })
    }

    fn memory(&self, _: AccessPolicy) -> Result<&[MaybeUninit<u8>], AccessError> {
        // SAFETY: the layout is the same, and nothing can be written through a shared reference.
        Ok(unsafe { &*(std::ptr::from_ref(self.0.view().data()) as *const [MaybeUninit<u8>]) })
    }
}
