//! Formulas as ops on arrays: arguments, shapes, checks, sums and gradients, on any backend.

mod arg;
pub(crate) mod arrays;
pub(crate) mod call;
mod cdf;
pub(crate) mod combinator;
mod counts;
mod curvature;
mod diagnose;
mod family;
mod formula;
mod glm;
mod linear;
mod map;
mod pointwise;
mod prepared;
mod programs;
mod property;
mod rows;
pub(crate) mod sampler;
mod traits;

use std::any::TypeId;
use std::fmt;

#[doc(hidden)]
pub use crate::backend::Split;
#[doc(hidden)]
pub use arg::MAX_ARGS;
pub use arg::{Arg, ArgRole, ArgSet, Domain};
pub use call::{Options, Outputs, Plan};
#[doc(hidden)]
pub use prepared::RowProgram;
pub use property::Property;
pub use traits::{Cdf, Density, Function, Glm, InverseCdf, Quantile, Rule};

pub(crate) use cdf::Level;
pub(crate) use family::Family;

use crate::{Backend, Interner, Memory, Result, Typed, View, error::fail};
use formula::Formula;

/// A function, density, cdf or GLM that any [`Backend`] can run.
///
/// Each exists once, and keeps the programs that it has traced.
pub struct Op {
    name: String,
    kind: Kind,
    args: Vec<Arg>,
    body: Body,
}

/// The kinds of [`Op`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// An elementwise function, which gives NaN outside its domain.
    Function,
    /// A log density, which has checks and optional weights.
    Density,
    /// A log density with a linear predictor, which also has an optional offset.
    Glm,
    /// A cdf, log cdf, log survival function or log probability of an interval, which has checks and optional weights.
    Cdf,
    /// An inverse cdf, which has checks but no weights.
    InverseCdf,
    /// A log density or GLM with one term for each row of some arguments. See [`Op::row_axes`].
    Rows,
    /// A [`Property`] of a distribution, which has checks but no weights.
    Property,
    /// What a finite mixture gives for each row of its components. See [`Mixing`](crate::combinator::Mixing).
    Mixture,
}

impl Kind {
    /// Whether such an op is a term of a likelihood, which takes weights and is usually wanted in total.
    pub fn is_summed(self) -> bool {
        matches!(self, Self::Density | Self::Glm | Self::Cdf | Self::Rows)
    }

    /// Whether [`Options::checked`] makes such an op report a bad value.
    pub fn has_checks(self) -> bool {
        self != Self::Function
    }
}

enum Body {
    Pointwise(Formula),
    /// A formula whose total is a product, and that of its logarithm.
    Product(Formula, Box<Formula>),
    Glm(glm::Model),
    Rows(rows::Family),
    Mixture(combinator::mixture::Mixture),
}

impl Op {
    /// The op of a [`Function`].
    pub fn function<F: Function<N>, const N: usize>() -> &'static Self {
        Self::once::<(F, [(); N])>(Kind::Function, || {
            Self::pointwise(Kind::Function, Formula::function::<F, N>())
        })
    }

    /// The op of a [`Density`]. Its last argument is the optional `weights`.
    pub fn density<D: Density<N>, const N: usize>() -> &'static Self {
        Self::once::<(D, [(); N])>(Kind::Density, || {
            Self::pointwise(Kind::Density, Formula::density::<D, N>())
        })
    }

    /// The op of a [`Glm`]. Its last arguments are the optional `offset` and `weights`.
    ///
    /// With a vector `beta`, `x` is `[N, K]` and the other arguments have length N or 1. Otherwise `x` is
    /// `[.., N, K]`, `beta` is `[.., K, G]`, and the others broadcast with `[.., N, G]`.
    pub fn glm<D: Glm<N>, const N: usize>() -> &'static Self {
        Self::once::<(D, [(); N])>(Kind::Glm, || {
            let (model, args) = glm::Model::new::<D, N>();
            Self { name: model.name().to_owned(), kind: Kind::Glm, args, body: Body::Glm(model) }
        })
    }

    fn pointwise(kind: Kind, formula: Formula) -> Self {
        Self { name: formula.name.clone(), kind, args: formula.args.clone(), body: Body::Pointwise(formula) }
    }

    /// Of an op that a driver uses as one of its steps.
    fn formula(&self) -> &Formula {
        let Body::Pointwise(formula) = &self.body else { unreachable!("steps are pointwise") };
        formula
    }

    fn once<Key: 'static>(kind: Kind, build: impl FnOnce() -> Self) -> &'static Self {
        static OPS: Interner<(TypeId, Kind), Op> = Interner::new();
        OPS.get(&(TypeId::of::<Key>(), kind), || {
            let op = build();
            assert!(op.args.len() <= MAX_ARGS, "{} has more than {MAX_ARGS} arguments", op.name);
            op
        })
    }

    /// The SciPy or Stan name, such as `beta_lpdf`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Which kind of op this is.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The arguments, the optional ones last.
    pub fn args(&self) -> &[Arg] {
        &self.args
    }

    /// The position of the argument with this name.
    pub fn position(&self, name: &str) -> Result<usize> {
        let Some(index) = self.args.iter().position(|arg| arg.name() == name) else {
            let names: Vec<_> = self.args.iter().map(Arg::name).collect();
            fail!(Argument, "{}: there is no argument {name}, only {}", self.name, names.join(", "));
        };
        Ok(index)
    }

    /// The position of the first argument with this role.
    pub fn position_of(&self, role: ArgRole) -> Option<usize> {
        arg::position_of(&self.args, role)
    }

    /// The density that an op of [`Kind::Glm`], [`Kind::Cdf`], [`Kind::InverseCdf`] or [`Kind::Property`] is made from.
    ///
    /// A GLM's [design](ArgRole::Design) is at the position of the parameter that its linear predictor stands for.
    ///
    /// ```
    /// use ogive_core::density::NegBinomial2Log;
    /// use ogive_core::op::{ArgRole, Op};
    ///
    /// let glm = Op::glm::<NegBinomial2Log, _>();
    /// let (density, predictor) = (glm.base_density().unwrap(), glm.position_of(ArgRole::Design).unwrap());
    /// assert_eq!(density.name(), "neg_binomial_2_log_lpmf");
    /// assert_eq!(density.args()[predictor].name(), "eta");
    /// ```
    pub fn base_density(&self) -> Option<&'static Self> {
        match &self.body {
            Body::Pointwise(formula) | Body::Product(formula, _) | Body::Glm(glm::Model { formula, .. }) => {
                formula.base_density.map(|density| density())
            }
            Body::Rows(_) | Body::Mixture(_) => None,
        }
    }

    /// Of an op of [`Kind::Glm`].
    pub(crate) fn family(&self) -> Option<&Family> {
        if let Body::Glm(model) = &self.body { Some(&model.family) } else { None }
    }

    /// Whether the total of its terms is their product, as that of a cdf is.
    #[doc(hidden)]
    pub fn total_is_product(&self) -> bool {
        matches!(self.body, Body::Product(..))
    }

    /// All arguments but the data: the usual choice for [`Options::propto`].
    pub fn parameters(&self) -> ArgSet {
        (0..self.args.len()).filter(|&index| !self.args[index].is_data()).collect()
    }

    /// Checks types and shapes, and says what [`run`](Self::run) would give.
    pub fn plan<T: Typed>(&self, args: &[Option<T>], options: &Options) -> Result<Plan> {
        let args = call::types_of(args);
        let valid = self.check_hessian(options).and_then(|()| call::validate(&self.args, &args, options));
        let plan = valid.and_then(|()| match &self.body {
            Body::Pointwise(formula) | Body::Product(formula, _) => pointwise::plan(formula, &args, options),
            Body::Glm(model) => model.plan(&args, options),
            Body::Rows(family) => family.plan(&args, options),
            Body::Mixture(mixture) => mixture.plan(&self.args, &args, options),
        });
        plan.map_err(|error| error.within(&self.name))
    }

    /// Computes the value and the wanted gradients in one pass.
    ///
    /// `args` are in the order of [`args`](Self::args); optional ones may be `None` or left off. They broadcast,
    /// and the widest float type among them is the type computed in. `upstream`, which broadcasts to the
    /// value's shape, multiplies the gradients; where it or a weight is 0, an element adds exactly 0.
    pub fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        args: &[Option<View<'_, M>>],
        upstream: Option<&View<'_, M>>,
        options: &Options,
    ) -> Result<Outputs<M>> {
        let plan = self.plan(args, options)?;
        let outputs =
            arrays::check_supported(backend, &plan, args, upstream).and_then(|()| match &self.body {
                Body::Product(_, ln) if options.sum.is_some() => {
                    cdf::product(ln, backend, args, upstream, options)
                }
                Body::Pointwise(formula) | Body::Product(formula, _) => {
                    map::run(formula, backend, args, upstream, options)
                }
                Body::Glm(model) => model.run(backend, args, upstream, options),
                Body::Rows(family) => family.run(backend, args, None, upstream, options),
                Body::Mixture(mixture) => mixture.run(backend, args, upstream, options, &plan),
            });
        outputs.map_err(|error| error.within(&self.name))
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Op({})", self.name)
    }
}
