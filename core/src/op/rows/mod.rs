//! Densities with one term for each row.
//!
//! A short row is unrolled into one program. A longer one is first cut down to the few numbers that its term needs:
//! by a lookup, by a backend's kernel that summarises it, or in steps of the other patterns. Second derivatives
//! take those steps at any length, with a tangent beside each array.

mod call;
mod categorical;
mod counts;
mod dirichlet;
mod fused;
mod lkj;
mod multi_normal;
mod ordered;
mod row;
mod summary;
mod unrolled;
mod windows;

use super::call::{common_type, given, required};
use super::linear::{self, BETA_ARG, X_ARG};
use super::{Arg, ArgRole, ArgSet, Body, Kind, Op, Options, Outputs, Plan};
use crate::density::rows as formulas;
use crate::{Array, Backend, DType, Memory, Result, Typed, View, broadcast_shapes, error::fail};
use call::Call;
use row::Cuts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Family {
    Dirichlet,
    MultiNormal,
    Ordered,
    OrderedGlm,
    CategoricalGlm,
    Categorical,
    Multinomial,
    MultinomialLogit,
    DirichletMultinomial,
    Lkj,
}

impl Op {
    /// `dirichlet_lpdf` of `y` and `alpha`, both `[.., K]`.
    pub fn dirichlet() -> &'static Self {
        Self::rows::<0>(Family::Dirichlet)
    }

    /// `multi_normal_cholesky_lpdf` of `y` and `mu`, both `[.., K]`, and the lower triangular `L`, `[.., K, K]`.
    pub fn multi_normal_cholesky() -> &'static Self {
        Self::rows::<1>(Family::MultiNormal)
    }

    /// `ordered_logistic_lpmf` of `y` and `eta`, both `[..]`, and the rising cut points `c`, `[.., J]`.
    pub fn ordered_logistic() -> &'static Self {
        Self::rows::<2>(Family::Ordered)
    }

    /// `ordered_logistic_glm_lpmf` of `y`, `[N]`, with `x`, `[N, K]`, `beta`, `[K]`, and `c`, `[J]`.
    pub fn ordered_logistic_glm() -> &'static Self {
        Self::rows::<3>(Family::OrderedGlm)
    }

    /// `categorical_logit_glm_lpmf` of `y`, `[N]`, with `x`, `[N, K]`, `alpha`, `[C]`, and `beta`, `[K, C]`.
    pub fn categorical_logit_glm() -> &'static Self {
        Self::rows::<4>(Family::CategoricalGlm)
    }

    /// `categorical_logit_lpmf` of `y`, `[..]`, and the logits `beta`, `[.., C]`.
    pub fn categorical_logit() -> &'static Self {
        Self::rows::<5>(Family::Categorical)
    }

    /// `multinomial_lpmf` of the counts `y`, `[.., K]`, their sum `n`, `[..]`, and the chances `theta`, `[.., K]`.
    pub fn multinomial() -> &'static Self {
        Self::rows::<6>(Family::Multinomial)
    }

    /// `multinomial_logit_lpmf` of the counts `y`, `[.., K]`, their sum `n`, `[..]`, and the logits `gamma`, `[.., K]`.
    pub fn multinomial_logit() -> &'static Self {
        Self::rows::<7>(Family::MultinomialLogit)
    }

    /// `dirichlet_multinomial_lpmf` of the counts `y`, `[.., K]`, their sum `n`, `[..]`, and `alpha`, `[.., K]`.
    pub fn dirichlet_multinomial() -> &'static Self {
        Self::rows::<8>(Family::DirichletMultinomial)
    }

    /// `lkj_corr_cholesky_lpdf` of `y`, `[.., K, K]`, the Cholesky factor of a correlation matrix, and `eta`, `[..]`.
    pub fn lkj_corr_cholesky() -> &'static Self {
        Self::rows::<9>(Family::Lkj)
    }

    fn rows<const KEY: usize>(family: Family) -> &'static Self {
        let args = || super::arg::with_outcome(family.args().iter().map(|&(arg, _)| arg));
        Self::once::<[Family; KEY]>(Kind::Rows, || Self {
            name: family.name().into(),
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
    fn name(self) -> &'static str {
        match self {
            Self::Dirichlet => "dirichlet_lpdf",
            Self::MultiNormal => "multi_normal_cholesky_lpdf",
            Self::Ordered => "ordered_logistic_lpmf",
            Self::OrderedGlm => "ordered_logistic_glm_lpmf",
            Self::CategoricalGlm => "categorical_logit_glm_lpmf",
            Self::Categorical => "categorical_logit_lpmf",
            Self::Multinomial => "multinomial_lpmf",
            Self::MultinomialLogit => "multinomial_logit_lpmf",
            Self::DirichletMultinomial => "dirichlet_multinomial_lpmf",
            Self::Lkj => "lkj_corr_cholesky_lpdf",
        }
    }

    /// The positions of a GLM's `x` and `beta`.
    fn design(self) -> Option<[usize; 2]> {
        Some([self.position(ArgRole::Design)?, self.position(ArgRole::Coefficients)?])
    }

    /// The position of the first argument with this role.
    fn position(self, role: ArgRole) -> Option<usize> {
        // Every family's outcome comes first. Its formula lists that as plain data.
        if role == ArgRole::Outcome {
            return Some(0);
        }
        self.args().iter().position(|(arg, _)| arg.role() == role)
    }

    /// The position of an ordered family's cut points, its only parameter with a row.
    fn cuts(self) -> usize {
        let is_cuts = |&(arg, axes): &(Arg, usize)| arg.role() == ArgRole::Parameter && axes == 1;
        self.args().iter().position(is_cuts).expect("the family is ordered")
    }

    /// Each argument with its [`Op::row_axes`].
    fn args(self) -> &'static [(Arg, usize)] {
        use formulas::{categorical, dirichlet, lkj, multi_normal, multinomial, ordered};
        const COUNTS: [(Arg, usize); 2] = [(multinomial::Y, 1), (multinomial::N, 0)];
        const WEIGHTS: (Arg, usize) = (Arg::WEIGHTS, 0);
        match self {
            Self::Dirichlet => &[(dirichlet::Y, 1), (dirichlet::ALPHA, 1), WEIGHTS],
            Self::MultiNormal => {
                &[(multi_normal::Y, 1), (multi_normal::MU, 1), (multi_normal::FACTOR, 2), WEIGHTS]
            }
            Self::Ordered => &[(ordered::Y, 0), (ordered::ETA, 0), (ordered::CUTS, 1), WEIGHTS],
            Self::OrderedGlm => &[
                (ordered::Y, 0),
                (X_ARG, 1),
                (BETA_ARG, 1),
                (ordered::CUTS, 1),
                (ordered::OFFSET, 0),
                WEIGHTS,
            ],
            Self::CategoricalGlm => &[
                (categorical::Y, 0),
                (X_ARG, 1),
                (categorical::ALPHA, 1),
                (BETA_ARG, 2),
                (categorical::OFFSET, 1),
                WEIGHTS,
            ],
            Self::Categorical => &[(categorical::Y, 0), (categorical::BETA, 1), WEIGHTS],
            Self::Multinomial => &[COUNTS[0], COUNTS[1], (multinomial::THETA, 1), WEIGHTS],
            Self::MultinomialLogit => &[COUNTS[0], COUNTS[1], (multinomial::GAMMA, 1), WEIGHTS],
            Self::DirichletMultinomial => &[COUNTS[0], COUNTS[1], (dirichlet::ALPHA, 1), WEIGHTS],
            Self::Lkj => &[(lkj::Y, 2), (lkj::ETA, 0), WEIGHTS],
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
            Self::Categorical => (1, &[], &[]),
            Self::Multinomial | Self::MultinomialLogit | Self::DirichletMultinomial => (0, &[], &[2]),
            Self::Lkj => (0, &[], &[]),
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
            Self::MultiNormal | Self::Lkj if !shape(leader).ends_with(&[len, len]) => {
                fail!(Shape, "{} has shape {:?}, but must be square", name(leader), shape(leader))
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
        let (len, dtype) = (self.row_len(args)?, common_type(args).computed_in());
        if self.args()[0].0.is_discrete() && dtype == DType::F32 && len >> f32::MANTISSA_DIGITS > 0 {
            fail!(TooLarge, "a row of {len} has more classes than f32 can tell apart");
        }
        let leading = given(args).map(|(index, arg)| {
            let (spec, axes) = self.args()[index];
            (spec.name(), &arg.shape()[..arg.shape().len().saturating_sub(axes)])
        });
        Plan::of_terms(dtype, broadcast_shapes(&leading.collect::<Vec<_>>())?, options)
    }

    /// Whether each term has one second derivative for each pair of these arguments.
    pub fn has_pointwise_hessian(self, wanted: ArgSet) -> bool {
        self == Self::Ordered && !wanted.contains(self.cuts())
    }

    /// With `tangents`, the Hessian-vector product takes the place of the gradients.
    pub fn run<M: Memory>(
        self,
        backend: &dyn Backend<Memory = M>,
        args: &[Option<View<'_, M>>],
        tangents: Option<&[Option<View<'_, M>>]>,
        upstream: Option<&View<'_, M>>,
        options: &Options,
    ) -> Result<Outputs<M>> {
        let (plan, len) = (self.plan(args, options)?, self.row_len(args)?);
        let call = Call {
            family: self,
            backend,
            args,
            tangents,
            upstream,
            options,
            dtype: plan.dtype,
            plan,
            len,
            cuts: Cuts::All,
        };
        let outputs = match self {
            Self::Dirichlet => fused::run(&call)?.map_or_else(|| dirichlet::run(&call), Ok),
            Self::MultiNormal => multi_normal::run(&call, fused::run),
            Self::Ordered | Self::OrderedGlm => ordered::run(&call, fused::run),
            Self::CategoricalGlm | Self::Categorical => categorical::run(&call, fused::run),
            Self::Multinomial | Self::MultinomialLogit | Self::DirichletMultinomial => {
                fused::run(&call)?.map_or_else(|| counts::run(&call), Ok)
            }
            Self::Lkj => fused::run(&call)?.map_or_else(|| lkj::run(&call), Ok),
        }?;
        let shaped = |(index, gradient): (usize, Option<Array<M>>)| {
            Some(gradient.filter(|_| options.wanted.contains(index))?.reshaped(required(args, index).shape()))
        };
        let value = outputs.value.map(|value| value.reshaped(&call.plan.shape));
        let gradients = outputs.gradients.into_iter().enumerate().map(shaped).collect();
        let hessian =
            outputs.hessian.into_iter().map(|(pair, entry)| (pair, entry.reshaped(&call.plan.terms)));
        Ok(Outputs { value, gradients, hessian: hessian.collect() })
    }
}
