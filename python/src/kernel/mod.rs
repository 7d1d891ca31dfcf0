//! What Python asks for, as plain data: an op, a draw or a statistic, with its options.

mod draw;
mod formula;
mod search;
mod statistic;

use std::ops::Deref;

use ogive_core::{Array, DType, Dims, Layout, Result, View};
use ogive_cpu::Cpu;
use serde::Deserialize;

use crate::error::fail;

pub type Type = (DType, Dims);

/// The types of results that no argument decides, such as the mean of integers or an index.
#[derive(Clone, Copy)]
pub struct Types {
    pub float: DType,
    pub integer: DType,
}

impl Default for Types {
    fn default() -> Self {
        Self { float: DType::F64, integer: DType::I64 }
    }
}

pub struct Context {
    pub cpu: Cpu,
    /// Whether a value outside its domain is an error, and not NaN.
    pub checked: bool,
    pub types: Types,
}

/// For each argument, its tangent if it has one.
pub type Direction<'a> = Vec<Option<View<'a>>>;

/// A derivative of a kernel's first result, along each of some directions.
pub struct Derivative<'a> {
    /// Whether that result is wanted, so differentiated.
    pub value: bool,
    /// The arguments for which the gradient of its sum, times any upstream gradient, is wanted.
    pub wanted: &'a [usize],
    pub upstream: Option<View<'a>>,
    pub directions: Vec<Direction<'a>>,
}

pub trait Evaluate {
    fn name(&self) -> &str;

    /// The types of its results.
    fn plan(&self, args: &[Type], types: Types) -> Result<Vec<Type>>;

    fn value(&self, context: &Context, args: &[View<'_>]) -> Result<Vec<Array>>;

    /// The arguments, of the first `count`, in which it has derivatives.
    fn differentiable(&self, count: usize) -> Result<Vec<usize>>;

    /// Fails unless it has a derivative along so many directions, of its gradients or else of its value.
    fn require(&self, directions: usize, _of_gradients: bool) -> Result<()> {
        require_reverse_mode(self.name(), directions)
    }

    /// The value if that is wanted, then the gradients.
    fn derivative(&self, context: &Context, args: &[View<'_>], of: &Derivative<'_>) -> Result<Vec<Array>>;

    /// The kernel that does this one's work for a whole batch, if there is one, with the rank that each argument must
    /// have behind the batch's axes. `args` are those of one example.
    fn batched(&self, _args: &[Type], _directions: usize) -> Result<Option<(Kernel, Vec<usize>)>> {
        Ok(None)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kernel {
    Op(formula::Formula),
    Draw(draw::Draw),
    Statistic(statistic::Statistic),
    Search(search::Search),
}

impl Deref for Kernel {
    type Target = dyn Evaluate + Sync;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Op(kernel) => kernel,
            Self::Draw(kernel) => kernel,
            Self::Statistic(kernel) => kernel,
            Self::Search(kernel) => kernel,
        }
    }
}

fn require_reverse_mode(name: &str, directions: usize) -> Result<()> {
    if directions > 0 {
        fail!(Unsupported, "{name} has only first derivatives, in reverse mode");
    }
    Ok(())
}

/// The same elements in a shape that differs only by axes of length 1.
pub fn with_unit_axes<'a>(view: &View<'a>, shape: &[usize]) -> View<'a> {
    view.with(|layout| {
        let mut own = layout.shape().iter().zip(layout.strides()).filter(|&(&length, _)| length != 1);
        let stride = |&length: &usize| if length == 1 { 0 } else { *own.next().expect("the shapes match").1 };
        Layout::new(shape, &shape.iter().map(stride).collect::<Vec<_>>(), layout.offset())
    })
}

/// Axes of an example of this rank, counted from the end, so that they hold behind the axes of a batch.
fn from_the_end(axes: &[isize], rank: usize) -> Result<Vec<isize>> {
    Ok(ogive_core::resolve_axes(axes, rank)?.iter().map(|&axis| axis as isize - rank as isize).collect())
}

fn given<T: Clone>(args: &[T]) -> Vec<Option<T>> {
    args.iter().cloned().map(Some).collect()
}
