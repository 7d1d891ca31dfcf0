//! Densities with one term for each row: a few steps that find a row's totals, then one sum along it.

mod categorical;
mod dirichlet;
mod multi_normal;
mod ordered;

use super::call::{common_type, given, required};
use super::formula::Formula;
use super::linear::{self, BETA_ARG, X_ARG};
use super::pointwise::Pass;
use super::{Arg, ArgSet, Body, Kind, Op, Options, Outputs, Plan, arrays, diagnose};
use crate::density::rows as formulas;
use crate::{
    Array, Backend, DType, Dims, Memory, Result, Typed, View, broadcast_shapes, error::fail, resolve_axes,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Dirichlet,
    MultiNormal,
    Ordered,
    OrderedGlm,
    CategoricalGlm,
}

impl Op {
    /// `dirichlet_lpdf` of `y` and `alpha`, both `[.., K]`.
    pub fn dirichlet() -> &'static Self {
        Self::rows::<0>("dirichlet_lpdf", Family::Dirichlet)
    }

    /// `multi_normal_cholesky_lpdf` of `y` and `mu`, both `[.., K]`, and the lower triangular `L`, `[.., K, K]`.
    pub fn multi_normal_cholesky() -> &'static Self {
        Self::rows::<1>("multi_normal_cholesky_lpdf", Family::MultiNormal)
    }

    /// `ordered_logistic_lpmf` of `y` and `eta`, both `[..]`, and the rising cut points `c`, `[.., J]`.
    pub fn ordered_logistic() -> &'static Self {
        Self::rows::<2>("ordered_logistic_lpmf", Family::Ordered)
    }

    /// `ordered_logistic_glm_lpmf` of `y`, `[N]`, with `x`, `[N, K]`, `beta`, `[K]`, and `c`, `[J]`.
    pub fn ordered_logistic_glm() -> &'static Self {
        Self::rows::<3>("ordered_logistic_glm_lpmf", Family::OrderedGlm)
    }

    /// `categorical_logit_glm_lpmf` of `y`, `[N]`, with `x`, `[N, K]`, `alpha`, `[C]`, and `beta`, `[K, C]`.
    pub fn categorical_logit_glm() -> &'static Self {
        Self::rows::<4>("categorical_logit_glm_lpmf", Family::CategoricalGlm)
    }

    fn rows<const KEY: usize>(name: &str, family: Family) -> &'static Self {
        let args = || family.args().iter().map(|&(arg, _)| arg).collect();
        Self::once::<[Family; KEY]>(Kind::Rows, || Self {
            name: name.into(),
            kind: Kind::Rows,
            args: args(),
            body: Body::Rows(family),
        })
    }

    /// How many last axes of the argument at `index` belong to one term. The axes before them broadcast, and are
    /// those of the value. This is 0 for every argument unless the op is of [`Kind::Rows`].
    pub fn row_axes(&self, index: usize) -> usize {
        if let Body::Rows(family) = self.body {
            family.args().get(index).map_or(0, |&(_, axes)| axes)
        } else {
            0
        }
    }
}

impl Family {
    /// Each argument with its [`Op::row_axes`].
    fn args(self) -> &'static [(Arg, usize)] {
        use formulas::{categorical, dirichlet, multi_normal, ordered};
        const WEIGHTS: (Arg, usize) = (Arg::WEIGHTS, 0);
        match self {
            Self::Dirichlet => &[(dirichlet::Y, 1), (dirichlet::ALPHA, 1), WEIGHTS],
            Self::MultiNormal => {
                &[(multi_normal::Y, 1), (multi_normal::MU, 1), (multi_normal::FACTOR, 2), WEIGHTS]
            }
            Self::Ordered => &[(ordered::Y, 0), (ordered::ETA, 0), (ordered::CUTS, 1), WEIGHTS],
            Self::OrderedGlm => {
                &[(ordered::Y, 0), (X_ARG, 1), (BETA_ARG, 1), (ordered::CUTS, 1), (Arg::OFFSET, 0), WEIGHTS]
            }
            Self::CategoricalGlm => &[
                (categorical::Y, 0),
                (X_ARG, 1),
                (categorical::ALPHA, 1),
                (BETA_ARG, 2),
                (Arg::OFFSET, 1),
                WEIGHTS,
            ],
        }
    }

    /// The length of the row that the terms are summed along.
    fn row_len<T: Typed>(self, args: &[Option<T>]) -> Result<usize> {
        let (shape, name) =
            (|index| required(args, index).shape(), |index: usize| self.args()[index].0.name());
        // The argument that sets the length, and those that must match it or, for the second list, broadcast to it.
        let (leader, equal, broadcast): (_, &[usize], &[usize]) = match self {
            Self::Dirichlet => (0, &[], &[1]),
            Self::MultiNormal => (2, &[0], &[1]),
            Self::Ordered => (2, &[], &[]),
            Self::OrderedGlm => (3, &[], &[]),
            Self::CategoricalGlm => (3, &[], &[2, 4]),
        };
        let Some(&len) = shape(leader).last().filter(|&&len| len > 0) else {
            fail!(
                Shape,
                "{} has shape {:?}, but needs a last axis of at least one element",
                name(leader),
                shape(leader)
            );
        };
        for (index, arg) in given(args) {
            let last = arg.shape().last().copied().unwrap_or(1);
            if last != len && (equal.contains(&index) || broadcast.contains(&index) && last != 1) {
                fail!(Shape, "{} has rows of {last}, but {} has rows of {len}", name(index), name(leader));
            }
        }
        match self {
            Self::MultiNormal if !shape(2).ends_with(&[len, len]) => {
                fail!(Shape, "L has shape {:?}, but must be square", shape(2))
            }
            Self::OrderedGlm if shape(2).len() != 1 => {
                fail!(Shape, "beta has shape {:?}, but must be a vector", shape(2))
            }
            Self::CategoricalGlm if shape(1).len() != 2 || shape(3).len() != 2 => {
                fail!(
                    Shape,
                    "x has shape {:?} and beta {:?}, but they must be [N, K] and [K, C]",
                    shape(1),
                    shape(3)
                )
            }
            Self::OrderedGlm => linear::product_shape(shape(1), shape(2)).map(|_| len),
            Self::CategoricalGlm => linear::product_shape(shape(1), shape(3)).map(|_| len),
            _ => Ok(len),
        }
    }

    pub fn plan<T: Typed>(self, args: &[Option<T>], options: &Options) -> Result<Plan> {
        self.row_len(args)?;
        let leading = given(args).map(|(index, arg)| {
            let (spec, axes) = self.args()[index];
            (spec.name(), &arg.shape()[..arg.shape().len().saturating_sub(axes)])
        });
        let terms = broadcast_shapes(&leading.collect::<Vec<_>>())?;
        let mut shape = terms.clone();
        if let Some(axes) = &options.sum {
            resolve_axes(axes, terms.len())?.iter().for_each(|&axis| shape[axis] = 1);
        }
        Ok(Plan { dtype: common_type(args).computed_in(), shape, terms })
    }

    pub fn run<M: Memory>(
        self,
        backend: &dyn Backend<Memory = M>,
        args: &[Option<View<'_, M>>],
        upstream: Option<&View<'_, M>>,
        options: &Options,
    ) -> Result<Outputs<M>> {
        let (plan, len) = (self.plan(args, options)?, self.row_len(args)?);
        let call = Call { family: self, backend, args, upstream, options, dtype: plan.dtype, plan, len };
        let outputs = match self {
            Self::Dirichlet => dirichlet::run(&call),
            Self::MultiNormal => multi_normal::run(&call),
            Self::Ordered => ordered::run(&call),
            Self::OrderedGlm => ordered::run_glm(&call),
            Self::CategoricalGlm => categorical::run(&call),
        }?;
        let shaped = |(index, gradient): (usize, Option<Array<M>>)| {
            Some(gradient.filter(|_| options.wanted.contains(index))?.reshaped(required(args, index).shape()))
        };
        let value = outputs.value.map(|value| value.reshaped(&call.plan.shape));
        Ok(Outputs { value, gradients: outputs.gradients.into_iter().enumerate().map(shaped).collect() })
    }
}

/// A call that has been planned.
struct Call<'a, M: Memory> {
    family: Family,
    backend: &'a dyn Backend<Memory = M>,
    args: &'a [Option<View<'a, M>>],
    upstream: Option<&'a View<'a, M>>,
    options: &'a Options,
    plan: Plan,
    dtype: DType,
    /// Of a row.
    len: usize,
}

/// An argument of a row's terms, and the op's arguments that it depends on.
type Input<'a, M> = (Option<View<'a, M>>, &'a [usize]);

impl<'a, M: Memory> Call<'a, M> {
    /// The argument at `index`, with an axis for the row if it has none.
    fn arg(&self, index: usize) -> Option<View<'a, M>> {
        let arg = self.args.get(index)?.as_ref()?;
        Some(if self.family.args()[index].1 == 0 || arg.shape().is_empty() {
            lifted(arg)
        } else {
            arg.clone()
        })
    }

    fn required(&self, index: usize) -> View<'a, M> {
        self.arg(index).expect("required arguments were checked")
    }

    fn weights(&self) -> Option<View<'a, M>> {
        self.arg(self.family.args().len() - 1)
    }

    /// Whether some rows may count for nothing.
    fn masks(&self) -> bool {
        self.upstream.is_some() || self.weights().is_some()
    }

    fn wants(&self, index: usize) -> bool {
        self.options.wanted.contains(index)
    }

    fn number(&self, value: f64) -> Result<Array<M>> {
        arrays::numbers(self.backend, self.dtype, [value].into_iter())
    }

    /// The positions along a row.
    fn indices(&self) -> Result<Array<M>> {
        arrays::numbers(self.backend, self.dtype, (0..self.len).map(|index| index as f64))
    }

    fn apply<const N: usize>(&self, op: &Op, inputs: [View<'_, M>; N], shape: &[usize]) -> Result<Array<M>> {
        arrays::apply(self.backend, op, inputs, self.dtype, shape)
    }

    /// Sums `term` along the rows. The gradients are those in the inputs, then in the weights.
    ///
    /// If a checked call meets a bad value, the op's arguments are checked first, and then `explain` is run.
    fn sum(
        &self,
        term: &Op,
        inputs: &[Input<'_, M>],
        explain: impl FnOnce() -> Result<()>,
    ) -> Result<Outputs<M>> {
        let weights = [self.family.args().len() - 1];
        let inputs = [inputs, &[(self.weights(), &weights[..])]].concat();
        let through = |set: ArgSet| {
            (0..inputs.len()).filter(|&i| inputs[i].1.iter().any(|&arg| set.contains(arg))).collect()
        };
        let rank = self.plan.terms.len();
        let summed = (0..rank).filter(|&axis| self.plan.shape[axis] != self.plan.terms[axis]).chain([rank]);
        let options = Options {
            sum: Some(summed.map(|axis| axis as isize).collect()),
            propto: self.options.propto.map(through),
            wanted: through(self.options.wanted),
            ..*self.options
        };
        let args: Vec<_> = inputs.iter().map(|(view, _)| view.clone()).collect();
        let pass = Pass::new(term.formula(), &args, self.upstream.is_some(), &options)?;
        let (outputs, suspect) =
            pass.map(term.formula(), self.backend, &args, self.upstream.map(lifted).as_ref())?;
        if suspect {
            self.check_domains()?;
            explain()?;
            let is_lifted = |&i: &usize| {
                args[i].as_ref().is_some_and(|arg| arg.shape().last() == Some(&1) && self.len > 1)
            };
            diagnose::check_lifted(
                term.formula(),
                self.backend,
                &args,
                (0..args.len()).filter(is_lifted).collect(),
            )?;
        }
        Ok(outputs)
    }

    fn check_domains(&self) -> Result<()> {
        let weights = self.args.get(self.family.args().len() - 1).cloned().flatten();
        for (index, arg) in given(self.args) {
            let (spec, axes) = self.family.args()[index];
            let weights =
                weights.clone().map(|weights| (0..axes).fold(weights, |weights, _| lifted(&weights)));
            let counted = diagnose::counted(self.backend, weights, arg.shape())?;
            diagnose::check(
                Formula::domain_of(spec),
                self.backend,
                &[Some(arg.clone()), counted.as_ref().map(Array::view)],
            )?;
        }
        Ok(())
    }
}

/// With a last axis of length 1.
fn lifted<'a, M: Memory>(view: &View<'a, M>) -> View<'a, M> {
    view.with(|layout| layout.with_new_axis(layout.shape().len()))
}

/// A shape with its last axis at `len`.
fn with_rows_of(shape: &[usize], len: usize) -> Dims {
    [&shape[..shape.len() - 1], &[len]].concat().into()
}
