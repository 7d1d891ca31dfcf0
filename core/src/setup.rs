//! What ops and statistics both do before their kernels: refusing types and shapes, and uploading constants.

use crate::{
    Array, Backend, DType, Element, Memory, Result, View, broadcast_shapes, error::fail, with_element,
};

/// Refuses the first type that the backend lacks.
pub(crate) fn require<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    dtypes: impl IntoIterator<Item = DType>,
) -> Result<()> {
    if let Some(dtype) = dtypes.into_iter().find(|&dtype| !backend.supports(dtype)) {
        fail!(Unsupported, "the {} device {} has no {dtype}", backend.name(), backend.device());
    }
    Ok(())
}

/// Refuses an upstream gradient whose shape does not broadcast to that of the value.
pub(crate) fn check_upstream(upstream: &[usize], value: &[usize]) -> Result<()> {
    if broadcast_shapes(&[("the value", value), ("upstream", upstream)])?[..] != *value {
        fail!(Shape, "upstream has shape {upstream:?}, but the value has {value:?}");
    }
    Ok(())
}

/// An array whose every element is `value`.
pub(crate) fn filled<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    value: f64,
    dtype: DType,
    shape: &[usize],
) -> Result<Array<M>> {
    with_element!(dtype, T => backend.upload(&View::scalar(&<T as Element>::from_f64(value)).broadcast_to(shape)))
}

/// A vector of numbers from the host.
pub(crate) fn numbers<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    dtype: DType,
    values: impl Iterator<Item = f64>,
) -> Result<Array<M>> {
    with_element!(dtype, T => backend.upload(&values.map(<T as Element>::from_f64).collect::<Vec<_>>()[..].into()))
}
