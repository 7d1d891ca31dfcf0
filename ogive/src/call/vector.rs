//! Ops whose outcome is a vector. Their value lacks its axis, which in Burn stays, at size 1.

use burn::backend::ops::{BoolTensorOps, FloatTensorOps, IntTensorOps};
use burn::backend::{Dispatch, DispatchTensor, TensorMetadata};
use burn::tensor::kind::BridgeTensor;
use ogive_core::op::Options;
use ogive_core::{Error, ErrorKind, Op, Result, resolve_axes};

use crate::argument::Input;

/// As [`evaluate`](super::evaluate), for tensors of one rank, 2 or more, whose last dimension holds the vectors.
pub(crate) fn evaluate_vectors(
    op: &'static Op,
    mut args: Vec<Option<Input>>,
    mut options: Options,
    flatten: bool,
) -> Result<BridgeTensor> {
    let mut rank = 2;
    for (index, arg) in args.iter_mut().enumerate() {
        let Some(Input::Tensor(tensor)) = arg else { continue };
        let shape = shape_of(tensor);
        rank = shape.len();
        match op.row_axes(index) {
            0 if shape[rank - 1] == 1 => *tensor = reshape(tensor.clone(), shape[..rank - 1].into()),
            0 => {
                let name = op.args()[index].name();
                let message = format!("{name} has shape {shape:?}, but its last dimension must have size 1");
                return Err(Error::new(ErrorKind::Shape, message).within(op.name()));
            }
            2 if rank > 2 => *tensor = shared_by_rows(tensor.clone()),
            _ => {}
        }
    }
    if let Some(dims) = &options.sum {
        let dims = resolve_axes(dims, rank).map_err(|error| error.within(op.name()))?;
        let axes: Vec<_> = dims.iter().filter(|&&dim| dim < rank - 1).map(|&dim| dim as isize).collect();
        options.sum = (!axes.is_empty()).then_some(axes);
    }
    let value = super::evaluate(op, args, options, flatten)?;
    let shape = [shape_of(&value), vec![1]].concat();
    Ok(if flatten { value } else { reshape(value, shape) })
}

/// Matrices with an axis before them, so that each serves all the rows of a matrix of outcomes.
pub(crate) fn shared_by_rows(matrices: BridgeTensor) -> BridgeTensor {
    let mut shape = shape_of(&matrices);
    shape.insert(shape.len() - 2, 1);
    reshape(matrices, shape)
}

fn shape_of(tensor: &BridgeTensor) -> Vec<usize> {
    DispatchTensor::from(tensor.clone()).shape().to_vec()
}

/// A quantized tensor is left as it is, for the call to refuse.
fn reshape(tensor: BridgeTensor, shape: Vec<usize>) -> BridgeTensor {
    if tensor.is_float() {
        BridgeTensor::float(Dispatch::float_reshape(tensor.into(), shape.into()))
    } else if tensor.is_int() {
        BridgeTensor::int(Dispatch::int_reshape(tensor.into(), shape.into()))
    } else if tensor.is_bool() {
        BridgeTensor::bool(Dispatch::bool_reshape(tensor.into(), shape.into()))
    } else {
        tensor
    }
}
