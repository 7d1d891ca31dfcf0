//! The arrays of a fit, and what the driver asks of them.

use std::fmt;
use std::ops::Range;

use super::problem::{Likelihood, Problem};
use super::sums::{self, Request};
use super::survey::{self, Survey};
use crate::op::call::common_type;
use crate::op::{ArgRole, ArgSet};
use crate::{Backend, DType, Host, Memory, Op, Result, Typed, View, error::fail, setup};

/// Rows to fit or to predict at: a design `x` of shape `[N, K]`, with no column of ones, and what goes with it.
///
/// `y` is `[N]`, or `[N, G]` for G responses. The other arrays broadcast to `[N, G]`. A vector among them has a value
/// for each row, but with a matrix `y` that of a fixed parameter has one for each response. The widest float type among
/// the arrays is the type computed in.
pub struct Data<'a, M: Memory = Host> {
    pub(super) backend: &'a dyn Backend<Memory = M>,
    pub(super) x: View<'a, M>,
    named: Vec<(String, View<'a, M>)>,
}

impl<'a, M: Memory> Data<'a, M> {
    /// The outcomes `y` and the design `x`.
    pub fn new(backend: &'a dyn Backend<Memory = M>, y: View<'a, M>, x: View<'a, M>) -> Self {
        Self::at(backend, x).given("y", y)
    }

    /// New rows, with no outcomes, to [`predict`](super::Fit::predict) at.
    pub fn at(backend: &'a dyn Backend<Memory = M>, x: View<'a, M>) -> Self {
        Self { backend, x, named: Vec::new() }
    }

    /// Adds a known term to the linear predictor, such as the logarithm of an exposure.
    #[must_use]
    pub fn offset(self, offset: View<'a, M>) -> Self {
        self.given("offset", offset)
    }

    /// How many times each row counts. A row whose weight is 0 may hold anything.
    #[must_use]
    pub fn weights(self, weights: View<'a, M>) -> Self {
        self.given("weights", weights)
    }

    /// Any other argument of the op: the trials `n`, or a parameter such as `phi`, which is then held fixed.
    #[must_use]
    pub fn given(mut self, name: &str, values: View<'a, M>) -> Self {
        self.named.push((name.into(), values));
        self
    }

    /// Checks the shapes for a fit of `op`, and gives each array but `x` its shape as a matrix of rows by responses.
    #[doc(hidden)]
    pub fn matrix_shapes(&self, op: &'static Op) -> Result<Vec<(&'static str, [usize; 2])>> {
        let arrays = self.arrange(op)?;
        arrays.require_data()?;
        let shape = |values: View<'_, M>| [0, 1].map(|axis| values.shape()[axis]);
        Ok(op
            .args()
            .iter()
            .zip(arrays.args)
            .filter_map(|(arg, own)| Some((arg.name(), shape(own?))))
            .collect())
    }

    /// The arrays as arguments of `op`.
    pub(super) fn arrange(&self, op: &'static Op) -> Result<Arrays<'a, M>> {
        let (likelihood, x) = (Likelihood::of(op)?, self.x.clone());
        let &[rows, _] = x.shape() else { fail!(Shape, "x has shape {:?}, but must be [N, K]", x.shape()) };
        let mut args = vec![None; op.args().len()];
        for (name, values) in &self.named {
            let index = if name == "y" { 0 } else { op.position(name)? };
            if !likelihood.can_be_given(op.args()[index]) {
                fail!(Argument, "{name} cannot be given");
            }
            if args[index].replace(values.clone()).is_some() {
                fail!(Argument, "{name} is given twice");
            }
        }
        let responses = match args[0].as_ref().map(Typed::shape) {
            None => None,
            Some(&[length]) if length == rows => None,
            Some(&[length, responses]) if length == rows => Some(responses),
            Some(shape) => fail!(Shape, "y has shape {shape:?}, but x has {rows} rows"),
        };
        let original = args.clone();
        for (arg, values) in op.args().iter().zip(&mut args) {
            let Some(values) = values else { continue };
            // A categorical offset has a column for each class.
            let by_class = matches!(likelihood, Likelihood::Categorical) && arg.role() == ArgRole::Offset;
            let by_column = by_class || responses.is_some() && !arg.is_data();
            let matrix = as_matrix(values, by_column);
            let columns =
                if by_class { *matrix.shape().last().unwrap_or(&1) } else { responses.unwrap_or(1) };
            if !matches!(*matrix.shape(), [n, g] if [1, rows].contains(&n) && [1, columns].contains(&g)) {
                let (name, shape) = (arg.name(), values.shape());
                let hint = if shape.len() == 1 && !by_column {
                    ", as a vector has a value for each row"
                } else {
                    ""
                };
                fail!(Shape, "{name} has shape {shape:?}, which does not fit {rows} rows by {columns}{hint}");
            }
            *values = matrix;
        }
        let all: Vec<_> = args.iter().cloned().chain([Some(x.clone())]).collect();
        let has_float = all.iter().flatten().any(|array| array.dtype().is_float());
        let dtype = if has_float || self.backend.supports(DType::F64) {
            common_type(&all).computed_in()
        } else {
            DType::F32
        };
        setup::require(self.backend, all.iter().flatten().map(Typed::dtype).chain([dtype]))?;
        let responses = responses.unwrap_or(1);
        Ok(Arrays { backend: self.backend, op, likelihood, dtype, x, args, original, responses })
    }
}

/// A number or a vector as a matrix. Higher ranks are left alone.
fn as_matrix<'a, M: Memory>(values: &View<'a, M>, as_row: bool) -> View<'a, M> {
    match values.shape().len() {
        0 => values.broadcast_to(&[1, 1]),
        1 => values.with(|layout| layout.with_new_axis(usize::from(!as_row))),
        _ => values.clone(),
    }
}

impl<M: Memory> Clone for Data<'_, M> {
    fn clone(&self) -> Self {
        Self { backend: self.backend, x: self.x.clone(), named: self.named.clone() }
    }
}

impl<M: Memory> fmt::Debug for Data<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Data").field("x", &self.x).field("named", &self.named).finish_non_exhaustive()
    }
}

/// [`Data`] whose shapes have been checked against an op.
pub(super) struct Arrays<'a, M: Memory> {
    pub backend: &'a dyn Backend<Memory = M>,
    pub op: &'static Op,
    pub likelihood: Likelihood,
    pub dtype: DType,
    pub x: View<'a, M>,
    /// The op's other arguments, as matrices whose axes of length 1 broadcast.
    pub args: Vec<Option<View<'a, M>>>,
    /// The same, in the shapes that they were given in.
    pub original: Vec<Option<View<'a, M>>>,
    pub responses: usize,
}

impl<'a, M: Memory> Arrays<'a, M> {
    pub fn rows(&self) -> usize {
        self.x.shape()[0]
    }

    pub fn given(&self) -> ArgSet {
        (0..self.args.len()).filter(|&index| self.args[index].is_some()).collect()
    }

    pub fn with_role(&self, role: ArgRole) -> Option<View<'a, M>> {
        self.args[self.op.position_of(role)?].clone()
    }

    /// Some of the rows, and some of the responses.
    pub fn part(&self, rows: Range<usize>, responses: Range<usize>) -> Self {
        let cut = |matrix: &View<'a, M>| match part(matrix, 0, rows.clone()) {
            // The columns of a categorical offset are not responses.
            matrix if self.responses == 1 => matrix,
            matrix => part(&matrix, 1, responses.clone()),
        };
        let args: Vec<_> = self.args.iter().map(|values| values.as_ref().map(cut)).collect();
        let x = part(&self.x, 0, rows.clone());
        Self { x, original: args.clone(), args, responses: responses.len(), ..*self }
    }

    /// Fails if `y` or other data that the op needs are absent, or if `y` has more responses than the op takes.
    pub fn require_data(&self) -> Result<()> {
        if !matches!(self.likelihood, Likelihood::Scalar(_)) && self.responses != 1 {
            fail!(Shape, "y has {} columns, but this model takes one response", self.responses);
        }
        for (arg, values) in self.op.args().iter().zip(&self.args) {
            if values.is_none() && matches!(arg.role(), ArgRole::Outcome | ArgRole::Data) {
                fail!(Argument, "the argument {} is missing", arg.name());
            }
        }
        Ok(())
    }
}

/// Part of a matrix along one axis, unless it is broadcast there.
pub(super) fn part<'a, M: Memory>(matrix: &View<'a, M>, axis: usize, range: Range<usize>) -> View<'a, M> {
    if matrix.shape()[axis] == 1 {
        matrix.clone()
    } else {
        matrix.with(|layout| layout.narrowed(axis, range))
    }
}

/// What a [`Model`](super::Model) can be fitted to: [`Data`], of arrays or of tensors. Do not implement it.
pub trait Rows {
    /// Calls `user` once, with the arrays for a fit of `op`.
    #[doc(hidden)]
    fn lend(&self, op: &'static Op, user: &mut dyn FnMut(&dyn Chunk) -> Result<()>) -> Result<()>;
}

impl<M: Memory> Rows for Data<'_, M> {
    fn lend(&self, _: &'static Op, user: &mut dyn FnMut(&dyn Chunk) -> Result<()>) -> Result<()> {
        user(self)
    }
}

/// [`Data`] with its kind of memory erased.
pub trait Chunk: Sync {
    /// Checks the shapes, and looks at the columns.
    fn survey(&self, op: &'static Op) -> Result<Survey>;

    /// The number of rows, and their sums for one response after another.
    fn sums(&self, problem: &Problem, request: &Request<'_>) -> Result<(usize, Vec<f64>)>;

    /// Fails on the first value that keeps the likelihood from being finite.
    fn explain(&self, problem: &Problem) -> Result<()>;

    /// See [`Backend::share`].
    fn share(&self, count: usize, task: &(dyn Fn(usize) + Sync));

    /// Whether sums for a few responses cost no more for each than those for many.
    fn is_fused(&self) -> bool;
}

impl<M: Memory> Chunk for Data<'_, M> {
    fn survey(&self, op: &'static Op) -> Result<Survey> {
        Survey::of(&self.arrange(op)?)
    }

    fn sums(&self, problem: &Problem, request: &Request<'_>) -> Result<(usize, Vec<f64>)> {
        let arrays = self.arrange(problem.model.op)?;
        problem.shape.require(&survey::Shape::of(&arrays))?;
        Ok((arrays.rows(), sums::of(&arrays, problem, request)?))
    }

    fn explain(&self, problem: &Problem) -> Result<()> {
        survey::explain(&self.arrange(problem.model.op)?)
    }

    fn share(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        self.backend.share(count, task);
    }

    fn is_fused(&self) -> bool {
        self.backend.has_moments()
    }
}
