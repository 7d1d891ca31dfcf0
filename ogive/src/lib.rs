//! Statistics for [Burn](burn): special functions, log densities, GLMs, sorting and quantiles.
//!
//! Each is one fused, differentiable kernel on Flex, wgpu and CUDA devices, in f32 and f64.
//!
//! ```
//! use ogive::burn::prelude::*;
//! use ogive::{dist::NegBinomial2Log, special};
//!
//! let device = Device::flex().autodiff();
//! let x = Tensor::<2>::from_floats([[0.5, 1.0], [-1.0, 0.0], [2.0, 1.0]], &device);
//! let y = Tensor::<1, Int>::from_ints([3, 0, 7], &device);
//! let beta = Tensor::<1>::zeros([2], &device).require_grad();
//!
//! let total = NegBinomial2Log::glm(x, 0.0, &beta, 2.5).log_likelihood(y);
//! let slope = beta.grad(&total.backward()).unwrap();
//! assert_eq!(slope.dims(), [2]);
//! assert_eq!(special::lgamma(2.0), 0.0);
//! ```
//!
//! | Module | Holds |
//! |---|---|
//! | [`special`] | Elementwise functions of tensors or plain numbers |
//! | [`dist`] | Distributions and GLMs: log likelihoods, cdfs, quantiles, moments, divergences and draws; truncated, transformed and mixed |
//! | [`constraint`] | Maps onto bounded numbers, ordered vectors, simplexes and Cholesky factors, with log Jacobians |
//! | [`fit`] | Fits of GLMs, with standard errors and tests |
//! | [`stats`] | Reductions, sorts and quantiles |
//! | [`linalg`] | Cholesky factors, solves, inverses and log determinants of positive definite matrices |
//! | [`formula`] | What it takes to write a function or a density of your own |
//! | [`slices`] | The same kernels on plain slices, for samplers and optimisers |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `wgpu` | Burn's wgpu devices: Vulkan, Metal and DirectX 12 |
//! | `cuda` | Burn's CUDA devices |
//! | `conformance` | A check of Ogive's results on any of these devices |
//!
//! # Stability
//!
//! A program that uses the documented API keeps working in later releases for the same version of Burn, which is
//! now 0.22. Burn's types are part of this API, so a new Burn may break it. Items that are hidden from these
//! pages, and features whose names start with `_`, are internal. The last bits of a result and the wording of
//! an error may change; match on its [`ErrorKind`].

pub mod argument;
mod bridge;
mod call;
#[cfg(feature = "conformance")]
pub mod conformance;
pub mod constraint;
pub mod dist;
pub mod fit;
pub mod linalg;
pub mod special;
pub mod stats;

pub use burn;
pub use ogive_core::{Error, ErrorKind, Result, release_spare_memory};

/// Write a function or a density once, and get SIMD, GPU kernels, fused sums and gradients.
///
/// Implement [`Function`](formula::Function) and call it through [`Apply`](formula::Apply), or implement
/// [`Density`](formula::Density) and make a distribution through [`Family`](formula::Family).
pub mod formula {
    pub use ogive_core::combinator::Bijection;
    pub use ogive_core::op::{Arg, Cdf, Density, Domain, Function, Glm, InverseCdf, Quantile, Rule};
    pub use ogive_core::real::{Float, Mask, Num, Operand, Real, Values, branch, repeat_while, select};
    pub use ogive_core::{density, special};

    pub use crate::argument::Apply;
    pub use crate::dist::family::Family;
}

/// The CPU kernels on plain slices, with no tensors and no autodiff graph.
///
/// [`Op::run`](slices::Op::run) computes any op with its gradients on a [`Cpu`](slices::Cpu), from
/// [`View`](slices::View)s that borrow their values.
pub mod slices {
    pub use ogive_core::op::{Arg, ArgRole, ArgSet, Kind, Options, Outputs, Plan, Property};
    pub use ogive_core::{
        Array, DType, Dims, Element, Host, Layout, Op, Typed, View, combinator, density, half,
    };
    pub use ogive_cpu::{Cpu, InstructionSet, PreparedGlm};

    /// Maps from free numbers onto constrained sets.
    pub mod constraint {
        pub use ogive_core::constraint::{Constraint, Transform};
    }

    /// Batches of symmetric positive definite matrices.
    pub mod linalg {
        pub use ogive_core::linalg::Cholesky;
    }

    /// Fits of GLMs: the [`Data`](fit::Data) of a [`Model`](crate::fit::Model), as views.
    pub mod fit {
        pub use ogive_core::fit::{Data, Estimate, Fit, Model, Prediction, Progress, Status, Test};
    }

    /// Random draws: a family's [`Sampler`](sample::Sampler) makes them from a [`Key`](sample::Key).
    pub mod sample {
        pub use ogive_core::sample::{Continuous, Discrete, Key, Options, Sample, Sampler};
    }

    /// Reductions, sorts and quantiles: describe one with a [`Statistic`](stats::Statistic), then run it.
    pub mod stats {
        pub use ogive_core::stats::{Kind, Method, Outputs, Plan, Side, Statistic, Ties, searchsorted};
    }
}

/// The bridge between a `try_` form and its plain twin.
trait OrPanic<T> {
    #[track_caller]
    fn or_panic(self) -> T;
}

impl<T> OrPanic<T> for Result<T> {
    fn or_panic(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => panic!("{error}"),
        }
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/guide.md")]
mod guide {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/fitting.md")]
mod fitting {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/statistics.md")]
mod statistics {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/sampling.md")]
mod sampling {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/properties.md")]
mod properties {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/constraints.md")]
mod constraints {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/combinators.md")]
mod combinators {}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
mod readme {}
