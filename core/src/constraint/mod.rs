//! Smooth maps from free numbers onto constrained sets, as in Stan, with their log Jacobians and their inverses.
//!
//! They are composed from maps, running sums and scatters, on any backend.

mod bounds;
mod factors;
mod tape;
mod vectors;

use crate::map_step::IS_NAN;
use crate::op::arrays::convert;
use crate::{Array, Backend, DType, Dims, Layout, Memory, Result, Typed, View, error::fail, setup};
use tape::{Node, Tape};

/// A set of numbers, vectors or matrices, and the map onto it from free numbers `x`.
///
/// Vectors and matrices lie along the last axes, and any axes before those are a batch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constraint {
    /// Above a bound: `lower + exp(x)`.
    Lower(f64),
    /// Below a bound: `upper - exp(x)`.
    Upper(f64),
    /// Between two bounds: `lower + (upper - lower) expit(x)`.
    Between(f64, f64),
    /// K rising numbers, from the first and the logs of the gaps.
    Ordered,
    /// K rising positive numbers, from the logs of the first and of the gaps.
    PositiveOrdered,
    /// K positive numbers that sum to 1, from K - 1 by stick-breaking. Zeros give equal shares.
    Simplex,
    /// A lower triangular K x K matrix with a positive diagonal, from its K (K + 1) / 2 entries row by row, with logs
    /// on the diagonal.
    CholeskyFactorCov,
    /// The same with rows of length 1, from the `atanh` of K (K - 1) / 2 partial correlations, row by row.
    CholeskyFactorCorr,
}

/// What to compute of a [`Constraint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transform {
    /// From free numbers to the constrained value.
    Constrain,
    /// From free numbers to the log of that map's absolute Jacobian determinant. It has one number for each number,
    /// vector or matrix.
    LogJacobian,
    /// From a value to its free numbers. Those of a value that is not strictly inside the set are NaN.
    Unconstrain,
}

/// The shapes of one call.
struct Plan {
    /// The axes before those of one value.
    batch: Dims,
    result: Dims,
    /// The K of a vector or a matrix.
    size: usize,
}

impl Constraint {
    /// Computes a `transform` of a float array, in its type, without waiting for the device.
    pub fn apply<M: Memory>(
        self,
        transform: Transform,
        backend: &dyn Backend<Memory = M>,
        input: &View<'_, M>,
    ) -> Result<Array<M>> {
        let result = self.record(transform, backend, input).and_then(|(plan, tape, result)| {
            Ok(in_type(backend, tape.into_value(result), input.dtype())?.reshaped(&plan.result))
        });
        result.map_err(|error| error.within(self.name()))
    }

    /// The gradient in `input` of the sum of that result times `upstream`, which broadcasts to the result's shape.
    pub fn gradient<M: Memory>(
        self,
        transform: Transform,
        backend: &dyn Backend<Memory = M>,
        input: &View<'_, M>,
        upstream: &View<'_, M>,
    ) -> Result<Array<M>> {
        let gradient = self.record(transform, backend, input).and_then(|(plan, tape, result)| {
            setup::require(backend, [upstream.dtype()])?;
            setup::check_upstream(upstream.shape(), &plan.result)?;
            let upstream = convert(backend, upstream, input.dtype().computed_in(), &plan.result)?;
            Ok(in_type(backend, tape.gradient(result, upstream)?, input.dtype())?.reshaped(input.shape()))
        });
        gradient.map_err(|error| error.within(self.name()))
    }

    /// [`Transform::Unconstrain`], which waits for the device, and gives a [domain error](crate::Error::is_domain) that
    /// names the first value outside the set.
    pub fn checked_unconstrain<M: Memory>(
        self,
        backend: &dyn Backend<Memory = M>,
        y: &View<'_, M>,
    ) -> Result<Array<M>> {
        let x = self.apply(Transform::Unconstrain, backend, y)?;
        let nans = |shape: &[usize]| -> Result<Vec<f64>> {
            let counts = IS_NAN.run(backend, &[x.view()], y.dtype().computed_in(), shape)?;
            Ok(backend.download(&counts.view())?.view().to_f64())
        };
        // One number leaves the device unless a value is bad.
        if nans(&[])? == [0.0] {
            return Ok(x);
        }
        let batch = Layout::contiguous(&y.shape()[..y.shape().len() - self.axes()]);
        let each = nans(&[batch.shape(), &[1][..self.axes().min(1)]].concat())?;
        let first = each.iter().position(|&count| count > 0.0).expect("some count is positive");
        let place = |(&len, &stride): (&usize, &isize)| first / stride as usize % len;
        let index: Vec<_> = batch.shape().iter().zip(batch.strides()).map(place).collect();
        let at = if index.is_empty() { String::new() } else { format!("{index:?}") };
        fail!(Domain, "{}: y{at} must be {}", self.name(), self.text())
    }

    /// How many last axes one value has: 0 for bounds, 1 for vectors and 2 for matrices.
    pub fn axes(self) -> usize {
        match self {
            Self::Lower(_) | Self::Upper(_) | Self::Between(..) => 0,
            Self::Ordered | Self::PositiveOrdered | Self::Simplex => 1,
            Self::CholeskyFactorCov | Self::CholeskyFactorCorr => 2,
        }
    }

    /// The name, as errors spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lower(_) => "lower",
            Self::Upper(_) => "upper",
            Self::Between(..) => "between",
            Self::Ordered => "ordered",
            Self::PositiveOrdered => "positive_ordered",
            Self::Simplex => "simplex",
            Self::CholeskyFactorCov => "cholesky_factor_cov",
            Self::CholeskyFactorCorr => "cholesky_factor_corr",
        }
    }

    /// What completes "must be" in an error.
    fn text(self) -> String {
        match self {
            Self::Lower(lower) => format!("finite and above {lower}"),
            Self::Upper(upper) => format!("finite and below {upper}"),
            Self::Between(lower, upper) => format!("in ({lower}, {upper})"),
            Self::Ordered => "finite and strictly rising".into(),
            Self::PositiveOrdered => "positive, finite and strictly rising".into(),
            Self::Simplex => "positive, with a sum of 1".into(),
            Self::CholeskyFactorCov => "finite and lower triangular, with a positive diagonal".into(),
            Self::CholeskyFactorCorr => {
                "lower triangular, with a positive diagonal and rows of length 1".into()
            }
        }
    }

    /// How many free numbers a value of this `size` has.
    fn free_len(self, size: usize) -> usize {
        match self {
            Self::Simplex => size - 1,
            Self::CholeskyFactorCov => size * (size + 1) / 2,
            Self::CholeskyFactorCorr => size * (size - 1) / 2,
            _ => size,
        }
    }

    fn plan(self, transform: Transform, shape: &[usize]) -> Result<Plan> {
        let (axes, is_inverse) = (self.axes(), transform == Transform::Unconstrain);
        let (batch, own) =
            shape.split_at(shape.len().saturating_sub(if is_inverse { axes } else { axes.min(1) }));
        let size = match (axes, is_inverse, own) {
            (0, ..) => 1,
            (1, true, &[size @ 1..=usize::MAX]) => size,
            (2, true, &[size @ 1..=usize::MAX, columns]) if size == columns => size,
            (_, true, _) => fail!(
                Shape,
                "y has shape {shape:?}, but must be [..{}] with K at least 1",
                ", K".repeat(axes)
            ),
            (_, false, &[len]) => {
                let near = if axes == 1 { len } else { len.saturating_mul(2).isqrt() };
                let Some(size) = (near.max(1)..=near + 1).find(|&size| self.free_len(size) == len) else {
                    fail!(Shape, "x has shape {shape:?}, but no value has {len} free numbers");
                };
                size
            }
            _ => fail!(Shape, "x needs an axis for its free numbers"),
        };
        let own = match transform {
            Transform::Constrain => vec![size; axes],
            Transform::LogJacobian => Vec::new(),
            Transform::Unconstrain => vec![self.free_len(size); axes.min(1)],
        };
        Ok(Plan { batch: batch.into(), result: [batch, &own].concat().into(), size })
    }

    /// Runs the steps of a transform, and gives the node of its result.
    fn record<'a, M: Memory>(
        self,
        transform: Transform,
        backend: &'a dyn Backend<Memory = M>,
        input: &View<'_, M>,
    ) -> Result<(Plan, Tape<'a, M>, Node)> {
        if !input.dtype().is_float() {
            fail!(Argument, "the input is {}, but must have a float type", input.dtype());
        }
        setup::require(backend, [input.dtype()])?;
        let plan = self.plan(transform, input.shape())?;
        let (mut tape, size) = (Tape::new(backend, input, plan.batch.len())?, plan.size);
        let result = match self {
            Self::Lower(lower) => bounds::one_sided(&mut tape, transform, lower, 1.0),
            Self::Upper(upper) => bounds::one_sided(&mut tape, transform, upper, -1.0),
            Self::Between(lower, upper) => bounds::between(&mut tape, transform, [lower, upper]),
            Self::Ordered => vectors::ordered(&mut tape, transform, size, false),
            Self::PositiveOrdered => vectors::ordered(&mut tape, transform, size, true),
            Self::Simplex => vectors::simplex(&mut tape, transform, size, input.dtype()),
            Self::CholeskyFactorCov => factors::covariance(&mut tape, transform, size),
            Self::CholeskyFactorCorr => factors::correlation(&mut tape, transform, size, input.dtype()),
        }?;
        Ok((plan, tape, result))
    }
}

fn in_type<M: Memory>(backend: &dyn Backend<Memory = M>, x: Array<M>, dtype: DType) -> Result<Array<M>> {
    if x.dtype() == dtype { Ok(x) } else { convert(backend, &x.view(), dtype, x.shape()) }
}
