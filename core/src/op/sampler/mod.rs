//! A family's draws as an op on arrays: arguments, shapes, checks and gradients.

mod classes;
mod counts;
mod derived;
mod dirichlet;
mod elementwise;
mod lkj;
mod mixture;
mod multi_normal;
mod options;

use std::any::TypeId;
use std::fmt;

pub use options::Options;

use super::call::{common_type, given, required, types_of, validate};
use super::formula::Formula;
use super::{Arg, Density, Outputs, Plan, diagnose};
use crate::sample::{Count, Key, Random, X};
use crate::{Array, Backend, DType, Dims, Interner, Memory, Result, Typed, View};
use crate::{broadcast_shapes, error::fail, setup};
use elementwise::{Draw, Elementwise};

/// What draws from one family, on any [`Backend`]. [`Sample::sampler`](crate::sample::Sample::sampler) gives it.
pub struct Sampler {
    name: &'static str,
    args: Vec<Arg>,
    body: Body,
}

enum Body {
    Elementwise(Elementwise),
    /// With the draws of its gamma variables' logarithms.
    Dirichlet(Elementwise),
    MultiNormal,
    Ordered,
    CategoricalGlm,
    Categorical,
    Counts(counts::Classes),
    Lkj,
    Mixture(mixture::Mixed),
}

impl Sampler {
    /// Of a family whose support is the domain of its outcome.
    pub(crate) fn continuous<D: Density<N>, const N: usize>(
        draw: fn([X; N], &mut Random<'_>) -> X,
    ) -> &'static Self {
        Self::within::<D, N>(|args| D::ARGS[0].domain().ends().map(|end| args[0].lit(end)), draw)
    }

    pub(crate) fn within<D: Density<N>, const N: usize>(
        support: fn([X; N]) -> [X; 2],
        draw: fn([X; N], &mut Random<'_>) -> X,
    ) -> &'static Self {
        Self::of::<D, N>(move |args, random| Draw::Real {
            value: draw(args, random),
            support: support(args),
            ln_density: None,
        })
    }

    pub(crate) fn discrete<D: Density<N>, const N: usize>(
        draw: fn([X; N], &mut Random<'_>) -> Count,
    ) -> &'static Self {
        Self::of::<D, N>(move |args, random| Draw::Count(draw(args, random)))
    }

    fn of<D: Density<N>, const N: usize>(
        draw: impl Fn([X; N], &mut Random<'_>) -> Draw + Send + Sync + 'static,
    ) -> &'static Self {
        Self::once::<(D, [(); N])>(|| Self::elementwise::<D, N>(None, draw))
    }

    fn elementwise<D: Density<N>, const N: usize>(
        cause_of_nan: Option<&'static str>,
        draw: impl Fn([X; N], &mut Random<'_>) -> Draw + Send + Sync + 'static,
    ) -> Self {
        let mut draws = Elementwise::new(D::NAME, D::ARGS, D::rules, draw);
        draws.cause_of_nan = cause_of_nan;
        Self { name: D::NAME, args: D::ARGS[1..].into(), body: Body::Elementwise(draws) }
    }

    fn once<Family: 'static>(build: impl FnOnce() -> Self) -> &'static Self {
        static SAMPLERS: Interner<TypeId, Sampler> = Interner::new();
        SAMPLERS.get(&TypeId::of::<Family>(), build)
    }

    /// The family's name, such as `gamma`.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The family's parameters, the optional ones last.
    pub fn args(&self) -> &[Arg] {
        &self.args
    }

    /// Whether the draws are integers, which have no gradient.
    pub fn is_discrete(&self) -> bool {
        match &self.body {
            Body::Elementwise(draws) => draws.is_discrete,
            Body::Dirichlet(_) | Body::MultiNormal | Body::Lkj => false,
            Body::Ordered | Body::CategoricalGlm | Body::Categorical | Body::Counts(_) => true,
            Body::Mixture(mixed) => mixed.component.is_discrete(),
        }
    }

    /// Checks types and shapes, and says what [`run`](Self::run) would give.
    pub fn plan<T: Typed>(&self, args: &[Option<T>], options: &Options) -> Result<Plan> {
        self.plan_of(&types_of(args), options).map_err(|error| error.within(self.name))
    }

    fn plan_of(&self, args: &[Option<(DType, Dims)>], options: &Options) -> Result<Plan> {
        validate(&self.args, args, &super::Options::default().wanted(options.wanted))?;
        options.check(self.is_discrete())?;
        let shape_of = |index| required(args, index).shape();
        let own = match &self.body {
            Body::Elementwise(_) | Body::Dirichlet(_) => {
                let named = given(args).map(|(index, arg)| (self.args[index].name(), arg.shape()));
                broadcast_shapes(&named.collect::<Vec<_>>())?
            }
            Body::MultiNormal => multi_normal::shape(shape_of(0), shape_of(1))?,
            Body::Ordered => {
                broadcast_shapes(&[("eta", shape_of(0)), ("c", classes::rows_of("c", shape_of(1))?)])?
            }
            Body::CategoricalGlm => Dims::from(&classes::logits_shape(args)?[..1]),
            Body::Categorical => classes::rows_of("beta", shape_of(0))?.into(),
            Body::Counts(_) => {
                broadcast_shapes(&[("n", &[shape_of(0), &[1]].concat()), (self.args[1].name(), shape_of(1))])?
            }
            Body::Lkj => [shape_of(0), &[1, 1]].concat().into(),
            Body::Mixture(mixed) => mixed.shape(&self.args, args, options)?,
        };
        let shape = broadcast_shapes(&[("the parameters", &own), ("the draws", &options.shape)])?;
        match self.body {
            Body::Dirichlet(_) if shape.is_empty() => fail!(Shape, "alpha needs an axis for its categories"),
            Body::MultiNormal if shape.last() != own.last() => {
                fail!(Shape, "the draws have shape {shape:?}, but L has shape {:?}", shape_of(1))
            }
            Body::Lkj if !matches!(shape[..], [.., rows, columns] if rows == columns && rows > 1) => {
                fail!(Shape, "the draws have shape {shape:?}, but need one of [.., K, K], with K at least 2")
            }
            _ => {}
        }
        let dtype = if self.is_discrete() { options.count_type } else { float_type(args, options) };
        Ok(Plan { dtype, terms: shape.clone(), shape })
    }

    /// Makes the draws of `key`, and the wanted gradients of their sum.
    ///
    /// `args` are in the order of [`args`](Self::args), and broadcast. `upstream`, which broadcasts to the draws' shape,
    /// multiplies the gradients. A backward pass repeats the call with the same key.
    ///
    /// Unless the call is [checked](Options::checked), a bad parameter gives NaN, or -1 for a count. So does a count
    /// that its type cannot hold.
    pub fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        key: Key,
        args: &[Option<View<'_, M>>],
        upstream: Option<&View<'_, M>>,
        options: &Options,
    ) -> Result<Outputs<M>> {
        let key = backend.upload(&key.digits()[..].into())?;
        self.run_with_digits(backend, &key.view(), args, upstream, options)
    }

    /// [`run`](Self::run), for a key that is on the device, as [`Backend::random`] takes it.
    #[doc(hidden)]
    pub fn run_with_digits<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        key: &View<'_, M>,
        args: &[Option<View<'_, M>>],
        upstream: Option<&View<'_, M>>,
        options: &Options,
    ) -> Result<Outputs<M>> {
        let (plan, float) = (self.plan(args, options)?, float_type(args, options));
        let call = Call { backend, key, specs: &self.args, args, upstream, options, plan: &plan, float };
        let supported = setup::require(backend, [float])
            .and_then(|()| super::arrays::check_supported(backend, &plan, args, upstream));
        let outputs = supported.and_then(|()| match &self.body {
            _ if plan.shape.contains(&0) => call.nothing(),
            Body::Elementwise(draws) => draws.run(&call),
            Body::Dirichlet(ln_gammas) => dirichlet::run(&call, ln_gammas),
            Body::MultiNormal => multi_normal::run(&call),
            Body::Ordered => classes::ordered(&call),
            Body::CategoricalGlm => classes::categorical_glm(&call),
            Body::Categorical => classes::categorical(&call),
            Body::Counts(classes) => counts::run(&call, *classes),
            Body::Lkj => lkj::run(&call),
            Body::Mixture(mixed) => mixed.run(&call),
        });
        outputs.map_err(|error| error.within(self.name))
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sampler({})", self.name)
    }
}

fn float_type<T: Typed>(args: &[Option<T>], options: &Options) -> DType {
    options.float_type.unwrap_or_else(|| common_type(args))
}

/// A call that has been planned.
struct Call<'a, M: Memory> {
    backend: &'a dyn Backend<Memory = M>,
    key: &'a View<'a, M>,
    specs: &'a [Arg],
    args: &'a [Option<View<'a, M>>],
    upstream: Option<&'a View<'a, M>>,
    options: &'a Options,
    plan: &'a Plan,
    /// The type of real draws and of gradients.
    float: DType,
}

impl<M: Memory> Call<'_, M> {
    /// The type to compute in.
    fn precision(&self) -> DType {
        self.float.computed_in()
    }

    /// For each of so many `streams` along a first axis, a uniform number for each element of `shape`.
    fn uniforms(&self, streams: usize, shape: &[usize]) -> Result<Array<M>> {
        let whole = [&[streams], shape].concat();
        let uniforms = self.backend.allocate(self.precision(), &whole)?;
        let len = uniforms.len() / streams;
        let mut uniforms = uniforms.reshaped(&[streams, len]);
        self.backend.random(self.key, &mut uniforms)?;
        Ok(uniforms.reshaped(&whole))
    }

    /// The counts whose parts these are.
    fn join(&self, parts: &[Array<M>]) -> Result<Array<M>> {
        let mut counts = self.backend.allocate(self.plan.dtype, parts[0].shape())?;
        self.backend.join_counts(&parts[0].view(), &parts[1].view(), &mut counts)?;
        Ok(counts.reshaped(&self.plan.shape))
    }

    /// In a checked call, fails on the first argument that is outside its domain.
    fn check_domains(&self) -> Result<()> {
        given(self.args).filter(|_| self.options.checked).try_for_each(|(index, arg)| {
            diagnose::check(Formula::domain_of(self.specs[index]), self.backend, &[Some(arg.clone())])
        })
    }

    /// The outputs, where `value` and `gradient` are called only for what is asked for.
    fn outputs(
        &self,
        value: impl FnOnce() -> Result<Array<M>>,
        mut gradient: impl FnMut(usize, &[usize]) -> Result<Array<M>>,
    ) -> Result<Outputs<M>> {
        let value = (!self.options.skip_value).then(value).transpose()?;
        let gradients = (0..self.specs.len()).map(|index| {
            let shape = self.options.wanted.contains(index).then(|| required(self.args, index).shape());
            shape.map(|shape| Ok(gradient(index, shape)?.reshaped(shape))).transpose()
        });
        Ok(Outputs::new(value, gradients.collect::<Result<_>>()?))
    }

    /// The outputs of a call with no draws.
    fn nothing(&self) -> Result<Outputs<M>> {
        let zeros = |dtype, shape: &[usize]| setup::filled(self.backend, 0.0, dtype, shape);
        self.outputs(|| zeros(self.plan.dtype, &self.plan.shape), |_, shape| zeros(self.float, shape))
    }

    /// The upstream gradient, or else 1, in the draws' shape.
    fn dense_upstream(&self) -> Result<Array<M>> {
        let (dtype, shape) = (self.precision(), &self.plan.shape);
        match self.upstream {
            Some(upstream) => super::arrays::convert(self.backend, upstream, dtype, shape),
            None => setup::filled(self.backend, 1.0, dtype, shape),
        }
    }
}

/// One of the streams that [`Call::uniforms`] gives.
fn stream<M: Memory>(uniforms: &Array<M>, index: usize) -> View<'_, M> {
    let axes = Dims::from_iter(1..uniforms.shape().len());
    uniforms.view().with(|layout| layout.narrowed(0, index..index + 1).with_axes(&axes))
}

/// `shape` with its last axis at length 1.
fn one_for_each_row(shape: &[usize]) -> Dims {
    [&shape[..shape.len() - 1], &[1]].concat().into()
}
