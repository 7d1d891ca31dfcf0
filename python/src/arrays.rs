//! NumPy's arrays as views, and Ogive's arrays as NumPy's, both without a copy.

use numpy::ndarray::ArrayViewD;
use numpy::{PyArrayDescrMethods, PyArrayDyn, PyUntypedArray, PyUntypedArrayMethods};
use ogive_core::half::slice::HalfFloatSliceExt;
use ogive_core::half::{bf16, f16};
use ogive_core::{Array, DType, Element, Layout, Result, Typed, View, with_element};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyTuple};

use crate::error::{exception, fail, refused};

/// The `numpy` crate's limit.
const MAX_RANK: usize = 32;

/// An argument, which keeps alive what its view borrows.
pub enum Operand<'py> {
    Borrowed(Bound<'py, PyUntypedArray>, DType),
    Float(f64),
    Narrowed(Array),
    Integer(i64),
}

/// The arguments of one call. A Python float takes the type of the float arrays, and an integer stays exact.
pub fn operands<'py>(args: &Bound<'py, PyTuple>) -> PyResult<Vec<Operand<'py>>> {
    let mut operands = args.iter().map(Operand::new).collect::<PyResult<Vec<_>>>()?;
    let floats = operands.iter().filter_map(|operand| match operand {
        Operand::Borrowed(_, dtype) if dtype.is_float() => Some(*dtype),
        _ => None,
    });
    if let Some(dtype) = floats.max().filter(|&dtype| dtype != DType::F64) {
        for operand in &mut operands {
            if let Operand::Float(value) = *operand {
                let number =
                    with_element!(dtype, T => Array::from_vec(vec![<T as Element>::from_f64(value)], &[]));
                *operand = Operand::Narrowed(number.map_err(exception)?);
            }
        }
    }
    Ok(operands)
}

impl<'py> Operand<'py> {
    /// Anything that NumPy takes for an array of real numbers. It is copied only if it cannot be read where it lies.
    pub fn new(object: Bound<'py, PyAny>) -> PyResult<Self> {
        static NUMERIC: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if let Ok(number) = object.cast_exact::<PyFloat>() {
            return Ok(Self::Float(number.value()));
        }
        if object.is_exact_instance_of::<PyInt>() {
            return object.extract().map(Self::Integer).or_else(|_| object.extract().map(Self::Float));
        }
        // Two raw bytes could be anything.
        if let Some(operand) =
            Self::in_place(&object).filter(|own| !matches!(own, Self::Borrowed(_, DType::BF16)))
        {
            return Ok(operand);
        }
        let array = NUMERIC.import(object.py(), "ogive._arrays", "numeric")?.call1((object,))?;
        Self::in_place(&array).ok_or_else(|| refused(format_args!("an array has more than {MAX_RANK} axes")))
    }

    /// As [`new`](Self::new), but an element of two raw bytes is a bfloat16.
    pub fn with_bfloat16(object: Bound<'py, PyAny>) -> PyResult<Self> {
        Self::in_place(&object).map_or_else(|| Self::new(object), Ok)
    }

    fn in_place(object: &Bound<'py, PyAny>) -> Option<Self> {
        // A subclass may mean more than its elements, as a masked array does.
        let array = object.cast_exact::<PyUntypedArray>().ok()?;
        let descr = array.dtype();
        // A boolean is 0 or 1, and its sums are signed.
        let kind = if descr.kind() == b'b' { b'i' } else { descr.kind() };
        let fits = |&dtype: &DType| kind_of(dtype) == kind && dtype.size() == descr.itemsize();
        let dtype = DType::ALL.iter().copied().find(fits)?;
        let is_whole =
            array.strides().iter().all(|stride| stride.unsigned_abs().is_multiple_of(dtype.size()));
        let is_plain = is_whole && array.is_aligned() && descr.is_native_byteorder() != Some(false);
        (is_plain && array.ndim() <= MAX_RANK).then(|| Self::Borrowed(array.clone(), dtype))
    }

    pub fn view(&self) -> PyResult<View<'_>> {
        let (array, dtype) = match self {
            Self::Borrowed(array, dtype) => (array, *dtype),
            Self::Float(value) => return Ok(View::scalar(value)),
            Self::Narrowed(array) => return Ok(array.view()),
            Self::Integer(value) => return Ok(View::scalar(value)),
        };
        let (shape, size) = (array.shape(), dtype.size());
        if array.is_empty() {
            return with_element!(dtype, T => View::from_slice::<T>(&[], shape)).map_err(exception);
        }
        let strides: Vec<_> = array.strides().iter().map(|stride| stride / size as isize).collect();
        let reaches = shape.iter().zip(&strides).map(|(&length, stride)| (length - 1) as isize * stride);
        let before = reaches.clone().map(|reach| reach.min(0).unsigned_abs()).sum::<usize>();
        let span = 1 + reaches.map(isize::unsigned_abs).sum::<usize>();
        // SAFETY: these are the bytes from the array's lowest element to its highest, which lie in one allocation that
        // `self` keeps alive. As with NumPy's own functions, the caller must not write to them during the call.
        let bytes = unsafe {
            let first = (*array.as_array_ptr()).fields.data.cast::<u8>();
            std::slice::from_raw_parts(first.sub(before * size), span * size)
        };
        View::new(bytes, dtype, Layout::new(shape, &strides, before)).map_err(exception)
    }
}

/// The base of a NumPy array that Ogive has made. Once dropped, its memory may serve the next result.
#[pyclass(frozen, module = "ogive._native")]
struct Memory(Array);

pub fn to_array(py: Python<'_>, array: Array) -> PyResult<Bound<'_, PyAny>> {
    fn lend<T: Element, U: numpy::Element>(
        owner: Bound<'_, Memory>,
        cast: fn(&[T]) -> &[U],
    ) -> PyResult<Bound<'_, PyAny>> {
        let array = &owner.get().0;
        let view = ArrayViewD::from_shape(array.shape(), cast(array.values())).map_err(refused)?;
        // SAFETY: the owner never moves or reads its elements, and NumPy keeps it for as long as the array.
        Ok(unsafe { PyArrayDyn::borrow_from_array(&view, owner.clone().into_any()) }.into_any())
    }
    if array.shape().len() > MAX_RANK {
        return Err(refused(format_args!("the result would have more than {MAX_RANK} axes")));
    }
    let (dtype, owner) = (array.dtype(), Bound::new(py, Memory(array))?);
    macro_rules! by_type {
        ($($Variant:ident $type:ty),*) => {
            match dtype {
                $(DType::$Variant => lend::<$type, $type>(owner, |values| values),)*
                DType::BF16 => lend::<bf16, u16>(owner, HalfFloatSliceExt::reinterpret_cast)?.call_method1("view", ("V2",)),
                _ => Err(refused(format_args!("NumPy has no {dtype}"))),
            }
        };
    }
    by_type!(F16 f16, F32 f32, F64 f64, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64)
}

/// As from NumPy's own functions, a result with no axes is a number.
pub fn to_array_or_number(py: Python<'_>, array: Array) -> PyResult<Bound<'_, PyAny>> {
    if array.shape().is_empty() { to_array(py, array)?.get_item(()) } else { to_array(py, array) }
}

/// NumPy's letter for the kind of a type.
fn kind_of(dtype: DType) -> u8 {
    use DType::*;
    match dtype {
        F16 | F32 | F64 => b'f',
        I8 | I16 | I32 | I64 => b'i',
        U8 | U16 | U32 | U64 => b'u',
        _ => b'V',
    }
}

/// The name that NumPy, PyTorch and JAX share, such as `float32`.
pub fn name_of(dtype: DType) -> String {
    let kind = match kind_of(dtype) {
        b'f' => "float",
        b'i' => "int",
        b'u' => "uint",
        _ => "bfloat",
    };
    format!("{kind}{}", 8 * dtype.size())
}

pub fn dtype_named(name: &str) -> Result<DType> {
    match DType::ALL.iter().find(|&&dtype| name_of(dtype) == name) {
        Some(&dtype) => Ok(dtype),
        None if name == "bool" => Ok(DType::I8),
        None => fail!(Argument, "an array has the type {name}, but must hold real numbers"),
    }
}
