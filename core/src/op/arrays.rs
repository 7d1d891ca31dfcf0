//! Small jobs on whole arrays that the drivers share.

use super::pointwise::Pass;
use super::{Op, Options, Plan};
use crate::map_step::{ADD, COPY, IS_NAN, map};
pub(super) use crate::setup::numbers;
use crate::{Array, Backend, DType, Dims, Layout, Memory, Result, Typed, View};
use crate::{broadcast_shapes, error::fail, setup};

/// Refuses types that the backend lacks, and an upstream gradient of the wrong shape.
pub(super) fn check_supported<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    plan: &Plan,
    args: &[Option<View<'_, M>>],
    upstream: Option<&View<'_, M>>,
) -> Result<()> {
    setup::require(backend, args.iter().flatten().chain(upstream).map(Typed::dtype).chain([plan.dtype]))?;
    upstream.map_or(Ok(()), |upstream| setup::check_upstream(upstream.shape(), &plan.shape))
}

pub(super) fn zeros<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    dtype: DType,
    shape: &[usize],
) -> Result<Array<M>> {
    setup::filled(backend, 0.0, dtype, shape)
}

/// `x` in the float type `dtype`, summed down to a `shape` that broadcasts to its own.
pub(crate) fn convert<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    x: &View<'_, M>,
    dtype: DType,
    shape: &[usize],
) -> Result<Array<M>> {
    COPY.run(backend, std::slice::from_ref(x), dtype, shape)
}

/// The sum of those that are there, which have one shape and type.
pub(super) fn add<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    terms: [Option<Array<M>>; 2],
) -> Result<Option<Array<M>>> {
    match terms {
        [Some(a), Some(b)] => ADD.run(backend, &[a.view(), b.view()], a.dtype(), a.shape()).map(Some),
        [a, b] => Ok(a.or(b)),
    }
}

/// This waits for the device.
pub(super) fn has_nan<M: Memory>(backend: &dyn Backend<Memory = M>, x: &Array<M>) -> Result<bool> {
    let count = IS_NAN.run(backend, &[x.view()], x.dtype().computed_in(), &[])?;
    Ok(backend.download(&count.view())?.view().get(0) > 0.0)
}

/// The value of a pointwise op in the float type `dtype`, summed down to a `shape` that broadcasts with the inputs'.
pub(crate) fn apply<M: Memory, const N: usize>(
    backend: &dyn Backend<Memory = M>,
    op: &Op,
    inputs: [View<'_, M>; N],
    dtype: DType,
    shape: &[usize],
) -> Result<Array<M>> {
    let pass = Pass::new(op.formula(), &vec![Some((dtype, Dims::new())); N], false, &Options::default())?;
    Ok(map(backend, op.formula().program(pass.variant), &inputs, dtype, &[shape])?.remove(0))
}

/// For each entry of a square matrix, its column less its row.
pub(super) struct Bands<M>(Array<M>);

impl<M: Memory> Bands<M> {
    pub fn new(backend: &dyn Backend<Memory = M>, dtype: DType, size: usize) -> Result<Self> {
        numbers(backend, dtype, (1..2 * size).map(|band| band as f64 - size as f64)).map(Self)
    }

    pub fn view(&self) -> View<'_, M> {
        let size = self.0.len().div_ceil(2);
        self.0.view().with(|_| Layout::new(&[size; 2], &[-1, 1], size - 1))
    }
}

/// A view that is of one type, by a copy if it was not.
pub(crate) enum Cast<'a, M: Memory> {
    Borrowed(View<'a, M>),
    Copied(Array<M>),
}

impl<'a, M: Memory> Cast<'a, M> {
    pub fn new(backend: &dyn Backend<Memory = M>, x: View<'a, M>, dtype: DType) -> Result<Self> {
        Ok(if x.dtype() == dtype {
            Self::Borrowed(x)
        } else {
            Self::Copied(convert(backend, &x, dtype, x.shape())?)
        })
    }

    pub fn view(&self) -> View<'_, M> {
        match self {
            Self::Borrowed(view) => view.clone(),
            Self::Copied(array) => array.view(),
        }
    }
}

/// The shape of the matrix product of two named shapes of rank 2 or more, whose leading axes broadcast.
pub(crate) fn product_shape((a_name, a): (&str, &[usize]), (b_name, b): (&str, &[usize])) -> Result<Dims> {
    let ((a_batch, a_matrix), (b_batch, b_matrix)) = (a.split_at(a.len() - 2), b.split_at(b.len() - 2));
    if a_matrix[1] != b_matrix[0] {
        fail!(Shape, "{a_name} has {} columns, but {b_name} has {} rows", a_matrix[1], b_matrix[0]);
    }
    let mut shape = broadcast_shapes(&[(a_name, a_batch), (b_name, b_batch)])?;
    shape.extend([a_matrix[0], b_matrix[1]]);
    Ok(shape)
}

/// The matrix product of two arrays of one type, whose leading axes broadcast.
pub(crate) fn product<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    a: &View<'_, M>,
    b: &View<'_, M>,
) -> Result<Array<M>> {
    let shape = product_shape(("a", a.shape()), ("b", b.shape()))?;
    if a.layout().is_empty() || b.layout().is_empty() {
        return zeros(backend, a.dtype(), &shape);
    }
    let batched = |layout: &Layout| {
        layout
            .broadcast_to(&[&shape[..shape.len() - 2], &layout.shape()[layout.shape().len() - 2..]].concat())
    };
    let mut result = backend.allocate(a.dtype(), &shape)?;
    backend.matmul(&a.with(batched), &b.with(batched), &mut result)?;
    Ok(result)
}

/// [`product`], summed over the leading axes that `shape` does not have.
pub(crate) fn product_summed_to<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    a: &View<'_, M>,
    b: &View<'_, M>,
    shape: &[usize],
) -> Result<Array<M>> {
    let full = product(backend, a, b)?;
    if crate::array::count(shape) == Some(full.len()) {
        return Ok(full.reshaped(shape));
    }
    convert(backend, &full.view(), a.dtype(), shape)
}
