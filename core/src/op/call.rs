//! What goes into a call of an op, and what comes out.

use std::collections::BTreeMap;

use super::{Arg, ArgSet};
use crate::{Array, DType, Dims, Host, Result, Typed, error::fail, resolve_axes};

/// What to compute. The default is the pointwise value, unchecked, with no gradient.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The axes to sum the value over, which stay at length 1. An empty list means all.
    pub sum: Option<Vec<isize>>,
    /// The parameters, if terms that are constant in them may be dropped. The cdfs drop nothing.
    pub propto: Option<ArgSet>,
    /// The arguments to give a gradient for.
    pub wanted: ArgSet,
    /// Whether to leave the value out, as a backward pass does.
    pub skip_value: bool,
    /// Whether a value outside a density's domain is an error and not NaN. This waits for the device.
    pub checked: bool,
    /// Whether to give each term's second derivatives in the wanted arguments. See [`Outputs::hessian`].
    pub hessian: bool,
}

impl Options {
    /// Sums over these axes, or over all if there are none.
    #[must_use]
    pub fn sum(self, axes: &[isize]) -> Self {
        Self { sum: Some(axes.to_vec()), ..self }
    }

    /// Allows dropping terms that are constant in these arguments.
    #[must_use]
    pub fn propto(self, parameters: ArgSet) -> Self {
        Self { propto: Some(parameters), ..self }
    }

    /// Asks for the gradients in these arguments.
    #[must_use]
    pub fn wanted(self, wanted: ArgSet) -> Self {
        Self { wanted, ..self }
    }

    /// Leaves the value out.
    #[must_use]
    pub fn skip_value(self) -> Self {
        Self { skip_value: true, ..self }
    }

    /// Turns values outside the domain into errors.
    #[must_use]
    pub fn checked(self) -> Self {
        Self { checked: true, ..self }
    }

    /// Asks for each term's second derivatives in the wanted arguments.
    #[must_use]
    pub fn hessian(self) -> Self {
        Self { hessian: true, ..self }
    }
}

/// The types and shapes that a call will give.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The type of the value and of all gradients.
    pub dtype: DType,
    /// The shape of the value. A gradient has the shape of its argument.
    pub shape: Dims,
    /// The shape of the value before any sum.
    pub terms: Dims,
}

impl Plan {
    /// For terms of this type and shape, under any sum that `options` asks for.
    pub(super) fn of_terms(mut dtype: DType, terms: Dims, options: &Options) -> Result<Self> {
        let mut shape = terms.clone();
        if let Some(axes) = &options.sum {
            resolve_axes(axes, terms.len())?.iter().for_each(|&axis| shape[axis] = 1);
            dtype = dtype.computed_in();
        }
        Ok(Self { dtype, shape, terms })
    }
}

/// The results of a call.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outputs<M = Host> {
    /// The value, unless it was skipped.
    pub value: Option<Array<M>>,
    /// For each argument, if it was wanted, the gradient of the sum of the value times the upstream gradient.
    pub gradients: Vec<Option<Array<M>>>,
    /// By pairs of positions in rising order.
    pub(super) hessian: BTreeMap<[usize; 2], Array<M>>,
}

impl<M> Outputs<M> {
    pub(super) fn new(value: Option<Array<M>>, gradients: Vec<Option<Array<M>>>) -> Self {
        Self { value, gradients, hessian: BTreeMap::new() }
    }

    /// With [`Options::hessian`], the second derivative in the wanted arguments at `a` and `b`, in either order.
    ///
    /// It is that of each term times its weight and upstream gradient. It is never summed, so its shape is
    /// [`Plan::terms`]. Of the ops of [`Kind::Rows`](super::Kind::Rows), only `ordered_logistic` has one, and not in `c`.
    pub fn hessian(&self, a: usize, b: usize) -> Option<&Array<M>> {
        self.hessian.get(&[a.min(b), a.max(b)])
    }

    /// Moves out what [`hessian`](Self::hessian) borrows.
    pub fn take_hessian(&mut self, a: usize, b: usize) -> Option<Array<M>> {
        self.hessian.remove(&[a.min(b), a.max(b)])
    }
}

/// The arguments that were given, with their positions.
pub(super) fn given<T>(args: &[Option<T>]) -> impl Iterator<Item = (usize, &T)> + Clone {
    args.iter().enumerate().filter_map(|(index, arg)| Some((index, arg.as_ref()?)))
}

/// The type and shape of each argument, which is all that a plan needs.
pub(super) fn types_of<T: Typed>(args: &[Option<T>]) -> Vec<Option<(DType, Dims)>> {
    args.iter().map(|arg| arg.as_ref().map(|arg| (arg.dtype(), arg.shape().into()))).collect()
}

/// The argument at `index`, which [`validate`] has found to be there.
pub(super) fn required<T>(args: &[Option<T>], index: usize) -> &T {
    args[index].as_ref().expect("required arguments were checked")
}

/// Refuses missing arguments and impossible gradients.
pub(super) fn validate<T>(specs: &[Arg], args: &[Option<T>], options: &Options) -> Result<()> {
    let named = options.wanted.iter().chain(options.propto.unwrap_or_default().iter());
    if let Some(index) = given(args).map(|(index, _)| index).chain(named).find(|&index| index >= specs.len())
    {
        fail!(Argument, "there is no argument at position {index}");
    }
    for (index, spec) in specs.iter().enumerate() {
        let wanted = options.wanted.contains(index);
        if args.get(index).is_none_or(Option::is_none) && (wanted || !spec.is_optional()) {
            fail!(Argument, "the argument {} is missing", spec.name());
        }
        if wanted && spec.is_discrete() {
            fail!(Argument, "{} takes whole numbers, so it has no gradient", spec.name());
        }
    }
    Ok(())
}

/// The narrowest float type that holds every float argument; f64 if there is none.
pub(crate) fn common_type<T: Typed>(args: &[Option<T>]) -> DType {
    let floats = given(args).map(|(_, arg)| arg.dtype()).filter(|dtype| dtype.is_float());
    floats.reduce(|a, b| if a == b { a } else { a.computed_in().max(b.computed_in()) }).unwrap_or(DType::F64)
}
