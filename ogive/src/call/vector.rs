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
    let rank = arrange_vectors(op, &mut args)?;
    if let Some(dims) = &options.sum {
        let dims = resolve_axes(dims, rank).map_err(|error| error.within(op.name()))?;
        let axes: Vec<_> = dims.iter().filter(|&&dim| dim < rank - 1).map(|&dim| dim as isize).collect();
        options.sum = (!axes.is_empty()).then_some(axes);
    }
    let value = super::evaluate(op, args, options, flatten)?;
    let shape = [shape_of(&value), vec![1]].concat();
    Ok(if flatten { value } else { reshape(value, shape) })
}

/// Gives the tensors among `args` the shapes that the op takes, and returns the rank that they had.
pub(super) fn arrange_vectors(op: &Op, args: &mut [Option<Input>]) -> Result<usize> {
    let mut rank = 2;
    for (index, arg) in args.iter_mut().enumerate() {
        let Some(Input::Tensor(tensor)) = arg else { continue };
        rank = shape_of(tensor).len();
        *tensor = arranged(op, index, op.args()[index].name(), tensor.clone())?;
    }
    Ok(rank)
}

/// The argument at `index`, or its tangent, in the shape that the op takes.
pub(super) fn arranged(op: &Op, index: usize, name: &str, tensor: BridgeTensor) -> Result<BridgeTensor> {
    Ok(match (op.row_axes(index), &shape_of(&tensor)[..]) {
        (0, [leading @ .., 1]) if !leading.is_empty() => reshape(tensor, leading.into()),
        (0, shape @ [_, _, ..]) => {
            let message = format!("{name} has shape {shape:?}, but its last dimension must have size 1");
            return Err(Error::new(ErrorKind::Shape, message).within(op.name()));
        }
        // An outcome that is a matrix stands for one row.
        (2, shape) if shape.len() > 2 || index == 0 => shared_by_rows(tensor),
        _ => tensor,
    })
}

/// The parameter at `index` of `op`, in the shape that its sampler takes.
pub(crate) fn arranged_for_draws(op: &Op, index: usize, tensor: BridgeTensor) -> Result<BridgeTensor> {
    let shape = shape_of(&tensor);
    Ok(match (op.row_axes(index), op.row_axes(0)) {
        (2, 1..) if shape.len() > 2 => shared_by_rows(tensor),
        (0, axes @ 1..) => {
            let (leading, own) = shape.split_at(shape.len() - axes);
            if own.iter().any(|&len| len != 1) {
                let name = op.args()[index].name();
                let message = format!("{name} has shape {shape:?}, but must end in {:?}", vec![1; axes]);
                return Err(Error::new(ErrorKind::Shape, message));
            }
            reshape(tensor, leading.into())
        }
        _ => tensor,
    })
}

/// Matrices with an axis before them, so that each serves all the rows of a matrix of outcomes.
fn shared_by_rows(matrices: BridgeTensor) -> BridgeTensor {
    let mut shape = shape_of(&matrices);
    shape.insert(shape.len() - 2, 1);
    reshape(matrices, shape)
}

pub(crate) fn shape_of(tensor: &BridgeTensor) -> Vec<usize> {
    DispatchTensor::from(tensor.clone()).shape().to_vec()
}

/// A quantized tensor is left as it is, for the call to refuse.
pub(crate) fn reshape(tensor: BridgeTensor, shape: Vec<usize>) -> BridgeTensor {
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
