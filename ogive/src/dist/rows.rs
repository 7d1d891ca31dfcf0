//! Families with an argument that has a whole row for each term.

use std::borrow::Borrow;

use burn::tensor::Tensor;
use ogive_core::Op;
use ogive_core::sample::{Continuous, Discrete, Sample, Sampler};

use super::model::Model;
use super::{Distribution, Regression};
use crate::argument::{Operand, input};
use crate::linalg::Cholesky;

/// These families have no formula of one element whose type could stand for them.
pub(super) mod family {
    pub enum Dirichlet {}
    pub enum MultiNormalCholesky {}
    pub enum OrderedLogistic {}
    pub enum CategoricalLogit {}
    pub enum Categorical {}
    pub enum Multinomial {}
    pub enum MultinomialLogit {}
    pub enum DirichletMultinomial {}
    pub enum LkjCorrCholesky {}
}

macro_rules! samplers {
    ($($Family:ident: $Outcome:ident, $sampler:ident;)*) => {$(
        impl Sample<0> for family::$Family {
            type Outcome = $Outcome;

            fn sampler() -> &'static Sampler {
                Sampler::$sampler()
            }
        }
    )*};
}

samplers! {
    Dirichlet: Continuous, dirichlet;
    MultiNormalCholesky: Continuous, multi_normal_cholesky;
    OrderedLogistic: Discrete, ordered_logistic;
    CategoricalLogit: Discrete, categorical_logit_glm;
    Categorical: Discrete, categorical_logit;
    Multinomial: Discrete, multinomial;
    MultinomialLogit: Discrete, multinomial_logit;
    DirichletMultinomial: Discrete, dirichlet_multinomial;
    LkjCorrCholesky: Continuous, lkj_corr_cholesky;
}

/// The Dirichlet distribution on the last dimension, with concentrations `alpha`.
///
/// `y` and `alpha` are `[.., K]`, of rank 2 or more. Weights and results are `[.., 1]`.
#[doc(alias = "dirichlet_lpdf")]
pub type Dirichlet<const D: usize> = Distribution<family::Dirichlet, D>;

impl<const D: usize> Dirichlet<D> {
    /// The distribution with these parameters, which are checked when it is evaluated.
    pub fn new(alpha: impl Operand<D>) -> Self {
        const { assert!(D >= 2, "outcomes are the rows of a tensor of rank 2 or more") };
        Self::from_model(Model::new(Op::dirichlet(), vec![input(alpha)]))
    }
}

/// The normal distribution on the last dimension, with mean `mu` and covariance `L L'` for a lower triangular `L`.
///
/// `y` and `mu` are `[.., N, K]` and `L` is `[.., K, K]`, as in a matrix product. Weights and results are `[.., N, 1]`.
#[doc(alias("multi_normal_cholesky_lpdf", "MultivariateNormal", "multivariate_normal"))]
pub type MultiNormalCholesky<const D: usize> = Distribution<family::MultiNormalCholesky, D>;

impl<const D: usize> MultiNormalCholesky<D> {
    /// The distribution with these parameters, which are checked when it is evaluated.
    pub fn new(mu: impl Operand<D>, l: impl Operand<D>) -> Self {
        const { assert!(D >= 2, "outcomes are the rows of a tensor of rank 2 or more") };
        Self::from_model(Model::new(Op::multi_normal_cholesky(), vec![input(mu), input(l)]))
    }

    /// The distribution with a covariance of shape `[.., K, K]`, which is factored once, by [`Cholesky::new`].
    ///
    /// One that is not positive definite gives NaN. For an error that names it, pass the factor from
    /// [`Cholesky::try_new`] to [`new`](Self::new).
    #[track_caller]
    pub fn from_covariance(mu: impl Operand<D>, covariance: impl Borrow<Tensor<D>>) -> Self {
        Self::new(mu, Cholesky::new(covariance).lower())
    }
}

/// The class, from 0 to J, that a logistic variable with location `eta` falls in among J rising cut points `c`.
#[doc(alias = "ordered_logistic_lpmf")]
pub type OrderedLogistic<const D: usize> = Distribution<family::OrderedLogistic, D>;

impl<const D: usize> OrderedLogistic<D> {
    /// The cut points lie along the last dimension of `c`. Any dimensions before it broadcast with the last of `eta`.
    pub fn new<const C: usize>(eta: Tensor<D>, c: impl Operand<C>) -> Self {
        const { assert!(C <= D + 1, "c may have at most one more dimension than eta") };
        Self::from_model(Model::new(Op::ordered_logistic(), vec![input(eta), input(c)]))
    }
}

impl OrderedLogistic<1> {
    /// Ordinal regression, with `eta = x beta`. `x` is `[N, K]`, `beta` is `[K]` and `c` is `[J]`.
    #[doc(alias = "ordered_logistic_glm_lpmf")]
    pub fn glm(x: impl Operand<2>, beta: impl Operand<1>, c: impl Operand<1>) -> Distribution<Regression, 1> {
        Distribution::from_model(Model::new(
            Op::ordered_logistic_glm(),
            vec![input(x), input(beta), input(c)],
        ))
    }
}

/// A class from 0 to C - 1, whose probabilities are the softmax of a linear predictor.
#[doc(alias("categorical_logit_glm_lpmf", "multinomial_logit"))]
pub type CategoricalLogit = Distribution<family::CategoricalLogit, 1>;

impl CategoricalLogit {
    /// Softmax regression, with the logits `alpha + x beta`. `x` is `[N, K]`, `alpha` is `[C]` and `beta` is `[K, C]`.
    pub fn glm(x: impl Operand<2>, alpha: impl Operand<1>, beta: impl Operand<2>) -> Self {
        Self::from_model(Model::new(Op::categorical_logit_glm(), vec![input(x), input(alpha), input(beta)]))
    }

    /// Adds known terms to the logits. They broadcast with `[N, C]`, and those of several calls add up.
    #[must_use]
    pub fn offset(mut self, offset: impl Operand<2>) -> Self {
        self.model.offsets.push(input(offset));
        self
    }
}

/// A class from 0 to C - 1. [`CategoricalLogit::glm`] is its regression.
#[doc(alias = "categorical_logit_lpmf")]
pub type Categorical<const D: usize> = Distribution<family::Categorical, D>;

impl<const D: usize> Categorical<D> {
    /// The probabilities are the softmax of `beta`, `[.., C]`, where -inf masks a class. Outcomes and results are `[..]`.
    pub fn from_logits<const L: usize>(beta: impl Borrow<Tensor<L>>) -> Self {
        const { assert!(L == D + 1, "the logits must have one more dimension than the outcomes") };
        Self::from_model(Model::new(Op::categorical_logit(), vec![input(beta.borrow())]))
    }
}

/// The count of each class in `n` trials, with the probabilities `theta`.
///
/// `y` and `theta` are `[.., K]`, of rank 2 or more, and each row of `y` sums to `n`. That, weights and results are `[.., 1]`.
#[doc(alias = "multinomial_lpmf")]
pub type Multinomial<const D: usize> = Distribution<family::Multinomial, D>;

impl<const D: usize> Multinomial<D> {
    /// The distribution with these parameters, which are checked when it is evaluated.
    pub fn new(n: impl Operand<D>, theta: impl Operand<D>) -> Self {
        const { assert!(D >= 2, "outcomes are the rows of a tensor of rank 2 or more") };
        Self::from_model(Model::new(Op::multinomial(), vec![input(n), input(theta)]))
    }
}

/// The [`Multinomial`] distribution whose probabilities are the softmax of `gamma`, where -inf masks a class.
///
/// `y` and `gamma` are `[.., K]`, of rank 2 or more, and each row of `y` sums to `n`. That, weights and results are `[.., 1]`.
#[doc(alias = "multinomial_logit_lpmf")]
pub type MultinomialLogit<const D: usize> = Distribution<family::MultinomialLogit, D>;

impl<const D: usize> MultinomialLogit<D> {
    /// The distribution with these parameters, which are checked when it is evaluated.
    pub fn new(n: impl Operand<D>, gamma: impl Operand<D>) -> Self {
        const { assert!(D >= 2, "outcomes are the rows of a tensor of rank 2 or more") };
        Self::from_model(Model::new(Op::multinomial_logit(), vec![input(n), input(gamma)]))
    }
}

/// The [`Multinomial`] distribution whose probabilities have a [`Dirichlet`] distribution with `alpha`.
///
/// `y` and `alpha` are `[.., K]`, of rank 2 or more, and each row of `y` sums to `n`. That, weights and results are `[.., 1]`.
#[doc(alias = "dirichlet_multinomial_lpmf")]
pub type DirichletMultinomial<const D: usize> = Distribution<family::DirichletMultinomial, D>;

impl<const D: usize> DirichletMultinomial<D> {
    /// The distribution with these parameters, which are checked when it is evaluated.
    pub fn new(n: impl Operand<D>, alpha: impl Operand<D>) -> Self {
        const { assert!(D >= 2, "outcomes are the rows of a tensor of rank 2 or more") };
        Self::from_model(Model::new(Op::dirichlet_multinomial(), vec![input(n), input(alpha)]))
    }
}

/// The Cholesky factor of a correlation matrix whose density is proportional to its determinant to the power `eta - 1`.
///
/// `y` is `[.., K, K]`. `eta`, weights and results are `[.., 1, 1]`. Draws take K from [`Draws::new`](super::Draws::new).
#[doc(alias("lkj_corr_cholesky_lpdf", "LKJCholesky"))]
pub type LkjCorrCholesky<const D: usize> = Distribution<family::LkjCorrCholesky, D>;

impl<const D: usize> LkjCorrCholesky<D> {
    /// The distribution with this parameter, which is checked when it is evaluated.
    pub fn new(eta: impl Operand<D>) -> Self {
        const { assert!(D >= 2, "outcomes are the matrices of a tensor of rank 2 or more") };
        Self::from_model(Model::new(Op::lkj_corr_cholesky(), vec![input(eta)]))
    }
}
