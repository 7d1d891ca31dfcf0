//! Element types, in Burn's terms and in Ogive's.

use burn::backend::ops::{FloatTensorOps, IntTensorOps};
use burn::backend::{Dispatch, DispatchTensor, TensorMetadata};
use burn::tensor::DType as BurnType;
use ogive_core::{DType, Error, ErrorKind, Result};

const PAIRS: [(DType, BurnType); 13] = [
    (DType::F32, BurnType::F32),
    (DType::F64, BurnType::F64),
    (DType::F16, BurnType::F16),
    (DType::BF16, BurnType::BF16),
    (DType::I8, BurnType::I8),
    (DType::I16, BurnType::I16),
    (DType::I32, BurnType::I32),
    (DType::I64, BurnType::I64),
    (DType::U8, BurnType::U8),
    (DType::U16, BurnType::U16),
    (DType::U32, BurnType::U32),
    (DType::U64, BurnType::U64),
    (DType::F32, BurnType::Flex32),
];

pub(crate) fn from_burn(dtype: BurnType) -> Result<DType> {
    let pair = PAIRS.iter().find(|pair| pair.1 == dtype);
    let refusal = || format!("a {} tensor must be converted to floats or integers first", dtype.name());
    pair.map(|pair| pair.0).ok_or_else(|| Error::new(ErrorKind::Unsupported, refusal()))
}

pub(super) fn to_burn(dtype: DType) -> BurnType {
    PAIRS.iter().find(|pair| pair.0 == dtype).expect("Burn has each of Ogive's types").1
}

/// A float tensor in another float type, or an integer tensor in any type.
pub(crate) fn cast(tensor: DispatchTensor, dtype: BurnType) -> DispatchTensor {
    match tensor.dtype() {
        own if own == dtype => tensor,
        own if own.is_float() => Dispatch::float_cast(tensor, dtype.into()),
        _ if dtype.is_float() => Dispatch::int_into_float(tensor, dtype.into()),
        _ => Dispatch::int_cast(tensor, dtype.into()),
    }
}
