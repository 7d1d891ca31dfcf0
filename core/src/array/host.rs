//! Memory on the host.

use std::{any::Any, fmt};

use super::{DType, Element, Memory, spare::Spare};
use crate::{Result, error::fail, with_element};

/// A vector of any [`Element`] type, in main memory.
///
/// Large ones that came from [`reserve`](Self::reserve) are kept for reuse when dropped, up to 128 MiB in all.
/// [`release_spare_memory`] frees those.
pub struct Host {
    /// Holds `len` elements, or none while it is only reserved.
    values: Box<dyn Values>,
    len: usize,
    reserved: bool,
}

static SPARE: Spare<Box<dyn Values>> = Spare::new();

/// Frees the buffers that dropped arrays have left for reuse, and returns their size in bytes.
///
/// Up to 128 MiB are kept for the whole process. Arrays that are in use are not affected, and those that are dropped
/// later are kept again.
pub fn release_spare_memory() -> usize {
    SPARE.release()
}

trait Values: Any + Send + Sync {
    fn bytes(&self) -> &[u8];
    /// Empties the vector, and gives its capacity in bytes.
    fn recycle(&mut self) -> usize;
}

impl<T: Element> Values for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn recycle(&mut self) -> usize {
        self.clear();
        self.capacity() * size_of::<T>()
    }
}

impl Host {
    /// Room for `len` elements. It reads as empty until [`values_mut`](Self::values_mut) or a kernel fills it.
    pub fn reserve(dtype: DType, len: usize) -> Result<Self> {
        with_element!(dtype, T => {
            let bytes = len.saturating_mul(size_of::<T>());
            if let Some(values) = SPARE.take(bytes, |values| (&**values as &dyn Any).is::<Vec<T>>()) {
                return Ok(Self { values, len, reserved: true });
            }
            let mut values = Vec::<T>::new();
            if values.try_reserve_exact(len).is_err() {
                fail!(TooLarge, "{len} values of type {dtype} do not fit in memory");
            }
            Ok(Self { values: Box::new(values), len, reserved: true })
        })
    }

    /// The vector itself, for a kernel that fills its spare capacity without zeroing it first.
    #[doc(hidden)]
    pub fn vec<T: Element>(&mut self) -> &mut Vec<T> {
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
        Self { len: values.len(), values: Box::new(values), reserved: false }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        if self.reserved {
            SPARE.keep(self.values.recycle(), std::mem::replace(&mut self.values, Box::new(Taken)));
        }
    }
}

/// Stands in for values that have moved on. It has no size, so its box allocates nothing.
struct Taken;

impl Values for Taken {
    fn bytes(&self) -> &[u8] {
        &[]
    }

    fn recycle(&mut self) -> usize {
        0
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

    fn capacity(&self, _: DType) -> usize {
        self.len
    }

    fn is_aligned(data: &[u8], dtype: DType) -> bool {
        data.as_ptr().addr().is_multiple_of(with_element!(dtype, T => align_of::<T>()))
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Host({} elements)", self.len)
    }
}
