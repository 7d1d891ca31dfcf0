//! Arrays in any backend's memory: owned and dense, or borrowed and strided.

mod dims;
mod dtype;
mod host;
mod layout;
mod shape;
mod spare;

use std::fmt;

pub use dims::Dims;
pub use dtype::{DType, Element};
pub use host::{Host, release_spare_memory};
pub use layout::Layout;
pub(crate) use shape::count;
pub use shape::{broadcast_shapes, resolve_axes};

use crate::{Result, error::fail, with_element};

/// An allocation that a backend owns.
pub trait Memory: Send + Sync + 'static {
    /// What a [`View`] borrows: bytes on the host, a handle on a device.
    type Data: ?Sized + Sync;
    /// Lends the contents.
    fn data(&self) -> &Self::Data;
    /// The number of bytes in `data`.
    fn size(data: &Self::Data) -> usize;
    /// How many elements a kernel may write.
    #[doc(hidden)]
    fn capacity(&self, dtype: DType) -> usize {
        Self::size(self.data()) / dtype.size()
    }
    /// Whether a kernel may take `data` as elements of this type.
    #[doc(hidden)]
    fn is_aligned(_data: &Self::Data, _dtype: DType) -> bool {
        true
    }
}

/// An element type and a shape, which is all that planning a call needs.
///
/// This trait is sealed: it serves an [`Array`], a [`View`] and a `(DType, Dims)`.
pub trait Typed: sealed::Sealed {
    /// The type of the elements.
    fn dtype(&self) -> DType;
    /// The length of each axis.
    fn shape(&self) -> &[usize];
}

mod sealed {
    use super::{Array, DType, Dims, Memory, View};

    pub trait Sealed {}

    impl Sealed for (DType, Dims) {}
    impl<M> Sealed for Array<M> {}
    impl<M: Memory> Sealed for View<'_, M> {}
}

impl Typed for (DType, Dims) {
    fn dtype(&self) -> DType {
        self.0
    }
    fn shape(&self) -> &[usize] {
        &self.1
    }
}

/// A row-major array that starts at the beginning of the memory that it owns.
#[derive(Debug)]
pub struct Array<M = Host> {
    memory: M,
    dtype: DType,
    shape: Dims,
}

impl<M: Memory> Array<M> {
    /// Takes memory that has room for at least this shape.
    pub fn new(memory: M, dtype: DType, shape: &[usize]) -> Self {
        Self { memory, dtype, shape: shape.into() }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        count(&self.shape).unwrap_or(usize::MAX)
    }

    /// Whether some axis has length 0.
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// Borrows the whole array.
    pub fn view(&self) -> View<'_, M> {
        View { data: self.memory.data(), dtype: self.dtype, layout: Layout::contiguous(&self.shape) }
    }

    /// The same elements in another shape.
    ///
    /// # Panics
    /// If their number differs.
    #[must_use]
    pub fn reshaped(self, shape: &[usize]) -> Self {
        assert_eq!(count(&self.shape), count(shape), "cannot reshape {:?} to {shape:?}", self.shape);
        Self { shape: shape.into(), ..self }
    }

    /// The allocation.
    pub fn memory(&self) -> &M {
        &self.memory
    }

    /// The allocation, for a kernel to write to.
    pub fn memory_mut(&mut self) -> &mut M {
        &mut self.memory
    }

    /// Gives up the allocation.
    pub fn into_memory(self) -> M {
        self.memory
    }
}

impl Array {
    /// Takes row-major values, without a copy.
    pub fn from_vec<T: Element>(values: Vec<T>, shape: &[usize]) -> Result<Self> {
        View::from_slice(&values, shape)?;
        Ok(Self::new(values.into(), T::DTYPE, shape))
    }

    /// The elements in row-major order.
    ///
    /// # Panics
    /// If `T` is not their type.
    pub fn values<T: Element>(&self) -> &[T] {
        &self.view().storage()[..self.len()]
    }

    /// The elements, to write to.
    ///
    /// # Panics
    /// If `T` is not their type.
    pub fn values_mut<T: Element>(&mut self) -> &mut [T] {
        let len = self.len();
        &mut self.memory.values_mut()[..len]
    }

    /// The elements in row-major order, without a copy.
    ///
    /// # Panics
    /// If `T` is not their type.
    pub fn into_vec<T: Element>(self) -> Vec<T> {
        let len = self.len();
        let mut values = self.memory.into_vec();
        values.truncate(len);
        values
    }
}

impl<M> Typed for Array<M> {
    fn dtype(&self) -> DType {
        self.dtype
    }
    fn shape(&self) -> &[usize] {
        &self.shape
    }
}

/// A borrowed array with any strides.
pub struct View<'a, M: Memory = Host> {
    data: &'a M::Data,
    dtype: DType,
    layout: Layout,
}

impl<'a, M: Memory> View<'a, M> {
    /// Fails if the layout reaches outside the data.
    pub fn new(data: &'a M::Data, dtype: DType, layout: Layout) -> Result<Self> {
        layout.require_within(M::size(data) / dtype.size())?;
        Ok(Self { data, dtype, layout })
    }

    /// The whole memory that the layout points into.
    pub fn data(&self) -> &'a M::Data {
        self.data
    }

    /// Where the elements lie.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The same memory under a changed layout, such as `view.with(Layout::transposed)`.
    ///
    /// # Panics
    /// If that layout reaches outside the memory.
    #[must_use]
    pub fn with(&self, change: impl FnOnce(&Layout) -> Layout) -> Self {
        Self::new(self.data, self.dtype, change(&self.layout)).unwrap_or_else(|error| panic!("{error}"))
    }

    /// See [`Layout::broadcast_to`].
    #[must_use]
    pub fn broadcast_to(&self, shape: &[usize]) -> Self {
        Self { layout: self.layout.broadcast_to(shape), ..*self }
    }
}

impl<'a> View<'a> {
    /// Borrows row-major values.
    pub fn from_slice<T: Element>(values: &'a [T], shape: &[usize]) -> Result<Self> {
        if count(shape) != Some(values.len()) {
            fail!(Shape, "{} values do not fill the shape {shape:?}", values.len());
        }
        Self::new(bytemuck::cast_slice(values), T::DTYPE, Layout::contiguous(shape))
    }

    /// Borrows one number, as an array with no axes.
    pub fn scalar<T: Element>(value: &'a T) -> Self {
        Self { data: bytemuck::bytes_of(value), dtype: T::DTYPE, layout: Layout::contiguous(&[]) }
    }

    /// The whole memory as elements, to be indexed by [`Layout::position`].
    ///
    /// # Panics
    /// If `T` is not their type.
    pub fn storage<T: Element>(&self) -> &'a [T] {
        assert_eq!(self.dtype, T::DTYPE, "the array holds another type");
        let whole = &self.data[..self.data.len() - self.data.len() % size_of::<T>()];
        if whole.is_empty() { &[] } else { bytemuck::cast_slice(whole) }
    }

    /// The element at a row-major index, as an f64.
    pub fn get(&self, index: usize) -> f64 {
        with_element!(self.dtype, T => Element::to_f64(self.storage::<T>()[self.layout.position(index)]))
    }

    /// All elements in row-major order, as f64.
    pub fn to_f64(&self) -> Vec<f64> {
        (0..self.layout.len()).map(|index| self.get(index)).collect()
    }

    /// A row-major copy.
    pub fn to_array(&self) -> Result<Array> {
        let len = self.layout.len();
        let mut array = Array::new(Host::reserve(self.dtype, len)?, self.dtype, self.shape());
        with_element!(self.dtype, T => {
            let (from, to) = (self.storage::<T>(), array.values_mut::<T>());
            if len > 0 && self.layout.is_contiguous() {
                to.copy_from_slice(&from[self.layout.offset()..][..len]);
            } else {
                to.iter_mut().enumerate().for_each(|(index, to)| *to = from[self.layout.position(index)]);
            }
        });
        Ok(array)
    }
}

impl<'a, T: Element> From<&'a [T]> for View<'a> {
    fn from(values: &'a [T]) -> Self {
        Self {
            data: bytemuck::cast_slice(values),
            dtype: T::DTYPE,
            layout: Layout::contiguous(&[values.len()]),
        }
    }
}

impl<M: Memory> Typed for View<'_, M> {
    fn dtype(&self) -> DType {
        self.dtype
    }
    fn shape(&self) -> &[usize] {
        self.layout.shape()
    }
}

impl<M: Memory> Clone for View<'_, M> {
    fn clone(&self) -> Self {
        Self { layout: self.layout.clone(), ..*self }
    }
}

impl<M: Memory> fmt::Debug for View<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "View({}, {:?})", self.dtype, self.layout)
    }
}
