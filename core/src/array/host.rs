//! Memory on the host.

use std::{any::Any, fmt, mem::MaybeUninit};

use super::{DType, Element, Memory};
use crate::{Result, error::fail, with_element};

/// A vector of any [`Element`] type, in main memory.
pub struct Host {
    /// Holds `len` elements, or none while it is only reserved.
    values: Box<dyn Values>,
    len: usize,
}

trait Values: Any + Send + Sync {
    fn bytes(&self) -> &[u8];
}

impl<T: Element> Values for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

impl Host {
    /// Room for `len` elements. It reads as empty until [`values_mut`](Self::values_mut) or a kernel fills it.
    pub fn reserve(dtype: DType, len: usize) -> Result<Self> {
        with_element!(dtype, T => {
            let mut values = Vec::<T>::new();
            if values.try_reserve_exact(len).is_err() {
                fail!(TooLarge, "{len} values of type {dtype} do not fit in memory");
            }
            Ok(Self { values: Box::new(values), len })
        })
    }

    fn vec<T: Element>(&mut self) -> &mut Vec<T> {
        let values: &mut dyn Any = &mut *self.values;
        values.downcast_mut().unwrap_or_else(|| panic!("this memory does not hold {}", T::DTYPE))
    }

    /// The elements; zeros where nothing was written.
    ///
    /// # Panics
    /// If `T` is not their type.
    pub fn values_mut<T: Element>(&mut self) -> &mut [T] {
        let len = self.len;
        let values = self.vec();
        values.resize(len, T::zeroed());
        values
    }

    /// The first `len` elements to write to, without the cost of zeroing them first.
    ///
    /// # Safety
    /// Every one of them must be written before the memory is next read.
    #[doc(hidden)]
    pub unsafe fn overwrite<T: Element>(&mut self, len: usize) -> &mut [MaybeUninit<T>] {
        let values = self.vec::<T>();
        assert!(len <= values.capacity(), "the memory is too small");
        // SAFETY: the capacity was checked, `T` needs no drop, and the caller writes before anyone reads.
        unsafe {
            values.set_len(len.max(values.len()));
            std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), len)
        }
    }

    /// The elements, without a copy.
    ///
    /// # Panics
    /// If `T` is not their type.
    pub fn into_vec<T: Element>(mut self) -> Vec<T> {
        self.values_mut::<T>();
        std::mem::take(self.vec())
    }
}

impl<T: Element> From<Vec<T>> for Host {
    fn from(values: Vec<T>) -> Self {
        Self { len: values.len(), values: Box::new(values) }
    }
}

impl Memory for Host {
    type Data = [u8];

    fn data(&self) -> &[u8] {
        self.values.bytes()
    }

    fn size(data: &[u8]) -> usize {
        data.len()
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Host({} elements)", self.len)
    }
}
