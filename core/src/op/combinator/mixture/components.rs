//! The components of one call: their parameters and their normalised weights.

use super::Mixing;
use crate::map_step::{MapStep, X};
use crate::op::arrays::{self, Cast};
use crate::op::call::{given, required};
use crate::op::formula::{Formula, first};
use crate::op::traits::of_parameters;
use crate::op::{Arg, ArgSet, Density, Op, Options, diagnose, map};
use crate::real::select;
use crate::stats::{Kind, Statistic};
use crate::{Array, Backend, DType, Dims, Memory, Result, Typed, View, broadcast_shapes, error::fail, setup};

/// The gradients in the outcome or level, in the weights and in each parameter, where they are wanted. It may end early.
pub(in crate::op) type Gradients<M> = Vec<Option<Array<M>>>;

/// What every op of a mixture knows of the components' family.
pub(in crate::op) struct Family {
    pub mixing: Mixing,
    /// The outcome or the level.
    pub point: Option<Arg>,
    /// It takes a point and the parameters, and gives 0 where they are valid.
    checks: Formula,
}

impl Family {
    pub fn of<D: Density<N>, const N: usize>(mixing: Mixing, point: Option<Arg>) -> Self {
        let args = [&[point.unwrap_or(Arg::real("y"))], &D::ARGS[1..]].concat();
        let rules = |args: &[X]| of_parameters(D::rules(first(args)));
        Self {
            mixing,
            point,
            checks: Formula::checked(D::NAME.into(), &args, |args, _| args[0].lit(0.0), rules),
        }
    }

    /// The number of parameters, with the logits or weights.
    pub fn len(&self) -> usize {
        self.checks.args.len() - 1
    }
}

/// The shape `[.., K]` that the arguments broadcast to, and `[.., 1]`.
pub(in crate::op) fn terms<T: Typed>(specs: &[Arg], args: &[Option<T>]) -> Result<(Dims, Dims)> {
    let named: Vec<_> = given(args).map(|(index, arg)| (specs[index].name(), arg.shape())).collect();
    let terms = broadcast_shapes(&named)?;
    let [rows @ .., 1..=usize::MAX] = &terms[..] else {
        fail!(Shape, "the arguments have shape {terms:?}, but need a last axis of at least one component");
    };
    let rows = [rows, &[1]].concat().into();
    Ok((terms, rows))
}

/// A weight over the largest of its row, and the log of that. The inputs are those two, and 1 for logits or else 0.
fn relative(x: &[X]) -> [X; 2] {
    let (is_logit, ratio, gap) = (x[2].eq(1.0), select(x[0].ge(0.0), x[0] / x[1], f64::NAN), x[0] - x[1]);
    [select(is_logit, gap.exp(), ratio), select(is_logit, gap, ratio.ln())]
}

static RELATIVE: MapStep = MapStep::new("mixture_relative", |x| relative(x)[0]);
/// The arrays of [`Components`], from the inputs of [`relative`] and the sum of its results.
static NORMALISED: MapStep<[X; 4]> = MapStep::new("mixture_weights", |x| {
    let ([ratio, ln_ratio], ln_total) = (relative(x), x[3].ln());
    let ln_scale = select(x[2].eq(1.0), ln_ratio, -x[1].ln()) - ln_total;
    [
        ratio / x[3],
        ln_ratio - ln_total,
        ln_scale,
        select((ln_ratio - ln_total).eq(f64::NEG_INFINITY), 0.0, 1.0),
    ]
});
/// From a factor, a slope, its row's drift and the log scale.
static PROJECTED: MapStep =
    MapStep::new("mixture_weight_gradient", |x| select(x[0].eq(0.0), 0.0, x[0] * (x[1] - x[2] * x[3].exp())));

pub(in crate::op) struct Components<'a, M: Memory> {
    pub backend: &'a dyn Backend<Memory = M>,
    /// The type to compute in.
    pub dtype: DType,
    /// The shape of a result, `[.., 1]`.
    pub rows: Dims,
    /// The number of components.
    pub len: usize,
    family: &'a Family,
    /// The logits or weights as they were given, then the parameters.
    args: Vec<Cast<'a, M>>,
    /// The weights, which sum to 1, or are NaN for a whole row.
    pub shares: Array<M>,
    pub ln_shares: Array<M>,
    /// The log of the slope of each share in its own logit or weight, were their sum fixed.
    pub ln_scales: Array<M>,
    /// 0 for a component with no weight, else 1.
    pub present: Array<M>,
}

impl<'a, M: Memory> Components<'a, M> {
    /// `args` are the logits or weights, then the parameters.
    pub fn new(
        backend: &'a dyn Backend<Memory = M>,
        family: &'a Family,
        args: &[Option<View<'a, M>>],
        dtype: DType,
        rows: &[usize],
    ) -> Result<Self> {
        let len = given(args).filter_map(|(_, arg)| arg.shape().last().copied()).max().unwrap_or(1);
        let specs =
            [family.mixing.arg()].into_iter().chain(family.checks.args[1..family.len()].iter().copied());
        let args = specs.enumerate().map(|(index, spec)| cast(backend, spec, required(args, index), dtype));
        let args = args.collect::<Result<Vec<_>>>()?;

        let shape = broadcast_shapes(&[("the weights", args[0].view().shape()), ("a row", &[len])])?;
        let weights = args[0].view().broadcast_to(&shape);
        let largest = largest(backend, &weights)?;
        let is_logit = setup::filled(backend, f64::from(family.mixing == Mixing::Logits), dtype, &[])?;
        let mut inputs = vec![weights, largest.view(), is_logit.view()];
        let total = RELATIVE.run(backend, &inputs, dtype, largest.shape())?;
        inputs.push(total.view());
        let arrays = NORMALISED.run_all(backend, &inputs, dtype, &shape)?;
        let Ok([shares, ln_shares, ln_scales, present]) = <[_; 4]>::try_from(arrays) else { unreachable!() };
        Ok(Self {
            backend,
            dtype,
            rows: rows.into(),
            len,
            family,
            args,
            shares,
            ln_shares,
            ln_scales,
            present,
        })
    }

    /// An argument in the type to compute in, unless it holds exact counts.
    pub fn cast<'b>(&self, spec: Arg, arg: &View<'b, M>) -> Result<Cast<'b, M>> {
        cast(self.backend, spec, arg, self.dtype)
    }

    pub fn parameters(&self) -> impl Iterator<Item = View<'_, M>> {
        self.args[1..].iter().map(Cast::view)
    }

    /// The arguments of one of the family's ops.
    pub fn arguments<'b>(&'b self, point: Option<View<'b, M>>) -> Vec<Option<View<'b, M>>> {
        point.into_iter().chain(self.parameters()).map(Some).collect()
    }

    /// The value of such an op for each component.
    pub fn each(&self, op: &Op, point: Option<View<'_, M>>) -> Result<Array<M>> {
        Ok(op
            .run(self.backend, &self.arguments(point), None, &Options::default())?
            .value
            .expect("not skipped"))
    }

    /// Adds its `wanted` gradients to `gradients`, whose positions both have. `upstream` is called only if there are any.
    pub fn add_gradients(
        &self,
        gradients: &mut Gradients<M>,
        (op, point): (&Op, Option<View<'_, M>>),
        wanted: ArgSet,
        upstream: impl FnOnce() -> Result<Array<M>>,
    ) -> Result<()> {
        gradients.resize_with(self.family.len() + 1, || None);
        let own = |index: usize| index.saturating_sub(2 - usize::from(point.is_some()));
        let wanted: Vec<_> = wanted.iter().filter(|&index| index != 1).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let options =
            Options::default().skip_value().wanted(wanted.iter().map(|&index| own(index)).collect());
        let mut outputs =
            op.run(self.backend, &self.arguments(point.clone()), Some(&upstream()?.view()), &options)?;
        for index in wanted {
            gradients[index] =
                arrays::add(self.backend, [gradients[index].take(), outputs.gradients[own(index)].take()])?;
        }
        Ok(())
    }

    /// The gradient in the logits or weights. `slopes` are a result's in each share: times the share, and times its scale.
    ///
    /// The former sum to 0 but for rounding. Taking that drift off restores the digits of a share that is nearly 1.
    pub fn weight_gradient(&self, factor: &View<'_, M>, slopes: &[Array<M>]) -> Result<Array<M>> {
        let drift = arrays::convert(self.backend, &slopes[0].view(), self.dtype, &self.rows)?;
        let inputs = [factor.clone(), slopes[1].view(), drift.view(), self.ln_scales.view()];
        PROJECTED.run(self.backend, &inputs, self.dtype, self.args[0].view().shape())
    }

    /// The shape `[.., K]` of all terms.
    pub fn terms(&self) -> Dims {
        [&self.rows[..self.rows.len() - 1], &[self.len]].concat().into()
    }

    /// For each component, 0 if it is valid or has no weight, and else NaN.
    pub fn faults(&self) -> Result<Array<M>> {
        let outputs =
            map::run(&self.family.checks, self.backend, &self.masked(None), None, &Options::default())?;
        Ok(outputs.value.expect("not skipped"))
    }

    /// Fails on the first rule that is broken.
    pub fn check(&self, point: Option<View<'_, M>>) -> Result<()> {
        let spec = self.family.mixing.arg();
        spec.check(self.backend, &self.args[0].view(), None, &[])?;
        if arrays::has_nan(self.backend, &self.shares)? {
            fail!(Domain, "each row of {} must give some component a weight above 0", spec.name());
        }
        diagnose::check(&self.family.checks, self.backend, &self.masked(point))
    }

    /// The arguments of the family's checks.
    fn masked<'b>(&'b self, point: Option<View<'b, M>>) -> Vec<Option<View<'b, M>>> {
        let mut args = self.arguments(point.or(Some(self.present.view())));
        args.push(Some(self.present.view()));
        args
    }
}

fn cast<'a, M: Memory>(
    backend: &dyn Backend<Memory = M>,
    spec: Arg,
    arg: &View<'a, M>,
    dtype: DType,
) -> Result<Cast<'a, M>> {
    let is_exact = spec.is_discrete() && !arg.dtype().is_float();
    Cast::new(backend, arg.clone(), if is_exact { arg.dtype() } else { dtype })
}

/// The largest element of each row, `[.., 1]`.
pub(super) fn largest<M: Memory>(backend: &dyn Backend<Memory = M>, x: &View<'_, M>) -> Result<Array<M>> {
    Ok(Statistic::new(Kind::Max).axes(&[-1]).keepdims(true).run(backend, x)?.value)
}
