//! Arrays on the device, and copies to and from the host.

use cubecl::ir::{ElemType, FloatKind, IntKind, UIntKind};
use cubecl::server::Handle;
use ogive_core::{
    Array, Backend, DType, Error, ErrorKind, Layout, Memory, Result, Typed, View, with_element,
};

use crate::{Destination, Gpu};

/// Kernels index with u32, and need room to step past the end.
pub(crate) const MAX_ELEMENTS: usize = (1 << 31) - 1;

/// Devices copy and bind whole words.
const WORD: usize = 4;

/// Memory on a GPU. A [`View`] borrows a bare [`Handle`], so another library's tensors need no copy.
#[derive(Debug)]
pub struct Buffer(Handle);

impl From<Handle> for Buffer {
    fn from(handle: Handle) -> Self {
        Self(handle)
    }
}

impl From<Buffer> for Handle {
    fn from(buffer: Buffer) -> Self {
        buffer.0
    }
}

impl Memory for Buffer {
    type Data = Handle;

    fn data(&self) -> &Handle {
        &self.0
    }

    fn size(data: &Handle) -> usize {
        data.size_in_used() as usize
    }

    fn is_aligned(data: &Handle, dtype: DType) -> bool {
        data.offset_start.unwrap_or(0).is_multiple_of(dtype.size() as u64)
    }
}

/// CubeCL's name for a type.
pub(crate) fn element_type(dtype: DType) -> Option<ElemType> {
    Some(match dtype {
        DType::F16 => ElemType::Float(FloatKind::F16),
        DType::BF16 => ElemType::Float(FloatKind::BF16),
        DType::F32 => ElemType::Float(FloatKind::F32),
        DType::F64 => ElemType::Float(FloatKind::F64),
        DType::I8 => ElemType::Int(IntKind::I8),
        DType::I16 => ElemType::Int(IntKind::I16),
        DType::I32 => ElemType::Int(IntKind::I32),
        DType::I64 => ElemType::Int(IntKind::I64),
        DType::U8 => ElemType::UInt(UIntKind::U8),
        DType::U16 => ElemType::UInt(UIntKind::U16),
        DType::U32 => ElemType::UInt(UIntKind::U32),
        DType::U64 => ElemType::UInt(UIntKind::U64),
        _ => return None,
    })
}

impl Gpu {
    /// The bytes to reserve for an array, unless the device cannot hold it.
    fn room(&self, dtype: DType, shape: &[usize]) -> Result<usize> {
        self.require(dtype)?;
        let len = Layout::contiguous(shape).len();
        let limit = usize::try_from(self.properties().memory.max_page_size).unwrap_or(usize::MAX);
        let limit = (limit / WORD * WORD / dtype.size()).min(MAX_ELEMENTS);
        if len > limit {
            let message = format!(
                "an array of shape {shape:?} is too large: the {} device's buffer limit is {limit} values of type {dtype}",
                self.name()
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok((len.max(1) * dtype.size()).next_multiple_of(WORD))
    }
}

pub(crate) fn allocate(gpu: &Gpu, dtype: DType, shape: &[usize]) -> Result<Array<Buffer>> {
    let bytes = gpu.room(dtype, shape)?;
    let handle = match &gpu.destination {
        Destination::Device(client) => client.empty(bytes),
        Destination::Offline(offline) => offline.handle(bytes),
    };
    Ok(Array::new(Buffer(handle), dtype, shape))
}

pub(crate) fn upload(gpu: &Gpu, array: &View<'_>) -> Result<Array<Buffer>> {
    let (dtype, layout) = (array.dtype(), array.layout());
    let bytes = gpu.room(dtype, array.shape())?;
    let (Destination::Device(client), false) = (&gpu.destination, layout.is_empty()) else {
        return allocate(gpu, dtype, array.shape());
    };
    if !layout.is_contiguous() {
        return upload(gpu, &array.to_array()?.view());
    }
    let mut values = Vec::with_capacity(bytes);
    values.extend_from_slice(&array.data()[layout.offset() * dtype.size()..][..layout.len() * dtype.size()]);
    values.resize(bytes, 0);
    let handle = client.create(cubecl::bytes::Bytes::from_bytes_vec(values));
    Ok(Array::new(Buffer(handle), dtype, array.shape()))
}

/// Reads the stretch of memory that the view spans, and gathers its elements on the host.
pub(crate) fn download(gpu: &Gpu, array: &View<'_, Buffer>) -> Result<Array> {
    let (dtype, layout) = (array.dtype(), array.layout());
    if layout.is_empty() {
        return with_element!(dtype, T => Array::from_vec(Vec::<T>::new(), array.shape()));
    }
    let client = match &gpu.destination {
        Destination::Device(client) => client,
        Destination::Offline(offline) => return Err(offline.refuse_read()),
    };
    let [first, last] = span(layout);
    let alignment = (gpu.properties().memory.alignment as usize).max(size_of::<u64>());
    let start = first * dtype.size() / alignment * alignment;
    let end = (last + 1) * dtype.size();
    let unread = Buffer::size(array.data()).saturating_sub(end.next_multiple_of(WORD));
    let stretch = array.data().clone().offset_start(start as u64).offset_end(unread as u64);
    let bytes = gpu.wait_for(|| client.read_one(stretch))?;
    let layout = Layout::new(array.shape(), layout.strides(), layout.offset() - start / dtype.size());
    with_element!(dtype, T => {
        let values: Vec<T> = bytemuck::pod_collect_to_vec(&bytes[..end - start]);
        if layout == Layout::contiguous(array.shape()) {
            return Array::from_vec(values, array.shape());
        }
        View::new(bytemuck::cast_slice::<T, u8>(&values), dtype, layout)?.to_array()
    })
}

/// The lowest and highest position in a layout that is not empty.
pub(crate) fn span(layout: &Layout) -> [usize; 2] {
    let reaches =
        layout.shape().iter().zip(layout.strides()).map(|(&len, &stride)| (len as isize - 1) * stride);
    reaches.fold([layout.offset(); 2], |[low, high], reach| {
        [low.wrapping_add_signed(reach.min(0)), high.wrapping_add_signed(reach.max(0))]
    })
}
